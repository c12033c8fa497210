/**
 * Gemini CLI. Its log events report every step. Its spans repeat some of them, and each call's span is a trace of its
 * own, so only the events make runs.
 */
import type { Attributes } from "../otlp/attributes.ts";
import type { TelemetryRecord } from "../otlp/record.ts";
import type { ApprovalDecision } from "../runs/observation.ts";
import { LOOP_DETECTED } from "../runs/step.ts";
import { DETAILS_EVENT } from "./content/message-events.ts";
import { anyDialect, eventNameOf, type Kind } from "./dialect.ts";
import { promptFields, readOutcome, turnKey } from "./fields/log-events.ts";
import { includeReasoning } from "./fields/usage.ts";

const KINDS = new Map<string, Kind>([
  ["gemini_cli.api_request", "model"],
  ["gemini_cli.api_response", "model"],
  ["gemini_cli.api_error", "model"],
  ["gemini_cli.tool_call", "tool"],
  [LOOP_DETECTED, "other"],
]);

const DECISIONS = new Map<string | undefined, ApprovalDecision>([
  ["accept", { decision: "approved", decider: "user", byPerson: true }],
  ["modify", { decision: "approved", decider: "user", byPerson: true }],
  ["reject", { decision: "refused", decider: "user", byPerson: true }],
  ["auto_accept", { decision: "approved", decider: "config", byPerson: false }],
]);

const nameOf = (record: TelemetryRecord): string => (record.signal === "log" ? eventNameOf(record) : "");

/**
 * An editor gives each prompt a random id, and logs no prompt event. The CLI's own prompt ids contain the session's, and
 * sub-agents and helper calls have ids such as `investigator#2`, so only the time tells which prompt those belong to.
 */
function turnKeyOf(record: TelemetryRecord): string | undefined {
  const { attributes } = record;
  const promptId = attributes.text("prompt_id");
  if (promptId === undefined || record.signal === "span") return undefined;
  return turnKey(attributes, "session.id", [/^[a-z0-9]+$/.test(promptId) ? "prompt_id" : "session.id"]);
}

/** The router, the compressor and sub-agents each have their own conversation with a model. */
function helperOf(attributes: Attributes): string | undefined {
  const role = attributes.text("role") ?? (/[^#]#\d+$/.test(attributes.text("prompt_id") ?? "") ? "subagent" : "main");
  return role === "main" ? undefined : role;
}

export const geminiCli = anyDialect({
  name: "gemini-cli",
  matches(record) {
    if (record.signal === "span") return record.scope.name === "gemini-cli";
    const name = eventNameOf(record);
    // Gemini CLI repeats each request and response as the conventions' details event, which must not be counted again.
    const isOwn = record.scope.name === "gemini-cli" || record.resource.text("service.name") === "gemini-cli";
    return name.startsWith("gemini_cli.") || ((name === DETAILS_EVENT || name === LOOP_DETECTED) && isOwn);
  },
  names: {
    userId: ["user.email"],
    requestModel: ["model"],
    finish: ["finish_reasons"],
    inputTokens: ["input_token_count"],
    outputTokens: ["output_token_count"],
    cacheReadTokens: ["cached_content_token_count"],
    reasoningTokens: ["thoughts_token_count"],
    input: ["request_text"],
    output: ["response_text"],
    tool: ["function_name"],
    arguments: ["function_args"],
    errorType: ["error_type"],
    errorMessage: ["error"],
    httpStatus: ["status_code"],
    agentOutput: ["loop_type"],
  },
  turnKeyOf,
  splitsTurns: true,
  kind: (log) => KINDS.get(nameOf(log)) ?? "frame",
  read: (log) => (nameOf(log) === "gemini_cli.user_prompt" ? promptFields("gemini-cli", log.attributes) : undefined),
  refine(observation, log) {
    if (observation.kind === "frame") return;
    readOutcome(observation, log);
    if (observation.kind === "model") {
      observation.agent = helperOf(log.attributes);
      observation.provider = log.attributes.text("auth_type") === "vertex-ai" ? "gcp.vertex_ai" : "gcp.gemini";
      if (observation.name !== "gemini_cli.api_request") observation.continues = true;
      includeReasoning(observation.usage);
    } else if (observation.kind === "tool") {
      observation.agent = helperOf(log.attributes);
      observation.approval = DECISIONS.get(log.attributes.text("decision"));
      if (observation.approval?.decision === "refused") observation.error = undefined;
    }
  },
});
