/**
 * Picks a sender's share of its latest runs. The checks read the runs and not the sender's own records, so nothing is
 * reported as missing that a second instrumentation of the same call has supplied.
 */
import type { SampledCall, SampledRun, SampledTrace } from "./evidence.ts";

export interface OwnCall extends SampledCall {
  isParentless: boolean;
  /** The attribute keys of the sender's calls in the same trace. */
  keys: string[];
}

/** Each list has the newest first. */
export interface Sample {
  /** Every run in the sender's traces. */
  runs: SampledRun[];
  /** The calls that the sender reported and that were answered. A failed call has nothing to count or to price. */
  calls: OwnCall[];
  /** The runs of those calls, each with only those calls. */
  runsWithCalls: SampledRun[];
}

export function sampleOf(traces: SampledTrace[]): Sample {
  const runs = traces
    .flatMap((trace) => {
      const reported = new Map(trace.calls.map((call) => [call.id, call]));
      return trace.runs.map((run) => {
        const calls = run.calls.toReversed().flatMap((call): OwnCall[] => {
          const own = reported.get(call.id);
          const isAnswered = call.outcome !== "error" && call.outcome !== "cancelled";
          return own && isAnswered ? [{ ...call, ...own, keys: trace.callKeys }] : [];
        });
        return { run, calls };
      });
    })
    .sort((a, b) => b.run.startedAt - a.run.startedAt);
  return {
    runs: runs.map(({ run }) => run),
    calls: runs.flatMap(({ calls }) => calls),
    runsWithCalls: runs.flatMap(({ run, calls }) => (calls.length > 0 ? { ...run, calls } : [])),
  };
}
