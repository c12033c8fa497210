/** Plays a script into the spans that an instrumented agent would have sent. */
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import { compareStates } from "../../src/contract/state.ts";
import { recordCalls } from "./model-call-spans.ts";
import { asText, type Check, type Script, type ToolUse, type Turn } from "./script.ts";
import { Tape } from "./span-recorder.ts";
import { type Moment, momentAt } from "./timeline.ts";
import type { Performance } from "./traffic.ts";

type Request = ToolUse & { id: string };
type Stop = { attributes: Record<string, unknown>; error: string };

const text = (content: string) => ({ type: "text", content });

/** `epoch` is when the demo started. */
export function record({ script, minutesAgo, random }: Performance, epoch: number): Tape {
  const tape = new Tape(script, epoch - minutesAgo * 60_000, random);
  const root = recordAgent(tape, "", script, momentAt(minutesAgo));
  const { feedback } = script;
  if (feedback) {
    tape.open("feedback", root.id).end({
      [RUNLIGHT.kind]: "feedback",
      [RUNLIGHT.feedbackRating]: feedback.rating,
      [RUNLIGHT.feedbackOverridden]: feedback.overridden,
      [RUNLIGHT.feedbackReviewMs]: feedback.reviewMs,
      [RUNLIGHT.feedbackFixMs]: feedback.fixMs,
      [RUNLIGHT.feedbackSwitchMs]: feedback.switchMs,
    });
  }
  return tape;
}

function recordAgent(tape: Tape, parent: string, script: Script, during: Moment): { id: string; stop?: Stop } {
  const { agent, checks = [], killedAtTurn } = script;
  const span = tape.open(`invoke_agent ${agent.name}`, parent);
  const stop = recordTurns(tape, span.id, script, during);
  if (killedAtTurn !== undefined) {
    // The agent's own span is never sent, so only its children can say whose they are.
    for (const child of tape.spans) child.attributes.set(GEN_AI.agentName, agent.name);
    return span;
  }
  if (!stop) for (const check of checks) recordCheck(tape, span.id, check);
  else if (script.trial) for (const { name } of checks) recordCheck(tape, span.id, { name, outcome: false });
  span.end(
    {
      [GEN_AI.operation]: "invoke_agent",
      [GEN_AI.agentName]: agent.name,
      "user.id": script.userId,
      [RUNLIGHT.allowedTools]: agent.allowedTools,
      [RUNLIGHT.limitSteps]: agent.maxTurns,
      ...stop?.attributes,
    },
    stop?.error,
  );
  return { id: span.id, stop };
}

function recordTurns(tape: Tape, parent: string, script: Script, during: Moment): Stop | undefined {
  const { agent, request, turns, killedAtTurn } = script;
  const history: object[] = [
    { role: "system", parts: [text(agent.prompt)] },
    { role: "user", parts: [text(request)] },
  ];
  for (const [index, turn] of turns.slice(0, killedAtTurn).entries()) {
    if (index === agent.maxTurns) {
      const attributes = { "error.type": "LimitError", [RUNLIGHT.ending]: "limit", [RUNLIGHT.limitReached]: "steps" };
      return { attributes, error: `the run reached its limit of ${agent.maxTurns} steps` };
    }
    const requests = turn.calls.map((use) => ({ ...use, id: `call_${tape.random.hex(10)}` }));
    const reply = replyOf(turn, requests);
    const refusal = recordCalls(tape, parent, { agent, history, reply, during });
    if (refusal) return { attributes: { "error.type": refusal.type }, error: `${refusal.status} ${refusal.message}` };
    history.push({ role: reply.role, parts: reply.parts });

    // The calls of one turn run side by side.
    const startedAt = tape.now;
    let endedAt = startedAt;
    for (const each of requests) {
      tape.now = startedAt;
      const response = recordTool(tape, parent, script, each, during);
      history.push({ role: "tool", parts: [{ type: "tool_call_response", id: each.id, response }] });
      endedAt = Math.max(endedAt, tape.now);
    }
    tape.now = endedAt;
  }
  return undefined;
}

function replyOf(turn: Turn, requests: Request[]) {
  const calls = requests.map(({ id, name, args }) => ({ type: "tool_call", id, name, arguments: args }));
  return {
    role: "assistant" as const,
    parts: turn.text ? [text(turn.text), ...calls] : calls,
    finish_reason: turn.cutOff ? "length" : calls.length > 0 ? "tool_call" : "stop",
  };
}

/** Returns what the model is told. */
function recordTool(tape: Tape, parent: string, { agent }: Script, request: Request, during: Moment): string {
  const { id, name, approval, delegate } = request;
  const names = { [GEN_AI.toolName]: name, [GEN_AI.toolCallId]: id };
  if (approval && approval !== "skipped") {
    const wait = tape.open(`approve ${name}`, parent);
    tape.now += tape.random.around(35_000, 0.6);
    wait.end({
      ...names,
      [RUNLIGHT.kind]: "approval",
      [RUNLIGHT.approvalDecision]: approval,
      [RUNLIGHT.approvalDecider]: `supervisor-${tape.random.whole(1, 3)}`,
    });
    if (approval === "refused") return "A supervisor declined this call.";
  }

  const tool = agent.tools[name];
  const span = tape.open(`execute_tool ${name}`, parent);
  const error = delegate ? recordAgent(tape, span.id, delegate, during).stop?.error : request.error;
  tape.now += request.ms ?? tape.random.around(tool?.medianMs ?? 0);
  span.end(
    {
      ...names,
      [GEN_AI.operation]: "execute_tool",
      [GEN_AI.toolArguments]: request.args,
      [GEN_AI.toolResult]: error ? undefined : asText(request.result),
      [RUNLIGHT.toolEffect]: tool?.effect,
      [RUNLIGHT.toolNeedsApproval]: approval && true,
    },
    error,
  );
  return error ? `Error: ${error}` : asText(request.result);
}

function recordCheck(tape: Tape, parent: string, { name, outcome, constraint }: Check): void {
  const differences = typeof outcome === "boolean" ? undefined : compareStates(outcome);
  tape.open(`verify ${name}`, parent).end({
    [RUNLIGHT.kind]: "check",
    [RUNLIGHT.checkName]: name,
    [RUNLIGHT.checkPassed]: differences ? differences.length === 0 : outcome,
    [RUNLIGHT.checkConstraint]: constraint,
    [RUNLIGHT.checkDifferences]: differences,
  });
}
