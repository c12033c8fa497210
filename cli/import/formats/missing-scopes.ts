/**
 * Python's console exporter and Phoenix leave out the instrumentation scope, by which some dialects are recognised. It
 * is restored here from what those instrumentations put on their spans.
 */
import type { Scope, SpanRecord, TelemetryRecord } from "../../../src/otlp/record.ts";

const LANGCHAIN_METADATA = /"(?:langgraph_node|ls_provider|ls_integration)"/;

const hasPrefix = ({ attributes }: SpanRecord, prefix: string): boolean =>
  [...attributes.keys()].some((key) => key.startsWith(prefix));

const SCOPES: [string, (span: SpanRecord) => boolean][] = [
  [
    "openinference.instrumentation.langchain",
    ({ attributes, name }) =>
      attributes.has("openinference.span.kind") &&
      (name === "LangGraph" ||
        attributes.has("metadata.langgraph_node") ||
        LANGCHAIN_METADATA.test(attributes.text("metadata") ?? "")),
  ],
  [
    "strands.telemetry.tracer",
    ({ attributes }) =>
      (attributes.text("gen_ai.system") ?? attributes.text("gen_ai.provider.name")) === "strands-agents",
  ],
  ["litellm", (span) => hasPrefix(span, "litellm.")],
  ["livekit-agents", (span) => span.name === "llm_request" || hasPrefix(span, "lk.")],
  [
    "pipecat",
    ({ attributes, name }) =>
      attributes.has("conversation.type") ||
      attributes.has("turn.number") ||
      (name === "llm" && attributes.has("stream") && attributes.has("gen_ai.request.model")),
  ],
  [
    "pydantic-ai",
    ({ attributes }) => ["pydantic_ai.all_messages", "model_request_parameters"].some((key) => attributes.has(key)),
  ],
];

export const NO_SCOPE: Scope = { name: "", version: "" };

export function inferScopes(records: TelemetryRecord[]): void {
  for (const record of records) {
    if (record.signal !== "span" || record.scope.name !== "") continue;
    const [name] = SCOPES.find(([, matches]) => matches(record)) ?? [];
    if (name) record.scope = { name, version: "" };
  }
}
