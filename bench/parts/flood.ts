import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PROJECT_HEADER } from "../../src/input/project.ts";
import { type ExportRequest, repeatForever, sumCounts } from "../input/load.ts";
import { Random } from "../input/random.ts";
import { type Figure, figure, median, quantile } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { probeDuring } from "../measure/probes.ts";
import { scratchFolder } from "../measure/processes.ts";
import { send } from "../measure/sender.ts";
import { type Runlight, runlight } from "../systems/runlight.ts";
import type { Part } from "./part.ts";

const SECONDS = 10;
/** Each has four connections. */
const SENDERS = 4;
const LOAD_SPANS = 2000;
const PROJECTS = { limited: { limits: { records_per_second: 500 } }, unlimited: {} };

export const flood: Part = {
  name: "flood",
  title: "A quiet project's runs, while another project sends as fast as it can",
  async measure(bench) {
    const folder = scratchFolder();
    const config = join(folder.path, "config.json");
    writeFileSync(config, JSON.stringify({ projects: PROJECTS }));
    const variables = { RUNLIGHT_CONFIG: config, RUNLIGHT_SPOOL_LIMIT: "256MiB" };
    const load = bench.load(LOAD_SPANS);
    const random = new Random(bench.flags.seed);

    return withInstance(runlight(bench.flags.nodeFlags, { variables }), async (instance) => {
      const figures: Figure[] = [];
      async function probe(name: string, task: Promise<unknown>): Promise<void> {
        const { delays } = await probeDuring(instance, random, task);
        figures.push(
          figure(`${name}: quiet runs labelled`, "", [delays.length]),
          figure(`${name}: median delay`, "s", [median(delays)]),
          figure(`${name}: longest delay`, "s", [quantile(delays, 1)]),
        );
      }
      await probeDuring(instance, random, sleep(1000));
      await probe("no flood", sleep(SECONDS * 1000));
      for (const project of Object.keys(PROJECTS)) {
        const flooding = sendFlood(instance, project, load);
        await probe(project, flooding);
        figures.push(figure(`${project}: flood accepted`, "spans/s", [await flooding]));
      }
      const metrics = await (
        await fetch(`${instance.url}/metrics`, { headers: { [PROJECT_HEADER]: "default" } })
      ).text();
      const refused = Number(/^runlight_refused_requests_total\{status="503"\} (\d+)/m.exec(metrics)?.[1]);
      if (refused !== 0) bench.fail(`${refused} requests of the quiet project were refused`);
      return figures;
    }).finally(folder.remove);
  },
};

/** Returns the spans per second that were acknowledged. */
async function sendFlood({ url }: Runlight, project: string, load: ExportRequest[]): Promise<number> {
  const requests = repeatForever(load);
  const pace = { spansPerSecond: Number.POSITIVE_INFINITY, seconds: SECONDS };
  const began = Date.now();
  const senders = Array.from({ length: SENDERS }, () => send(url, requests, pace, { [PROJECT_HEADER]: project }));
  return sumCounts(await Promise.all(senders)).spans / ((Date.now() - began) / 1000);
}
