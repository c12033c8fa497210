/** LangSmith's OpenTelemetry export. `langsmith.span.kind` has the real kind, and the operation is often wrong. */
import type { ErrorReport } from "../contract/error-classes.ts";
import { limitStack } from "../contract/stack-limit.ts";
import type { Attributes } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { providerUsage } from "./content/bodies.ts";
import { documentsText } from "./content/documents.ts";
import { asObject, parseIfJson, toText } from "./content/json.ts";
import { unwrapToolCall } from "./content/tool-wrappers.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { firstText } from "./fields/names.ts";
import { isGenericChain } from "./fields/placeholder-names.ts";

const KIND = "langsmith.span.kind";
const [INPUT, OUTPUT] = ["gen_ai.prompt", "gen_ai.completion"];
const metadata = (...keys: string[]) => keys.map((key) => `langsmith.metadata.${key}`);
/** These remain when the application hides its outputs, which the other counts are read from. */
const USAGE = ["langsmith.usage_metadata", ...metadata("usage_metadata")];

/** A prompt template has the operation `chat` and a retriever has `embeddings`, but neither calls a model. */
const KINDS = new Map<string | undefined, Kind>([
  ["llm", "model"],
  ["embedding", "embeddings"],
  ["tool", "tool"],
  ["retriever", "retrieval"],
]);

function kind({ attributes, name, parentSpanId }: SpanRecord): Kind {
  const runType = attributes.text(KIND)?.toLowerCase();
  if (runType === "chain" && !parentSpanId && !isGenericChain(name)) return "agent";
  return KINDS.get(runType) ?? "frame";
}

/** The details are JSON from JavaScript, and a printed dictionary from Python. A service tier prefixes their keys. */
function readTokenDetails(call: ObservationOf<"model">, attributes: Attributes): void {
  call.usage ??= providerUsage(parseIfJson(firstText(attributes, USAGE)));
  const { usage } = call;
  if (!usage) return;
  const count = (side: string, name: string) => {
    const details = attributes.text(`gen_ai.usage.${side}_token_details`);
    const digits = details && new RegExp(`['"](?:priority_|flex_)?${name}['"]: ?(\\d+)`).exec(details)?.[1];
    return digits ? Number(digits) : undefined;
  };
  usage.cacheRead ??= count("input", "cache_read");
  usage.cacheWriteHour ??= count("input", "ephemeral_1h_input_tokens");
  // When it lists the cache writes by lifetime, LangChain may leave their total at 0.
  const byLifetime = (count("input", "ephemeral_5m_input_tokens") ?? 0) + (usage.cacheWriteHour ?? 0);
  usage.cacheWrite ||= count("input", "cache_creation") || byLifetime || usage.cacheWrite;
  usage.audioInput ??= count("input", "audio") || undefined;
  usage.audioOutput ??= count("output", "audio") || undefined;
  usage.reasoning ??= count("output", "reasoning");
}

/** LangSmith wraps a value that is not a dictionary, as in `{"output": "sunny"}`. */
function unwrapped(text: string | undefined, key: string): string | undefined {
  const value = asObject(parseIfJson(text));
  if (Object.keys(value).length !== 1 || !(key in value)) return text;
  return value[key] === null ? undefined : toText(value[key]);
}

const TRACEBACK = "Traceback (most recent call last):";
const PRINTED_EXCEPTION = /^([\w.]+)\((?:'(.*)'|"(.*)"|(.*))\)$/s;

/** Python records every failure as a plain `Exception`, whose message has the real exception and its traceback. */
function realError(error: ErrorReport, { events }: SpanRecord): ErrorReport {
  const text = events.findLast(({ name }) => name === "exception")?.attributes.text("exception.message") ?? "";
  const start = text.indexOf(TRACEBACK);
  const [, type, ...messages] = PRINTED_EXCEPTION.exec((start < 0 ? text : text.slice(0, start)).trim()) ?? [];
  if (error.type !== "Exception" || type === undefined) return error;
  const stack = start < 0 ? "" : limitStack(text.slice(start).replace(/\n+/g, "\n"));
  return { ...error, type, message: messages.join("").slice(0, error.message.length), exception: { type, stack } };
}

export const langsmith = spanDialect({
  name: "langsmith",
  matches: ({ attributes }) => attributes.has(KIND),
  names: {
    agent: metadata("lc_agent_name"),
    // `langsmith.trace.session_id` is not among these, because it identifies a LangSmith project.
    conversationId: metadata("session_id", "thread_id", "conversation_id"),
    userId: metadata("user_id"),
    // `gen_ai.system` is only a guess from the model's name.
    provider: metadata("ls_provider"),
    requestModel: ["gen_ai.request.model", ...metadata("ls_model_name")],
    agentInput: [INPUT],
    agentOutput: [OUTPUT],
    callId: metadata("lc_tool_call_id", "tool_call_id"),
    arguments: [INPUT],
  },
  kind,
  refine(observation, span) {
    const { attributes } = span;
    observation.error &&= realError(observation.error, span);
    const status = attributes.text("langsmith.metadata.ls_run_status");
    if (status === "cancelled" || status === "interrupted")
      observation.stopped = status === "cancelled" ? status : "waiting";

    if (observation.kind === "model") readTokenDetails(observation, attributes);
    else if (observation.kind === "retrieval") observation.output &&= documentsText(observation.output);
    else if (observation.kind === "tool") {
      observation.result = observation.error ? undefined : unwrapped(observation.result, "output");
      unwrapToolCall(observation);
    } else if (observation.kind === "agent") {
      // A chain that returns a model's reply repeats the usage of that one call.
      observation.usage = undefined;
    }
  },
});
