/** Sentry's AI integrations. `sentry.op` has the kind, and a reply's text and tool calls are separate attributes. */
import { GEN_AI } from "../contract/attributes.ts";
import type { Attributes } from "../otlp/attributes.ts";
import { type SpanRecord, STATUS } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { asArray, asObject, parseIfJson } from "./content/json.ts";
import { joinReplies, messagesOf } from "./content/messages.ts";
import { partKind } from "./content/parts.ts";
import { type Kind, spanDialect } from "./dialect.ts";

const OP = "sentry.op";
const PREFIX = "gen_ai.";
const [MESSAGES, TEXT] = ["gen_ai.request.messages", "gen_ai.response.text"];

const KINDS = new Map<string | undefined, Kind>([
  ["chat", "model"],
  ["responses", "model"],
  ["messages", "model"],
  ["text_completion", "model"],
  ["generate_content", "model"],
  ["embeddings", "embeddings"],
  ["invoke_agent", "agent"],
  ["execute_tool", "tool"],
  ["handoff", "other"],
  ["rerank", "other"],
  ["create_agent", "frame"],
  ["pipeline", "frame"],
  // Anthropic's `models.retrieve` names a model and has an id, but generates nothing.
  ["models", "frame"],
]);

/** Anthropic's `countTokens` is reported as a chat. It is the only one that succeeds with no response id or usage. */
const countsTokens = ({ attributes, statusCode }: SpanRecord): boolean =>
  attributes.text("sentry.origin") === "auto.ai.anthropic" &&
  statusCode !== STATUS.error &&
  ![GEN_AI.responseId, GEN_AI.outputTokens, "gen_ai.response.streaming"].some((key) => attributes.has(key));

/** The text is a plain reply, or a JSON list of texts or of messages. */
function replyText(text: string | undefined): string {
  const list = asArray(parseIfJson(text));
  return joinReplies(messagesOf(list, "assistant"))?.text ?? text ?? "";
}

function readReply(call: ObservationOf<"model">, attributes: Attributes): void {
  const [text, calls] = [attributes.text(TEXT), attributes.json("gen_ai.response.tool_calls")];
  if (call.output || call.embeddings || (text === undefined && calls === undefined)) return;
  // The list can also have a stream's other items, and the tools that the provider ran by itself.
  const tool_calls = asArray(calls)
    .map((item) => asObject(asObject(item).functionCall ?? item))
    .filter((item) => item.type === undefined || partKind(item) === "call");
  call.output = joinReplies(messagesOf({ role: "assistant", content: replyText(text), tool_calls }, "assistant"));
}

/** Older releases report Anthropic's cache tokens only in the total. */
function addCacheFromTotal({ usage, provider }: ObservationOf<"model">): void {
  if (provider !== "anthropic" || usage?.input === undefined || usage.total === undefined) return;
  if (usage.cacheRead === undefined && usage.cacheWrite === undefined)
    usage.input = Math.max(usage.input, usage.total - (usage.output ?? 0));
}

export const sentry = spanDialect({
  name: "sentry",
  matchesByValue: true,
  matches: ({ attributes }) => attributes.text(OP)?.startsWith(PREFIX) === true,
  names: {
    agent: [GEN_AI.agentName, "gen_ai.function_id"],
    finish: [GEN_AI.finishReasons, "gen_ai.response.stop_reason"],
    firstTokenSeconds: ["gen_ai.response.time_to_first_token"],
    estimatedUsd: ["gen_ai.cost.total_tokens"],
    system: ["gen_ai.system.message"],
    input: [GEN_AI.inputMessages, MESSAGES],
    toolDefinitions: ["gen_ai.request.available_tools"],
    agentInput: [MESSAGES],
    agentOutput: [TEXT],
    result: ["gen_ai.tool.message"],
  },
  kind: (span) => (countsTokens(span) ? "frame" : KINDS.get(span.attributes.text(OP)?.slice(PREFIX.length))),
  refine(observation, { attributes }) {
    if (observation.kind !== "model") return;
    readReply(observation, attributes);
    addCacheFromTotal(observation);
  },
});
