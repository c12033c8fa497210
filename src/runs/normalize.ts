/** Maps the many spellings of providers and finish reasons to one canonical set. */
import { memoizeByName } from "../contract/memoize.ts";
import type { FinishReason } from "./step.ts";

const PROVIDERS: [RegExp, string][] = [
  [/^(?:az\.ai\.inference|azure\.ai\.inference|azure_ai)/, "azure.ai.inference"],
  [/^(?:azure|az\.ai)/, "azure.ai.openai"],
  [/bedrock|^aws$|^amazon$/, "aws.bedrock"],
  [/vertex(?!\.agent)/, "gcp.vertex_ai"],
  [/^(?:gemini|google)/, "gcp.gemini"],
  [/^openai(?:$|\.)/, "openai"],
  [/^anthropic/, "anthropic"],
  [/^mistral/, "mistral_ai"],
  [/^x[._-]?ai\b/, "x_ai"],
];

/** For a call that names no provider, these model names identify the provider beyond doubt. */
const PROVIDERS_BY_MODEL: [RegExp, string][] = [
  [/^(?:gpt-(?!oss)|o\d|chatgpt-|text-embedding-(?:3|ada))/, "openai"],
  [/^claude-/, "anthropic"],
  [/^(?:models\/)?gemini-/, "gcp.gemini"],
];

const lookUp = <Value>(table: [RegExp, Value][], text: string) => table.find(([pattern]) => pattern.test(text))?.[1];

const providerOfModel = memoizeByName(
  (model) =>
    (model.includes("/") ? lookUp(PROVIDERS, model.split("/")[0] ?? "") : undefined) ??
    lookUp(PROVIDERS_BY_MODEL, model) ??
    "",
);

const normalizeProvider = memoizeByName((reported) => {
  const name = reported.toLowerCase();
  return lookUp(PROVIDERS, name) ?? name.replace(/\.(?:chat|completion|responses|messages)$/, "");
});

export const providerOf = (reported: string | undefined, model: string): string =>
  reported ? normalizeProvider(reported) : providerOfModel(model);

const FINISH_REASONS: [RegExp, FinishReason][] = [
  [/malformed|^error|^failed/, "error"],
  [/tool|function/, "tool_call"],
  [/length|max_(?:output_)?tokens|context_window|^incomplete/, "length"],
  [/filter|safety|recitation|blocklist|prohibited|spii|guardrail/, "content_filter"],
  [/refus/, "refusal"],
  [/cancel|abort/, "cancelled"],
  [/stop|end_turn|^complete|^eos/, "stop"],
];

export const finishReasonOf = memoizeByName((name): FinishReason => lookUp(FINISH_REASONS, name.toLowerCase()) ?? "");
