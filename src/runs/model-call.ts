import { isVersionOf } from "../pricing/model-names.ts";
import { filled, mergedError } from "./merge.ts";
import type { Counts, Observed, Reply } from "./observation.ts";
import type { Merged, NodeOf } from "./tree.ts";

export type Call = Merged<NodeOf<"model">>;
export type CallReport = Observed<"model">;
/** What one record of a call adds to another. */
export type Share = Partial<CallReport>;

/** `main` wins where both speak. */
export function mergedCall(main: CallReport, other: Share): CallReport {
  const { log, remote, continues, ...said } = other;
  const merged = filled(main, said);
  const reader = main.input ? main : other;
  merged.partial = reader.partial;
  merged.unordered = reader.unordered;
  merged.inputBytes = reader.inputBytes ?? merged.inputBytes;
  merged.error = mergedError(main.error, other.error);
  merged.usage = mergedUsage(main.usage, other.usage);
  merged.output = fullerReply(main.output, other.output);
  const [ours, theirs] = [main.model ?? main.requestModel, other.model ?? other.requestModel];
  if (ours && theirs && isVersionOf(theirs, ours) && theirs !== ours) merged.model = theirs;
  return merged;
}

/** Some emitters leave out a reply's tool calls, all but one of them, or their ids. */
export function fullerReply(main: Reply | undefined, other: Reply | undefined): Reply | undefined {
  if (!main || !other) return main ?? other;
  const more = other.toolCalls.length - main.toolCalls.length;
  const addsIds = Boolean(other.toolCalls[0]?.id) && !main.toolCalls[0]?.id;
  const addsText = main.text === "" && other.text !== "" && main.toolCalls.length === 0;
  return more > 0 || (more === 0 && addsIds) || addsText ? other : main;
}

/** Whether `whole` has the same counts as `part`, but for the cache and the reasoning that `part` may leave out. */
export function covers(whole: Counts, part: Counts): boolean {
  const cached = (whole.cacheRead ?? 0) + (whole.cacheWrite ?? 0);
  const inputGap = whole.input === undefined || part.input === undefined ? 0 : whole.input - part.input;
  const outputGap = whole.output === undefined || part.output === undefined ? 0 : whole.output - part.output;
  // An emitter that adds up a stream's events counts Anthropic's opening token twice.
  return (inputGap === 0 || inputGap === cached) && (Math.abs(outputGap) <= 1 || outputGap === whole.reasoning);
}

/** The details of one report fit the totals of another only where the two agree on those totals. */
function mergedUsage(main: Counts | undefined, other: Counts | undefined): Counts | undefined {
  if (!main || !other) return main ?? other;
  if (covers(main, other)) return filled(main, other);
  return covers(other, main) ? filled(other, main) : filled(main, { input: other.input, output: other.output });
}
