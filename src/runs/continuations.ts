/** Some emitters report a call in two records: one when it is sent or its headers arrive, and one when it ends. */
import { type ModelCall, mergeCallReports } from "./model-call.ts";

/** Only this many unfinished calls are searched for a match, so that the time stays linear. */
const MAX_LOOKBACK = 64;
/** A closing record's start is worked out from its duration, and is close to the time of its opening record. */
const SAME_START_MS = 100;

/** Gemini CLI's closing record names the model that answered, which can differ from the one that was requested. */
function indexOfOpening(open: ModelCall[], { report, node }: ModelCall): number {
  const index = open.findLastIndex(
    ({ report: first }) => first.scope === report.scope && first.requestModel === report.requestModel,
  );
  if (index >= 0 || !report.log) return index;
  return open.findLastIndex(
    (first) =>
      first.report.scope === report.scope &&
      first.node.thread === node.thread &&
      Math.abs(first.node.start - node.start) <= SAME_START_MS,
  );
}

/** Merges each closing record into the record that opened its call. `calls` must be in order, and the result is too. */
export function mergeContinuations(calls: ModelCall[]): ModelCall[] {
  if (!calls.some(({ report }) => report.continues)) return calls;
  const emittedAt = ({ report, node }: ModelCall) => report.end ?? node.start;
  const inEmitOrder = calls.toSorted(
    (a, b) => emittedAt(a) - emittedAt(b) || +!b.report.continues - +!a.report.continues,
  );
  const merged = new Set<ModelCall>();
  const open: ModelCall[] = [];
  let failedStream: ModelCall | undefined;

  for (const call of inEmitOrder) {
    const { report } = call;
    if (!report.continues) {
      failedStream = undefined;
      if (!report.usage && !report.output && !report.error) open.push(call);
      if (open.length > MAX_LOOKBACK) open.shift();
      continue;
    }
    const index = indexOfOpening(open, call);
    // A stream that fails may report its failure more than once.
    const firstPart = (report.error && failedStream) || (index < 0 ? undefined : open.splice(index, 1)[0]);
    if (!firstPart) continue;
    firstPart.report = {
      ...mergeCallReports(report, firstPart.report),
      start: firstPart.report.start,
      end: emittedAt(call),
    };
    firstPart.duplicates.push(call.node);
    merged.add(call);
    failedStream = report.error && open.length === 0 ? firstPart : undefined;
  }
  return calls.filter((call) => !merged.has(call));
}
