import { setTimeout as sleep } from "node:timers/promises";
import type { ExportRequest } from "../input/load.ts";
import { figure, quantile, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { cpuSeconds } from "../measure/processes.ts";
import { type Pace, send } from "../measure/sender.ts";
import { steadyLoad } from "../measure/steady-load.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { Part } from "./part.ts";

const POLL_MS = 200;
const TIMEOUT_MS = 120_000;

const LABELLED = `
  SELECT trace_id, trace_records
  FROM runlight.stored_runs FINAL
  WHERE ending != 'open' AND received_at >= fromUnixTimestamp64Milli({since:Int64})`;

export const latency: Part = {
  name: "latency",
  title: "From a run's last span to its labels, at half the top rate",
  async measure(bench) {
    const { flags } = bench;
    const { load, pace } = await steadyLoad(bench);
    const warmUp = bench.warmUp(flags.warmUp);

    return withInstance(bench.runlight, async (instance) => {
      await instance.drain(await send(instance.url, warmUp.values()));
      const cpu = () => cpuSeconds(instance.pid) + cpuSeconds(instance.database.pid);
      const before = cpu();
      const { delays, spans } = await watchLabels(instance, load, pace);
      if (delays.length < flags.rounds) throw new Error("too few runs ended: raise --paced-spans");

      const size = Math.floor(delays.length / flags.rounds);
      const stretches = Array.from({ length: flags.rounds }, (_, i) => delays.slice(i * size, (i + 1) * size));
      const percentile = (fraction: number) => stretches.map((stretch) => quantile(stretch, fraction));
      bench.note(`${delays.length} runs, timed until a query, made every ${POLL_MS} ms, finds each closed and whole`);
      return [
        figure("p50 of each stretch", "s", percentile(0.5)),
        figure("p99 of each stretch", "s", percentile(0.99)),
        figure("p99 of all runs", "s", [quantile(delays, 0.99)], under(5)),
        figure("slowest run", "s", [quantile(delays, 1)]),
        figure("CPU per span at this pace, those queries included", "µs", [(1e6 * (cpu() - before)) / spans]),
      ];
    });
  },
};

async function watchLabels(instance: Runlight, load: ExportRequest[], pace: Pace) {
  const waiting = new Map<string, { spans: number; dueAt: number }>();
  const delays: number[] = [];
  let isSending = true;
  const sending = send(instance.url, load.values(), {
    ...pace,
    onDue({ ends }, dueAt) {
      for (const { traceId, spans } of ends) waiting.set(traceId, { spans, dueAt });
    },
  }).finally(() => (isSending = false));

  const watch = async () => {
    while (isSending || waiting.size > 0) {
      await sleep(POLL_MS);
      const [oldest] = waiting.values();
      if (!oldest) continue;
      if (Date.now() - oldest.dueAt > TIMEOUT_MS) throw new Error(`${waiting.size} runs were never labelled`);
      const since = Math.floor(oldest.dueAt) - 1000;
      const rows = await instance.database.rows<{ trace_id: string; trace_records: number }>(LABELLED, { since });
      for (const { trace_id, trace_records } of rows) {
        const run = waiting.get(trace_id);
        if (run?.spans !== trace_records) continue;
        delays.push((Date.now() - run.dueAt) / 1000);
        waiting.delete(trace_id);
      }
    }
  };
  const [{ spans }] = await Promise.all([sending, watch()]);
  return { delays, spans };
}
