/** Gemini CLI's log events. */
import type { ApprovalDecision } from "../runs/observation.ts";
import { DETAILS_EVENT } from "./content/message-events.ts";
import { eventNameOf, type Kind, logDialect } from "./dialect.ts";
import { promptFields, readOutcome, turnKey } from "./fields/log-events.ts";
import { includeReasoning } from "./fields/usage.ts";

const KINDS = new Map<string, Kind>([
  ["gemini_cli.api_request", "model"],
  ["gemini_cli.api_response", "model"],
  ["gemini_cli.api_error", "model"],
  ["gemini_cli.tool_call", "tool"],
]);

const DECISIONS = new Map<string | undefined, ApprovalDecision>([
  ["accept", { decision: "approved", decider: "user", byPerson: true }],
  ["modify", { decision: "approved", decider: "user", byPerson: true }],
  ["reject", { decision: "refused", decider: "user", byPerson: true }],
  ["auto_accept", { decision: "approved", decider: "config", byPerson: false }],
]);

export const geminiCli = logDialect({
  name: "gemini-cli",
  matches(log) {
    const name = eventNameOf(log);
    // Gemini CLI repeats each request and response as the conventions' details event, which must not be counted again.
    const isOwn = log.scope.name === "gemini-cli" || log.resource.text("service.name") === "gemini-cli";
    return name.startsWith("gemini_cli.") || (name === DETAILS_EVENT && isOwn);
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
  },
  turnKeyOf: ({ attributes }) =>
    attributes.has("prompt_id") ? turnKey(attributes, "session.id", ["prompt_id"]) : undefined,
  kind: (log) => KINDS.get(eventNameOf(log)) ?? "frame",
  read: (log) =>
    eventNameOf(log) === "gemini_cli.user_prompt" ? promptFields("gemini-cli", log.attributes) : undefined,
  refine(observation, log) {
    if (observation.kind === "frame") return;
    readOutcome(observation, log);
    if (observation.kind === "model") {
      observation.provider = log.attributes.text("auth_type") === "vertex-ai" ? "gcp.vertex_ai" : "gcp.gemini";
      if (observation.name !== "gemini_cli.api_request") observation.continues = true;
      includeReasoning(observation.usage);
    } else if (observation.kind === "tool") {
      observation.approval = DECISIONS.get(log.attributes.text("decision"));
      if (observation.approval?.decision === "refused") observation.error = undefined;
    }
  },
});
