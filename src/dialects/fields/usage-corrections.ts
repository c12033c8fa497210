/** Brings a record's token counts to the meaning that the conventions give them, whichever dialect read them. */
import { memoizeByName } from "../../contract/memoize.ts";
import type { ObservationOf } from "../../runs/observation.ts";
import { addFlaw } from "./conversation.ts";
import { dropInvalidCounts, includeCache, includeReasoning, normalizeUsage } from "./usage.ts";

/**
 * These instrumentations copy the provider's count, which leaves out the cache on Anthropic and Bedrock, and thinking on
 * Gemini. They send no total, or one that they add up themselves, so only their scope shows it.
 */
const CORRECTIONS = new Map([
  ["opentelemetry.instrumentation.bedrock", includeCache],
  ["openlit.instrumentation.anthropic", includeCache],
  ["openlit.instrumentation.bedrock", includeCache],
  ["@openlit/instrumentation-bedrock", includeCache],
  ["@arizeai/openinference-instrumentation-bedrock", includeCache],
  ["openlit.instrumentation.google_ai_studio", includeReasoning],
]);

/** The APIs of these models leave thinking out of the output count, and have it in the total. */
const countsThinkingApart = memoizeByName((model) => /gemini-(?!1\.|2\.0|embedding)|grok/i.test(model));

/** What these tools return is in Gemini's total too, and costs less than thinking. */
const RETURNS_TOKENS = /^(?:google_?(?:search|maps)|code_?execution|url_?context|file_?search)/i;

function hasOnlyThinkingInTotal(call: ObservationOf<"model" | "agent">): boolean {
  const model = call.model ?? (call.kind === "model" ? call.requestModel : undefined);
  if (!countsThinkingApart(model ?? "") || (call.kind === "model" && call.hostedTools)) return false;
  return !call.offer?.tools?.some(({ name, parameters }) => !parameters && RETURNS_TOKENS.test(name));
}

export function correctUsage(call: ObservationOf<"model" | "agent">): void {
  const { usage } = call;
  if (!usage) return;
  if (dropInvalidCounts(usage)) addFlaw(call, "bad_usage");
  call.usage = normalizeUsage(usage, usage.total !== undefined && hasOnlyThinkingInTotal(call));
}

/** Corrects the counts of the attributes. It runs before a response body replaces them with the provider's own. */
export function correctByScope({ scope, usage }: ObservationOf<"model">): void {
  CORRECTIONS.get(scope)?.(usage);
}
