import { sumCounts } from "../input/load.ts";
import type { Bench } from "../parts/part.ts";
import { measureLoad, withInstance } from "./measurement.ts";

/** Spans a second that Runlight stores and labels, with content: as given, as `ingest` found, or else measured now. */
export async function topRate(bench: Bench): Promise<number> {
  if (bench.topRate === undefined) {
    const [warmUp, load] = [bench.warmUp(bench.flags.warmUp), bench.load(bench.flags.spans)];
    const { wallSeconds } = await withInstance(bench.runlight, (instance) => measureLoad(instance, warmUp, load));
    bench.topRate = sumCounts(load).spans / wallSeconds;
  }
  return bench.topRate;
}
