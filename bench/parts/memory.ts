import { type Counts, repeatForever, sumCounts } from "../input/load.ts";
import { atMost, type Figure, figure, median, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { watchMemory } from "../measure/processes.ts";
import { send } from "../measure/sender.ts";
import { topRate } from "../measure/top-rate.ts";
import type { Part } from "./part.ts";

const LIMIT = under(512);

export const memory: Part = {
  name: "memory",
  title: "The collector's resident memory at the top rate, and with ClickHouse killed",
  async measure(bench) {
    const { flags } = bench;
    const pace = { spansPerSecond: await topRate(bench), seconds: flags.seconds };
    const requests = repeatForever(bench.load(flags.spans));

    return withInstance(bench.runlight, async (instance) => {
      const sent: Counts[] = [];
      const during = async (task: () => Promise<unknown>) => {
        const stop = watchMemory(instance.pid);
        await task();
        return stop();
      };
      const sendFor = async () => sent.push(await send(instance.url, requests, pace));

      const healthy = await during(sendFor);
      const outage = await instance.database.without(() => during(sendFor));
      const recovery = await during(() => instance.drain(sumCounts(sent)));

      const stored = await instance.database.number("SELECT count() FROM runlight.spans");
      const { spans } = sumCounts(sent);
      if (stored !== spans) throw new Error(`${spans} spans were acknowledged, but ${stored} are stored`);
      const [first, second] = sent.map((each) => Math.round(each.spans / pace.seconds));
      bench.note(`${pace.seconds} s at ${first} spans a second, then as long at ${second} without storage`);
      bench.note(`all ${spans} acknowledged spans were stored in the end`);
      return [
        ...describe("top rate", healthy),
        ...describe("outage", outage),
        figure("catching up: peak", "MB", [Math.max(...recovery)], LIMIT),
      ];
    });
  },
};

/** The first third is left out of the growth, because a new heap grows to its working size there. */
function describe(phase: string, samples: number[]): Figure[] {
  const third = Math.floor(samples.length / 3);
  const growth = median(samples.slice(-third)) / median(samples.slice(third, -third));
  return [
    figure(`${phase}: resident`, "MB", samples),
    figure(`${phase}: peak`, "MB", [Math.max(...samples)], LIMIT),
    figure(`${phase}: last third over middle third`, "times", [growth], atMost(1.2)),
  ];
}
