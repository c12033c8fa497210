/** Turns a script into the spans that an instrumented agent would have sent. */
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import { compareStates } from "../../src/contract/state.ts";
import type { Exception } from "../../src/runs/finding.ts";
import { recordCalls } from "./model-call-spans.ts";
import { asText, type Check, type Script, type ToolUse, type Turn } from "./script.ts";
import { addServiceSpans } from "./service-spans.ts";
import { SpanRecorder } from "./span-recorder.ts";
import { eventsAt, type IsActive } from "./timeline.ts";
import type { ScheduledRun } from "./traffic.ts";

type Request = ToolUse & { id: string };
type EarlyEnd = { attributes: Record<string, unknown>; error: string; exception?: Exception };

const text = (content: string) => ({ type: "text", content });

/** `demoStartedAt` is in epoch milliseconds. */
export function recordRun({ script, minutesAgo, random }: ScheduledRun, demoStartedAt: number): SpanRecorder {
  const recorder = new SpanRecorder(script, demoStartedAt - minutesAgo * 60_000, random);
  const root = recordAgent(recorder, "", script, eventsAt(minutesAgo));
  const { feedback } = script;
  if (feedback) {
    recorder.startSpan("feedback", root.id).end({
      [RUNLIGHT.kind]: "feedback",
      [RUNLIGHT.feedbackRating]: feedback.rating,
      [RUNLIGHT.feedbackOverridden]: feedback.overridden,
      [RUNLIGHT.feedbackReviewMs]: feedback.reviewMs,
      [RUNLIGHT.feedbackFixMs]: feedback.fixMs,
      [RUNLIGHT.feedbackSwitchMs]: feedback.switchMs,
    });
  }
  addServiceSpans(recorder.spans, script);
  return recorder;
}

function recordAgent(
  recorder: SpanRecorder,
  parent: string,
  script: Script,
  isActive: IsActive,
): { id: string; stop?: EarlyEnd } {
  const { agent, checks = [], killedAtTurn } = script;
  const span = recorder.startSpan(`invoke_agent ${agent.name}`, parent);
  const stop = recordTurns(recorder, span.id, script, isActive);
  if (killedAtTurn !== undefined) {
    // A killed process never sends the agent's span, so the child spans must carry the agent's name.
    for (const child of recorder.spans) child.attributes.set(GEN_AI.agentName, agent.name);
    return span;
  }
  if (!stop) for (const check of checks) recordCheck(recorder, span.id, check);
  else if (script.trial) for (const { name } of checks) recordCheck(recorder, span.id, { name, outcome: false });
  span.end(
    {
      [GEN_AI.operation]: "invoke_agent",
      [GEN_AI.agentName]: agent.name,
      "user.id": script.userId,
      "gen_ai.conversation.id": script.conversation?.id,
      [RUNLIGHT.allowedTools]: agent.allowedTools,
      [RUNLIGHT.limitSteps]: agent.maxTurns,
      ...stop?.attributes,
    },
    stop?.error,
    stop?.exception,
  );
  return { id: span.id, stop };
}

function recordTurns(recorder: SpanRecorder, parent: string, script: Script, isActive: IsActive): EarlyEnd | undefined {
  const { agent, request, turns, killedAtTurn } = script;
  const history: object[] = [
    { role: "system", parts: [text(agent.prompt)] },
    ...(script.conversation?.earlier ?? []).map((said, i) => ({
      role: i % 2 ? "assistant" : "user",
      parts: [text(said)],
    })),
    { role: "user", parts: [text(request)] },
  ];
  for (const [index, turn] of turns.slice(0, killedAtTurn).entries()) {
    if (index === agent.maxTurns) {
      const attributes = { "error.type": "LimitError", [RUNLIGHT.ending]: "limit", [RUNLIGHT.limitReached]: "steps" };
      return { attributes, error: `the run reached its limit of ${agent.maxTurns} steps` };
    }
    const requests = turn.calls.map((use) => ({ ...use, id: `call_${recorder.random.hex(10)}` }));
    const reply = replyOf(turn, requests);
    const providerError = recordCalls(recorder, parent, { agent, history, reply, isActive });
    if (providerError)
      return {
        attributes: { "error.type": providerError.type },
        error: `${providerError.status} ${providerError.message}`,
      };
    history.push({ role: reply.role, parts: reply.parts });

    // The tool calls of one turn run in parallel.
    const startedAt = recorder.now;
    let endedAt = startedAt;
    for (const each of requests) {
      recorder.now = startedAt;
      const response = recordTool(recorder, parent, script, each, isActive);
      history.push({ role: "tool", parts: [{ type: "tool_call_response", id: each.id, response }] });
      endedAt = Math.max(endedAt, recorder.now);
    }
    recorder.now = endedAt;
  }
  const { crash } = script;
  return crash && { attributes: {}, error: `${crash.type}: ${crash.message}`, exception: crash };
}

function replyOf(turn: Turn, requests: Request[]) {
  const calls = requests.map(({ id, name, args }) => ({ type: "tool_call", id, name, arguments: args }));
  return {
    role: "assistant" as const,
    parts: turn.text ? [text(turn.text), ...calls] : calls,
    finish_reason: turn.cutOff ? "length" : calls.length > 0 ? "tool_call" : "stop",
  };
}

/** Returns the tool result that is sent to the model. */
function recordTool(
  recorder: SpanRecorder,
  parent: string,
  { agent }: Script,
  request: Request,
  isActive: IsActive,
): string {
  const { id, name, approval, delegate } = request;
  const names = { [GEN_AI.toolName]: name, [GEN_AI.toolCallId]: id };
  if (approval && approval !== "skipped") {
    const wait = recorder.startSpan(`approve ${name}`, parent);
    recorder.now += recorder.random.logNormal(35_000, 0.6);
    wait.end({
      ...names,
      [RUNLIGHT.kind]: "approval",
      [RUNLIGHT.approvalDecision]: approval,
      [RUNLIGHT.approvalDecider]: `supervisor-${recorder.random.integer(1, 3)}`,
    });
    if (approval === "refused") return "A supervisor declined this call.";
  }

  const tool = agent.tools[name];
  const span = recorder.startSpan(`execute_tool ${name}`, parent);
  const error = delegate ? recordAgent(recorder, span.id, delegate, isActive).stop?.error : request.error;
  recorder.now += request.ms ?? recorder.random.logNormal(tool?.medianMs ?? 0);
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
    request.exception,
  );
  return error ? `Error: ${error}` : asText(request.result);
}

function recordCheck(recorder: SpanRecorder, parent: string, { name, outcome, constraint }: Check): void {
  const differences = typeof outcome === "boolean" ? undefined : compareStates(outcome);
  recorder.startSpan(`verify ${name}`, parent).end({
    [RUNLIGHT.kind]: "check",
    [RUNLIGHT.checkName]: name,
    [RUNLIGHT.checkPassed]: differences ? differences.length === 0 : outcome,
    [RUNLIGHT.checkConstraint]: constraint,
    [RUNLIGHT.checkDifferences]: differences,
  });
}
