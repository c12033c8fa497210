/** Codex CLI's log events. They name no turn, so a conversation is one trace and each prompt opens a run in it. */
import type { ErrorReport } from "../contract/error-classes.ts";
import type { LogRecord } from "../otlp/record.ts";
import type { ToolFields } from "../runs/observation.ts";
import { errorFromResult } from "../runs/transcript-steps.ts";
import { asObject, parseIfJson } from "./content/json.ts";
import { eventNameOf, type Kind, logDialect } from "./dialect.ts";
import { promptFields, readOutcome, turnKey } from "./fields/log-events.ts";

const REQUESTS = ["codex.api_request", "codex.websocket_request"];
const STREAM_EVENTS = ["codex.sse_event", "codex.websocket_event"];

function kind(log: LogRecord): Kind {
  const { attributes } = log;
  const name = eventNameOf(log);
  if (name === "codex.tool_result") return "tool";
  if (REQUESTS.includes(name))
    return /responses|completions|^$/.test(attributes.text("endpoint") ?? "") ? "model" : "frame";
  const endsCall = attributes.has("input_token_count") || attributes.text("error.message");
  return STREAM_EVENTS.includes(name) && endsCall ? "model" : "frame";
}

/** The lines that Codex puts before a command's output, up to the line `Output:`. */
const HEADER =
  /^(?:(?:Chunk ID|Wall time|Process |Exit code|Original token|Total output|Script |Warning)[^\n]*\n){1,8}Output:/;
/** These differ between two runs of one command, and would hide a loop. */
const VARYING_LINES = /^(?:Chunk ID|Wall time)[^\n]*\n/gm;
const FAILURE_LINE = /^(?:(?:Process exited with code|Exit code:) -?[1-9]\d*|Script failed)$/m;

/** The tool `shell` gives as JSON what the other tools write in a header. */
function withHeader(result: string): string {
  const { output, metadata } = asObject(result.startsWith('{"output"') ? parseIfJson(result) : undefined);
  const { exit_code: code } = asObject(metadata);
  return typeof output === "string" && typeof code === "number" ? `Exit code: ${code}\nOutput:\n${output}` : result;
}

/** Codex reports success for any command that it could start. The exit code is only in the text for the model. */
function readCommandResult(tool: ToolFields & { error?: ErrorReport }): void {
  const result = withHeader(tool.result ?? "");
  const header = HEADER.exec(result)?.[0];
  if (!header) return;
  const output = result.slice(header.length);
  tool.result = header.replace(VARYING_LINES, "") + output;
  const failure = FAILURE_LINE.exec(header)?.[0];
  if (failure) tool.error = errorFromResult(`${failure}${output}`.trim());
}

export const codex = logDialect({
  name: "codex",
  matches: (log) => eventNameOf(log).startsWith("codex."),
  names: {
    conversationId: ["conversation.id"],
    userId: ["user.account_id"],
    requestModel: ["model"],
    inputTokens: ["input_token_count"],
    outputTokens: ["output_token_count"],
    cacheReadTokens: ["cached_token_count"],
    cacheWriteTokens: ["cache_write_token_count"],
    reasoningTokens: ["reasoning_token_count"],
    tool: ["tool_name"],
    callId: ["call_id"],
    arguments: ["arguments"],
    result: ["output"],
  },
  turnKeyOf(log) {
    // Codex emits an event for every chunk of a stream. These hold nothing useful and would make the trace very large.
    const isChunk = STREAM_EVENTS.includes(eventNameOf(log)) && kind(log) === "frame";
    return isChunk ? undefined : turnKey(log.attributes, "conversation.id");
  },
  splitsTurns: true,
  kind,
  read(log) {
    const { attributes } = log;
    const name = eventNameOf(log);
    if (name === "codex.user_prompt") return promptFields("codex", attributes);
    if (name === "codex.conversation_starts") return { kind: "frame", provider: attributes.text("provider_name") };
    if (name !== "codex.tool_decision") return undefined;
    const decider = attributes.text("source")?.toLowerCase() ?? "";
    return {
      kind: "approval",
      tool: attributes.text("tool_name") ?? "",
      callId: attributes.text("call_id"),
      decision: attributes.text("decision")?.toLowerCase().startsWith("approved") ? "approved" : "refused",
      decider,
      byPerson: decider === "user",
    };
  },
  refine(observation, log) {
    if (observation.kind === "frame") return;
    if (observation.kind === "tool") readCommandResult(observation);
    readOutcome(observation, log);
    if (observation.kind === "model" && STREAM_EVENTS.includes(observation.name)) observation.continues = true;
  },
});
