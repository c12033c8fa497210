/** Some emitters report a call in two records: one when it is sent or its headers come, and one when it ends. */
import { type Call, mergedCall } from "./model-call.ts";

/** How many open calls are tried, which keeps the search linear. */
const REACH = 64;

/** `calls` are in order, and so is the result. */
export function mergeContinuations(calls: Call[]): Call[] {
  if (!calls.some(({ report }) => report.continues)) return calls;
  const writtenAt = ({ report, node }: Call) => report.end ?? node.start;
  const byWriting = calls.toSorted(
    (a, b) => writtenAt(a) - writtenAt(b) || +!b.report.continues - +!a.report.continues,
  );
  const absorbed = new Set<Call>();
  const open: Call[] = [];
  let broken: Call | undefined;

  for (const call of byWriting) {
    const { report } = call;
    if (!report.continues) {
      broken = undefined;
      if (!report.usage && !report.output && !report.error) open.push(call);
      if (open.length > REACH) open.shift();
      continue;
    }
    const index = open.findLastIndex(
      ({ report: first }) => first.scope === report.scope && first.requestModel === report.requestModel,
    );
    // A stream that breaks may report so more than once.
    const opening = (report.error && broken) || (index < 0 ? undefined : open.splice(index, 1)[0]);
    if (!opening) continue;
    opening.report = { ...mergedCall(report, opening.report), start: opening.report.start, end: writtenAt(call) };
    opening.twins.push(call.node);
    absorbed.add(call);
    broken = report.error && open.length === 0 ? opening : undefined;
  }
  return calls.filter((call) => !absorbed.has(call));
}
