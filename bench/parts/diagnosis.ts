import type { IncidentList } from "../../collector/api/schemas/incidents.ts";
import { DAY_MS, prepareHistory } from "../input/history.ts";
import { asInProduction } from "../input/production.ts";
import { figure, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { type Cost, costOf } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Part } from "./part.ts";

const BAD_RELEASE = "9.9.9";

/** For an hour, one service runs a release that fails a third of its runs. A failed run always has a first cause. */
const PLANT = `
  INSERT INTO runlight.stored_runs
  WITH cityHash64(run_id) % 3 = 0 AS is_planted
  SELECT * REPLACE (
    version + 1 AS version, '${BAD_RELEASE}' AS release, failed OR is_planted AS failed,
    if(is_planted AND first_cause = '', 'unexplained_failure', first_cause) AS first_cause)
  FROM runlight.stored_runs
  WHERE service = 'service-1' AND toUnixTimestamp64Milli(ended_at) BETWEEN {from:Int64} AND {from:Int64} + 3600000`;

/** The least that a diagnosis must do: look at every call once. */
const PLAIN_SCAN = `
  SELECT uniq(run_id), sum(step.duration_ms) FROM runlight.stored_runs FINAL ARRAY JOIN step.kind, step.duration_ms`;

export const diagnosis: Part = {
  name: "diagnosis",
  title: "Diagnosis of a day with one bad release, through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, diagnosisRuns } = bench.flags;
      const { database } = instance;
      await instance.drain(await send(instance.url, bench.load(4000, { transform: asInProduction }).values()));
      const stepsPerRun = await database.number("SELECT avg(step_count) FROM runlight.runs");
      const end = Date.now() - DAY_MS;
      await (await prepareHistory(database, end))(0, 0, diagnosisRuns * stepsPerRun);
      await database.command(PLANT, { from: end - DAY_MS / 4 });
      await database.settle();
      const stored = await database.number("SELECT count() FROM runlight.runs");
      bench.note(`${stored} runs of ${Math.round(stepsPerRun)} steps, most of them copies of those that were sent`);

      const range = `from=${end - DAY_MS}&to=${end}`;
      const costs: Record<"list" | "report" | "scan", Cost>[] = [];
      for (let round = 0; round < rounds; round++) {
        const list = await costOf(instance, async () => {
          const causes = (await instance.api<IncidentList>(`incidents?${range}`)).incidents.map(
            (each) => each.cause_text,
          );
          const [worst, ...others] = causes;
          if (worst !== `release ${BAD_RELEASE}`) bench.fail(`the causes were ${JSON.stringify(causes)}`);
          else if (others.length > 0) bench.note(`false incidents, with the causes ${JSON.stringify(others)}`);
        });
        const report = await costOf(instance, () => instance.api(`postmortem?${range}`));
        costs.push({ list, report, scan: await costOf(instance, () => database.row(PLAIN_SCAN)) });
      }
      const each = (value: (cost: (typeof costs)[number]) => number) => costs.map(value);
      return [
        figure(
          "incidents with their impact: time",
          "ms",
          each(({ list }) => list.ms),
          under(10_000),
        ),
        figure(
          "incidents with their impact: database's CPU",
          "ms",
          each(({ list }) => list.cpuMs),
        ),
        figure(
          "incidents with their impact: collector's CPU",
          "ms",
          each(({ list }) => list.collectorCpuMs),
        ),
        figure(
          "whole postmortem: time",
          "ms",
          each(({ report }) => report.ms),
        ),
        figure(
          "whole postmortem: database's CPU",
          "ms",
          each(({ report }) => report.cpuMs),
        ),
        figure(
          "bytes read for the incidents / plain scan",
          "times",
          each(({ list, scan }) => list.bytes / scan.bytes),
        ),
      ];
    }),
};
