/**
 * Picks a sender's share of its latest runs. The checks read the runs and not the sender's own records, so nothing is
 * reported as missing that a second instrumentation of the same call has supplied.
 */
import { groupBy } from "../runs/group-by.ts";
import type { SampledCall, SampledRun, SampledTrace } from "./evidence.ts";

export interface OwnCall extends SampledCall {
  isSpan: boolean;
  /** Its span has no parent, and its run has no other call. */
  isAlone: boolean;
  /** The attribute keys of the sender's calls in the same run. */
  keys: string[];
}

/** Each list has the newest first. */
export interface Sample {
  /** Every run in the sender's traces. */
  runs: SampledRun[];
  /** The calls that the sender reported and that were answered. A failed call has nothing to count or to price. */
  calls: OwnCall[];
  /** The runs of those calls, each with only those calls. */
  runsWithCalls: (Omit<SampledRun, "calls"> & { calls: OwnCall[] })[];
}

export function sampleOf(traces: SampledTrace[]): Sample {
  const tracesByRun = groupBy(
    traces.flatMap((trace) => trace.runs.map((run) => ({ run, trace }))),
    ({ run }) => run.key,
  );
  const runs = [...tracesByRun.values()]
    .flatMap((pairs) => {
      const run = pairs[0]?.run;
      return run
        ? {
            run,
            calls: ownCalls(
              run,
              pairs.map(({ trace }) => trace),
            ),
          }
        : [];
    })
    .sort((a, b) => b.run.startedAt - a.run.startedAt);
  return {
    runs: runs.map(({ run }) => run),
    calls: runs.flatMap(({ calls }) => calls),
    runsWithCalls: runs.flatMap(({ run, calls }) => (calls.length > 0 ? { ...run, calls } : [])),
  };
}

function ownCalls({ calls }: SampledRun, traces: SampledTrace[]): OwnCall[] {
  const reported = new Map(traces.flatMap((trace) => trace.calls.map((call) => [call.id, call])));
  const keys = traces.flatMap(({ callKeys }) => callKeys);
  return calls.toReversed().flatMap((call) => {
    const own = reported.get(call.id);
    const isAnswered = call.outcome !== "error" && call.outcome !== "cancelled";
    return own && isAnswered
      ? { ...call, isSpan: own.isSpan, isAlone: own.isParentless && calls.length === 1, keys }
      : [];
  });
}
