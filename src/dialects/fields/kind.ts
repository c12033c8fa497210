import { GEN_AI } from "../../contract/attributes.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import type { Kind } from "../dialect.ts";
import { type AttributeNames, firstValue } from "./names.ts";

const OPERATIONS = new Map<string | undefined, Kind>([
  ["chat", "model"],
  ["generate_content", "model"],
  ["text_completion", "model"],
  ["embeddings", "embeddings"],
  ["invoke_agent", "agent"],
  ["invoke_workflow", "agent"],
  ["execute_tool", "tool"],
  ["retrieval", "retrieval"],
  ["search_memory", "retrieval"],
  ["rerank", "other"],
  ["plan", "other"],
  ["agent_handoff", "other"],
  ["handoff", "other"],
  ["guardrail_check", "other"],
  ["chain", "frame"],
  ["execute_task", "frame"],
  ["create_memory", "other"],
  ["update_memory", "other"],
  ["upsert_memory", "other"],
  ["delete_memory", "other"],
  ["create_agent", "frame"],
  ["agent_step", "frame"],
  ["fetch_response", "frame"],
]);

const MODEL_CALL_NAME = /llm|chat|complet|generat|respons|converse|messages|invoke_?model/i;

/** Decides a record's kind by its operation name. If that is missing or unknown, the other attributes decide. */
export function standardKind(name: string, attributes: Attributes, names: AttributeNames): Kind {
  const operation = attributes.text(GEN_AI.operation);
  const known = OPERATIONS.get(operation);
  if (known) return known;

  const has = (field: keyof AttributeNames) => firstValue(attributes, names[field]) !== undefined;
  const hasUsage = has("inputTokens") || has("outputTokens");
  if (has("tool") && !hasUsage) return "tool";
  if (!has("requestModel") && !has("model")) return hasUsage && has("provider") ? "model" : "frame";

  const called = operation ?? name;
  if (/embed/i.test(called)) return "embeddings";
  if (operation?.includes("agent") && !MODEL_CALL_NAME.test(called)) return "agent";
  // A model name is not enough, because baggage copies it to spans that call no model. A failed call has few other
  // attributes, so the span's name is checked too.
  return hasUsage || has("responseId") || has("finish") || MODEL_CALL_NAME.test(called) ? "model" : "frame";
}
