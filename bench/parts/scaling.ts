import { lengthened } from "../input/conversation.ts";
import { bytesOf, type ExportRequest, sumCounts } from "../input/load.ts";
import { atMost, figure, ratios } from "../measure/figures.ts";
import { measureLoad, withInstance } from "../measure/measurement.ts";
import type { Part } from "./part.ts";

const caseOf = (name: string, load: ExportRequest[]) => ({ name, load, cpu: [] as number[], memory: [] as number[] });

export const scaling: Part = {
  name: "scaling",
  title: "Ten times the spans, and runs ten times as long",
  async measure(bench) {
    const { scalingSpans, requestSpans, rounds } = bench.flags;
    const warmUp = bench.warmUp(bench.flags.warmUp);
    // Each call repeats its history, so a span of a long run is some four times as large.
    const long = { source: lengthened(bench.source, 10), requestSpans: Math.ceil(requestSpans / 4) };
    const base = caseOf("base", bench.load(scalingSpans));
    const others = [
      caseOf("ten times the spans", bench.load(scalingSpans * 10)),
      caseOf("runs ten times as long", bench.load(scalingSpans, long)),
    ];
    const cases = [base, ...others];

    for (let round = 0; round < rounds; round++) {
      for (const { load, cpu, memory } of cases) {
        const result = await withInstance(bench.runlight, (instance) => measureLoad(instance, warmUp, load));
        cpu.push((1e9 * (result.collectorSeconds + result.databaseSeconds)) / bytesOf(load));
        memory.push(result.peakMegabytes);
      }
    }

    for (const { name, load } of cases) {
      const { spans, runs } = sumCounts(load);
      bench.note(`${name}: ${spans} spans of ${runs} runs, ${Math.round(bytesOf(load) / 1e6)} MB`);
    }
    return [
      ...cases.flatMap(({ name, cpu, memory }) => [
        figure(`${name}: CPU per byte`, "ns", cpu),
        figure(`${name}: collector's peak memory`, "MB", memory),
      ]),
      ...others.flatMap(({ name, cpu, memory }) => [
        figure(`${name} / base: CPU per byte`, "times", ratios(cpu, base.cpu), atMost(1.2)),
        figure(`${name} / base: peak memory`, "times", ratios(memory, base.memory), atMost(1.2)),
      ]),
    ];
  },
};
