/** Records LangGraph's interrupts as approvals, and reads the decisions from the input that resumes their thread. */

import type { Approval } from "../steps/approval.ts";
import { randomId } from "../tracing/span.ts";
import type { FrameworkAgent } from "./agent.ts";
import type { FrameworkTool } from "./tool.ts";

export interface Interrupt {
  id?: string;
  /** LangChain's human-in-the-loop middleware lists the tool calls that it holds back. */
  value?: { actionRequests?: { name: string }[] };
}

interface InterruptApproval extends Approval {
  interruptId: string;
  /** Its position among the interrupt's `actionRequests`. */
  index: number;
}

type Fields = Record<string, unknown> | null | undefined;

const REFUSAL = /^(?:no?|false|reject(?:ed)?|deny|denied|declined?|refused?|cancel(?:l?ed)?)$/i;

const INTERRUPT_ID = /^[0-9a-f]{32}$/;

const keyOf = (thread: string): string => `thread ${thread}`;

/** The interrupts of one invocation of a graph. Each is thrown through every runnable above it, and counts once. */
export class Interrupts {
  readonly #approvals = new Map<string, InterruptApproval[]>();

  add(interrupts: Interrupt[] | undefined, caller?: FrameworkTool): void {
    for (const { id: interruptId = "", value } of interrupts ?? []) {
      if (this.#approvals.has(interruptId)) continue;
      const requests = value?.actionRequests;
      const tools = Array.isArray(requests)
        ? requests.map(({ name }) => ({ tool: name }))
        : [{ tool: caller?.name, callId: caller?.callId }];
      this.#approvals.set(
        interruptId,
        tools.map((tool, index) => ({ ...tool, id: randomId(8), interruptId, index })),
      );
    }
  }

  pause(agent: FrameworkAgent, thread: string): void {
    if (this.#approvals.size > 0) agent.pause(keyOf(thread), [...this.#approvals.values()].flat());
  }
}

/** A command or an empty input continues the thread's paused run. Any other input abandons its interrupts. */
export function resumeThread(agent: FrameworkAgent, thread: string, input: unknown): void {
  const fields = input as Fields;
  if (fields?.lg_name !== "Command" && fields?.input !== null) {
    agent.supersede(keyOf(thread));
    return;
  }
  const pause = agent.resume(keyOf(thread));
  if (!pause) {
    for (const answer of answersIn(fields?.resume)) agent.decide({ isApproved: !isRefusal(answer) });
    return;
  }
  for (const { id, tool, callId, interruptId, index } of pause.approvals as InterruptApproval[]) {
    const answer = (fields?.resume as Fields)?.[interruptId] ?? fields?.resume;
    const isApproved = !isRefusal(((answer as Fields)?.decisions as unknown[])?.[index] ?? answer);
    // A tool that asks by itself runs again to hear the refusal, which must not look like an action without approval.
    const runsAnyway = !isApproved && callId !== undefined;
    agent.decide(runsAnyway ? { id, isApproved } : { id, tool, callId, isApproved });
  }
}

/** Answers to several interrupts are keyed by their ids, in an order that need not be that of the waits. */
function answersIn(resume: unknown): unknown[] {
  if (resume === undefined) return [];
  const keys = typeof resume === "object" ? Object.keys(resume ?? {}) : [];
  const isKeyed = keys.length > 0 && keys.every((key) => INTERRUPT_ID.test(key));
  const lists = (isKeyed ? Object.values(resume as object) : [resume]).map((answer) =>
    Array.isArray(answer?.decisions) ? answer.decisions : [answer],
  );
  const answers = lists.flat();
  return lists.length === 1 || new Set(answers.map(isRefusal)).size === 1 ? answers : [];
}

function isRefusal(answer: unknown): boolean {
  const { approved, type, action, decision } = Object(answer);
  return [answer, approved, type, action, decision].some(
    (word) => typeof word !== "object" && REFUSAL.test(String(word)),
  );
}
