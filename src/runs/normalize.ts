/** Emitters' words for providers and finish reasons, turned into one set. */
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

/** For a call that names no provider and has none in front of its model: names that leave no doubt. */
const MAKERS: [RegExp, string][] = [
  [/^(?:gpt-(?!oss)|o\d|chatgpt-|text-embedding-(?:3|ada))/, "openai"],
  [/^claude-/, "anthropic"],
  [/^(?:models\/)?gemini-/, "gcp.gemini"],
];

const lookUp = <Word>(table: [RegExp, Word][], text: string) => table.find(([pattern]) => pattern.test(text))?.[1];

const makerOf = memoizeByName(
  (model) =>
    (model.includes("/") ? lookUp(PROVIDERS, model.split("/")[0] ?? "") : undefined) ?? lookUp(MAKERS, model) ?? "",
);

const knownAs = memoizeByName((reported) => {
  const word = reported.toLowerCase();
  return lookUp(PROVIDERS, word) ?? word.replace(/\.(?:chat|completion|responses|messages)$/, "");
});

export const providerOf = (reported: string | undefined, model: string): string =>
  reported ? knownAs(reported) : makerOf(model);

const FINISH_REASONS: [RegExp, FinishReason][] = [
  [/malformed|^error|^failed/, "error"],
  [/tool|function/, "tool_call"],
  [/length|max_(?:output_)?tokens|context_window|^incomplete/, "length"],
  [/filter|safety|recitation|blocklist|prohibited|spii|guardrail/, "content_filter"],
  [/refus/, "refusal"],
  [/cancel|abort/, "cancelled"],
  [/stop|end_turn|^complete|^eos/, "stop"],
];

export const finishReasonOf = memoizeByName((word): FinishReason => lookUp(FINISH_REASONS, word.toLowerCase()) ?? "");
