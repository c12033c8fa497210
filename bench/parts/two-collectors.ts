import { freePort } from "../../src/store/embedded/server.ts";
import { sumCounts } from "../input/load.ts";
import { figure, ratios } from "../measure/figures.ts";
import { assertStored, withInstance } from "../measure/measurement.ts";
import { cpuSeconds, scratchFolder } from "../measure/processes.ts";
import { repeat } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import { steadyLoad } from "../measure/steady-load.ts";
import { apiAt, startCollector } from "../systems/runlight.ts";
import type { Part } from "./part.ts";

/** The worst case for the record cache: neither collector has a whole trace, so each reads every trace back. */
export const twoCollectors: Part = {
  name: "two-collectors",
  title: "A steady load with content, sent to one collector and to two in turn",
  async measure(bench) {
    const { load, pace } = await steadyLoad(bench);
    const warmUp = bench.warmUp(bench.flags.warmUp);

    const cpuPerSpan = (isShared: boolean) =>
      withInstance(bench.runlight, async (first) => {
        const [port, folder] = [await freePort(), scratchFolder()];
        const { database } = first;
        const second = await startCollector({ data: folder.path, port, database, nodeFlags: bench.flags.nodeFlags });
        const urls = [first.url, isShared ? `http://127.0.0.1:${port}` : first.url];
        const sendAndStore = async (requests: typeof load) => {
          const halfPace = { ...pace, spansPerSecond: pace.spansPerSecond / 2 };
          await Promise.all(urls.map((url, i) => send(url, requests.filter((_, n) => n % 2 === i).values(), halfPace)));
          for (const url of urls) await apiAt(url)("flush", {});
          await database.settle();
          return [first, second, database].reduce((sum, { pid }) => sum + cpuSeconds(pid), 0);
        };
        try {
          const before = await sendAndStore(warmUp);
          const seconds = (await sendAndStore(load)) - before;
          assertStored(sumCounts([...warmUp, ...load]), await first.stored());
          return (1e6 * seconds) / sumCounts(load).spans;
        } finally {
          await second.stop().finally(folder.remove);
        }
      });

    const rounds = await repeat(bench.flags.rounds, async () => ({
      one: await cpuPerSpan(false),
      two: await cpuPerSpan(true),
    }));
    const [one, two] = [rounds.map((round) => round.one), rounds.map((round) => round.two)];
    return [
      figure("one collector gets every request: CPU per span", "µs", one),
      figure("two collectors take turns: CPU per span", "µs", two),
      figure("two collectors / one: CPU per span", "times", ratios(two, one)),
    ];
  },
};
