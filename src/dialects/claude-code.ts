/** Claude Code's log events, and the spans that it adds when tracing is on. */
import type { Attributes } from "../otlp/attributes.ts";
import type { TelemetryRecord } from "../otlp/record.ts";
import type { KindFields } from "../runs/observation.ts";
import { anyDialect, eventNameOf, type Kind } from "./dialect.ts";
import { millisecondsOf } from "./fields/common.ts";
import { promptFields, readOutcome, turnKey } from "./fields/log-events.ts";
import { firstNonNegative, firstText } from "./fields/names.ts";
import { includeCache } from "./fields/usage.ts";

const PREFIX = "claude_code.";

const KINDS = new Map<string, Kind>([
  ["api_request", "model"],
  ["api_error", "model"],
  ["api_refusal", "model"],
  ["llm_request", "model"],
  ["tool_result", "tool"],
  ["tool", "tool"],
  ["tool.execution", "tool"],
]);

const nameOf = (record: TelemetryRecord): string => (record.signal === "log" ? eventNameOf(record) : record.name);
const bareName = (record: TelemetryRecord): string => nameOf(record).replace(PREFIX, "");

/** An event's name may lack the `claude_code.` prefix. Its body then has the prefix. */
function matches(record: TelemetryRecord): boolean {
  if (nameOf(record).startsWith(PREFIX) || record.scope.name.startsWith("com.anthropic.claude_code")) return true;
  if (record.signal === "span") return false;
  const { body, resource } = record;
  return (typeof body === "string" && body.startsWith(PREFIX)) || resource.text("service.name") === "claude-code";
}

function decision(attributes: Attributes): KindFields {
  const decider = attributes.text("source") ?? "";
  const word = attributes.text("decision");
  if (word !== "accept" && word !== "reject") return { kind: "frame" };
  return {
    kind: "approval",
    tool: attributes.text("tool_name") ?? "",
    callId: attributes.text("tool_use_id"),
    decision: word === "accept" ? "approved" : "refused",
    decider,
    byPerson: decider.startsWith("user"),
  };
}

/** One span covers a call and its retries. It has an event for each attempt, which does not say how the attempt went. */
function attemptStartsOf(record: TelemetryRecord): number[] | undefined {
  const events = record.signal === "span" ? record.events.filter(({ name }) => name === "gen_ai.request.attempt") : [];
  return events.length > 1 ? events.flatMap(({ timeNs }) => millisecondsOf(timeNs) ?? []) : undefined;
}

export const claudeCode = anyDialect({
  name: "claude-code",
  matchesByValue: true,
  matches,
  names: {
    agent: ["agent.name"],
    requestModel: ["model"],
    responseId: ["request_id"],
    finish: ["stop_reason"],
    firstTokenMs: ["ttft_ms"],
    attempt: ["attempt"],
    estimatedUsd: ["cost_usd"],
    inputTokens: ["input_tokens"],
    outputTokens: ["output_tokens"],
    cacheReadTokens: ["cache_read_tokens"],
    cacheWriteTokens: ["cache_creation_tokens"],
    tool: ["tool_name"],
    callId: ["tool_use_id"],
    arguments: ["tool_input"],
    errorType: ["error_type"],
    errorMessage: ["error"],
    httpStatus: ["status_code"],
  },
  turnKeyOf: ({ attributes }) => turnKey(attributes, "session.id", ["prompt.id"]),
  kind(record) {
    // Another model took over from the one that refused.
    if (record.attributes.boolean("server_fallback_hop")) return "frame";
    return KINDS.get(bareName(record)) ?? "frame";
  },
  read(record) {
    const name = bareName(record);
    if (name === "user_prompt" || name === "interaction") return promptFields("claude-code", record.attributes);
    return name === "tool_decision" || name === "tool.blocked_on_user" ? decision(record.attributes) : undefined;
  },
  refine(observation, record) {
    if (observation.kind === "frame") return;
    readOutcome(observation, record);
    if (observation.kind === "model") {
      observation.provider = "anthropic";
      observation.attemptStarts = attemptStartsOf(record);
      includeCache(observation.usage);
      if (bareName(record) === "api_refusal") observation.finish = "refusal";
    } else if (observation.kind === "tool") {
      observation.resultBytes = firstNonNegative(record.attributes, ["tool_result_size_bytes"]);
      // The execution span has no tool name. Its parent span has the name.
      if (bareName(record) === "tool.execution") observation.tool = "";
      if (firstText(record.attributes, ["decision_type", "decision"]) === "reject") observation.error = undefined;
    }
  },
});
