/** One model call, and the rules for merging two reports of it. */
import { isVersionOf } from "../contract/model-names.ts";
import { mergeErrors, withDefaults } from "./merge.ts";
import type { AssistantMessage, ObservationOf, TokenCounts } from "./observation.ts";
import type { Merged, NodeOf } from "./tree.ts";

export type ModelCall = Merged<NodeOf<"model">>;
export type CallReport = ObservationOf<"model">;
/** The fields that one record of a call adds to another record of the same call. */
export type PartialReport = Partial<CallReport>;

/** Merges two reports of one call. Where both have a value, that of `main` is used. */
export function mergeCallReports(main: CallReport, other: PartialReport): CallReport {
  const { log, remote, continues, ...shared } = other;
  const merged = withDefaults(main, shared);
  const inputSource = main.input ? main : other;
  merged.partial = inputSource.partial;
  merged.unordered = inputSource.unordered;
  merged.inputBytes = inputSource.inputBytes ?? merged.inputBytes;
  merged.error = mergeErrors(main.error, other.error);
  merged.usage = mergeUsage(main.usage, other.usage);
  merged.output = moreCompleteReply(main.output, other.output);
  const [mainModel, otherModel] = [main.model ?? main.requestModel, other.model ?? other.requestModel];
  if (mainModel && otherModel && isVersionOf(otherModel, mainModel) && otherModel !== mainModel)
    merged.model = otherModel;
  return merged;
}

/** Some emitters leave out a reply's tool calls, all but one of them, or their ids. */
export function moreCompleteReply(
  main: AssistantMessage | undefined,
  other: AssistantMessage | undefined,
): AssistantMessage | undefined {
  if (!main || !other) return main ?? other;
  const more = other.toolCalls.length - main.toolCalls.length;
  const addsIds = Boolean(other.toolCalls[0]?.id) && !main.toolCalls[0]?.id;
  const addsText = main.text === "" && other.text !== "" && main.toolCalls.length === 0;
  return more > 0 || (more === 0 && addsIds) || addsText ? other : main;
}

/** Whether `whole` has the same token counts as `part`, apart from cache and reasoning tokens that `part` may omit. */
export function coversUsage(whole: TokenCounts, part: TokenCounts): boolean {
  const cached = (whole.cacheRead ?? 0) + (whole.cacheWrite ?? 0);
  const inputGap = whole.input === undefined || part.input === undefined ? 0 : whole.input - part.input;
  const outputGap = whole.output === undefined || part.output === undefined ? 0 : whole.output - part.output;
  // An emitter that adds up a stream's events counts Anthropic's first output token twice.
  return (inputGap === 0 || inputGap === cached) && (Math.abs(outputGap) <= 1 || outputGap === whole.reasoning);
}

/** Cache and reasoning counts are copied from one report to the other only if the two agree on their totals. */
function mergeUsage(main: TokenCounts | undefined, other: TokenCounts | undefined): TokenCounts | undefined {
  if (!main || !other) return main ?? other;
  if (coversUsage(main, other)) return withDefaults(main, other);
  return coversUsage(other, main)
    ? withDefaults(other, main)
    : withDefaults(main, { input: other.input, output: other.output });
}
