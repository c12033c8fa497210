/** Answers the SDK from a recording. It takes no notice of the function of a tool or an approver, so it calls none. */
import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { Answer } from "../apis/converse.ts";
import type { ModelCall } from "../calls/call.ts";
import type { Span } from "../tracing/span.ts";
import { answerOf } from "./bedrock-response.ts";
import { Turnstile } from "./completion-queue.ts";
import { responseOf } from "./fetch-response.ts";
import { isStop, playedIn } from "./journal.ts";
import { opened } from "./json-diff.ts";
import { Matcher } from "./matcher.ts";
import { permitted } from "./network-guard.ts";
import { questionOf } from "./normalise-request.ts";
import { errorOf } from "./recorded-error.ts";
import { type CheckStep, endingOf, type ModelStep, type Move, type Step, titleOf } from "./recording.ts";
import type { Lent } from "./seam.ts";
import type { Stage } from "./session.ts";

/** How much longer than the recorded caller this one may take to give up. */
const PATIENCE_MS = 2000;

const callsOf = ({ reply }: ModelStep) =>
  reply.choices.flatMap(({ parts }) => parts.filter((part) => part.type === "tool_call"));

export class Player implements Source {
  readonly isLive = false;
  readonly #stage: Stage;
  readonly #lent: Lent;
  readonly #matcher: Matcher;
  readonly #modelSteps: ModelStep[];
  readonly #modelIds: Set<string>;
  readonly #turnstile = new Turnstile();
  readonly #wrapped = new Set<string>();

  constructor(stage: Stage, lent: Lent) {
    this.#stage = stage;
    this.#lent = lent;
    this.#matcher = new Matcher(stage.recording, lent.redacted);
    this.#modelSteps = stage.recording.steps.filter((step) => step.kind === "model");
    this.#modelIds = new Set(this.#modelSteps.flatMap(callsOf).map(({ id }) => id));
    stage.journal.write({ event: "loaded" });
  }

  wrapped(name: string): void {
    if (!this.#wrapped.has(name)) this.#stage.journal.write({ event: "wrapped", tool: name });
    this.#wrapped.add(name);
  }

  async reply(call: ModelCall, send: () => Promise<Response>, signal?: AbortSignal): Promise<Response> {
    if (this.#stage.recording.liveModel) return this.#askLive(call, send);
    const step = await this.#ask(call);
    return responseOf(step, call.attempt, call.request.stream === true, () => this.#abandoned(step, signal));
  }

  async answer(call: ModelCall, send: () => Promise<Answer>): Promise<Answer> {
    if (this.#stage.recording.liveModel) return this.#askLive(call, send);
    return answerOf(await this.#ask(call), call.request.stream === true);
  }

  async decision({ name, callId }: ToolUse): Promise<unknown> {
    const step = this.#play({ kind: "approval", name, asked: {} }, callId);
    await this.#turnstile.pass(step);
    return step.decision;
  }

  result({ name, callId, arguments: given }: ToolUse): unknown {
    const asked = { arguments: opened(this.#lent.textOf(given) || undefined) };
    const step = this.#play({ kind: "tool", name, asked }, callId);
    const finish = () => {
      if (step.failure) throw errorOf(step.failure);
      return step.result;
    };
    return step.isAsync ? this.#turnstile.pass(step).then(finish) : finish();
  }

  /** The tools changed nothing, so what the check sees now says nothing about the run. */
  verdict(name: string, computed: Verification, isOfStates: boolean): Verification | undefined {
    const { recording, journal } = this.#stage;
    const played = this.#stage.played();
    const open = recording.steps.filter(({ number }) => !played.has(number));
    const step = open.find((each): each is CheckStep => each.kind === "check" && each.name === name);
    if (step && !recording.liveModel) return this.#play({ kind: "check", name, asked: {} }).verdict;
    // A live model may have said anything, but the same tool calls would have left the same state.
    if (step && isOfStates && !open.some(({ kind, number }) => kind === "tool" && number < step.number)) {
      journal.write({ event: "played", step: step.number });
      return step.verdict;
    }
    const outcome = computed.passed ? "passed" : "failed";
    const text = `The check "${name}" ${outcome} on a state that no tool has changed. It is neither compared nor stored.`;
    journal.write({ event: "note", text });
    return undefined;
  }

  ended(agent: string, { attributes, problem }: Span): void {
    const { journal, recording } = this.#stage;
    const entries = journal.read();
    if (entries.some(isStop)) return;
    const hasWords = recording.steps.some(({ kind, asked }) => kind === "end" && "message" in asked);
    const type = attributes["error.type"] as string | undefined;
    const asked = endingOf(type, hasWords ? problem : undefined, attributes[RUNLIGHT.cancelled] === true);
    // The run is over, so there is nothing to stop, and the agent may clean up.
    const match = this.#matcher.match({ kind: "end", name: agent, asked }, playedIn(entries));
    journal.write("step" in match ? { event: "played", step: match.step.number } : { event: "diverged", ...match });
  }

  #play<Kind extends Step["kind"]>(move: Move & { kind: Kind }, callId?: string): Extract<Step, { kind: Kind }> {
    const match = this.#matcher.match(move, this.#stage.played(), callId);
    if ("divergence" in match) return this.#stage.stop({ event: "diverged", ...match });
    this.#stage.journal.write({ event: "played", step: match.step.number });
    return match.step as Extract<Step, { kind: Kind }>;
  }

  async #ask({ attempt, request }: ModelCall): Promise<ModelStep> {
    const asked = questionOf(attempt.api.name, request, this.#modelIds);
    const step = this.#play({ kind: "model", name: request.model ?? "", asked });
    this.#demandWrapped(`the reply of step ${step.number} asks for`, callsOf(step));
    await this.#turnstile.pass(step);
    return step;
  }

  #askLive<Reply>({ request }: ModelCall, send: () => Promise<Reply>): Promise<Reply> {
    this.#stage.played();
    this.#demandWrapped("the live model is offered", request.tools ?? []);
    return permitted.run(true, send);
  }

  /** Once the agent has the reply it is too late, so a tool must be known to be wrapped before. */
  #demandWrapped(situation: string, tools: { name: string }[]): void {
    const bare = tools.find(({ name }) => !this.#wrapped.has(name));
    if (!bare || this.#stage.recording.allowLiveTools) return;
    const advice = "Wrap it with tool() before the model is called, or give --allow-live-tools";
    this.#stage.refuse(`${situation} the tool "${bare.name}", which is not wrapped and would really run. ${advice}`);
  }

  #abandoned(step: ModelStep, signal: AbortSignal | undefined): Promise<never> {
    const waitedMs = step.endedAt - step.startedAt;
    const divergence = {
      ...{ step: step.number, kind: "changed" as const, title: titleOf(step), path: "" },
      expected: `the caller gives up after ${Math.round(waitedMs)} ms`,
      actual: "it still waits",
    };
    return new Promise((_, reject) => {
      signal?.throwIfAborted();
      const timer = setTimeout(() => this.#stage.stop({ event: "diverged", divergence }), waitedMs + PATIENCE_MS);
      signal?.addEventListener("abort", () => {
        clearTimeout(timer);
        reject(signal.reason);
      });
    });
  }
}
