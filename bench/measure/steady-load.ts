import type { ExportRequest } from "../input/load.ts";
import type { Bench } from "../parts/part.ts";
import { median } from "./figures.ts";
import type { Pace } from "./sender.ts";
import { topRate } from "./top-rate.ts";

const TRACE_ID_BYTES = 16;
/** About how many spans without content cost as much as one with. */
export const BARE_FACTOR = 4;

/**
 * Half the top rate, from runs that take their time, as an agent does. They outlast the collector's memory of recent
 * records, and the longer ones are analysed while they are open, which a burst never shows.
 */
export async function steadyLoad(bench: Bench, content = true): Promise<{ load: ExportRequest[]; pace: Pace }> {
  const factor = content ? 1 : BARE_FACTOR;
  const spansPerSecond = Math.round((factor * (await topRate(bench))) / 2);
  const openRuns = spansPerSecond * bench.flags.stepSeconds;
  const load = bench.load(factor * bench.flags.pacedSpans, { content, openRuns });
  const seconds = median(lengthsOfRuns(load)) / spansPerSecond;
  bench.note(`sent at ${spansPerSecond} spans a second; the median run lasts ${Math.round(seconds)} s`);
  return { load, pace: { spansPerSecond, seconds: Number.POSITIVE_INFINITY } };
}

/** How many spans, of all runs, are sent between the first and the last of each. */
function lengthsOfRuns(load: ExportRequest[]): number[] {
  const starts = new Map<string, number>();
  let sent = 0;
  return load.flatMap(({ body, traceIdOffsets, spans, ends }) => {
    sent += spans;
    for (const offset of traceIdOffsets) {
      const traceId = body.toString("hex", offset, offset + TRACE_ID_BYTES);
      if (!starts.has(traceId)) starts.set(traceId, sent);
    }
    return ends.map(({ traceId }) => sent - (starts.get(traceId) ?? sent));
  });
}
