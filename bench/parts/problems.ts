import type { ProblemDetail, ProblemList } from "../../collector/api/schemas/problems.ts";
import { DAY_MS, prepareHistory } from "../input/history.ts";
import { asInProduction } from "../input/production.ts";
import { figure, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { cpuSeconds } from "../measure/processes.ts";
import { metered, repeat, timed } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Part } from "./part.ts";

/** The least that a list must do: count the runs of each problem in the range. */
const PLAIN_SCAN = `
  SELECT problem, count() FROM stored_runs FINAL ARRAY JOIN problem_ids AS problem
  WHERE started_at > now() - INTERVAL 1 DAY GROUP BY problem`;

export const problems: Part = {
  name: "problems",
  title: "Problems, each request timed alone through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, steps, olderSteps, days, spans } = bench.flags;
      const originals = bench.load(Math.ceil(spans / 2), { transform: asInProduction });
      await instance.drain(await send(instance.url, originals.values()));
      const end = Date.now();
      const fill = await prepareHistory(instance.database, end);
      await fill(0, 0, steps);
      await fill(1, days - 1, olderSteps);

      const range = `from=${end - DAY_MS}&to=${end}`;
      const list = await instance.api<ProblemList>(`problems?${range}&sort=runs`);
      const [largest] = list.problems;
      if (!largest) throw new Error("the stored runs have no problem");
      const measure = async (task: () => Promise<unknown>) => {
        const cpuBefore = cpuSeconds(instance.database.pid);
        const [bytes, ms] = await metered(instance, () => repeat(rounds, async () => (await timed(task))[0]));
        return { ms, bytes, cpuMs: (1000 * (cpuSeconds(instance.database.pid) - cpuBefore)) / rounds };
      };
      const scan = await measure(() => instance.api("sql", { sql: PLAIN_SCAN }));
      const day = await measure(() => instance.api(`problems?${range}`));
      const filtered = await measure(() => instance.api(`problems?${range}&service=service-1&all=true`));
      const detail = await measure(() => instance.api<ProblemDetail>(`problems/${largest.problem_id}?${range}`));
      const view = await measure(() => instance.api("sql", { sql: "SELECT * FROM problems" }));

      const stored = await instance.database.row<{ steps: number; runs: number; affected: number }>(
        `SELECT sum(step_count) AS steps, count() AS runs, countIf(notEmpty(problem_ids)) AS affected
         FROM runlight.runs WHERE toUnixTimestamp64Milli(ended_at) >= ${end - DAY_MS}`,
      );
      bench.note(
        `the range holds ${stored.steps} steps in ${stored.runs} runs, of which ${stored.affected} have a problem`,
      );
      bench.note(`${list.total} problems are listed, and the largest has ${largest.runs} runs`);
      return [
        figure("24 hours, the list", "ms", day.ms, under(1000)),
        figure("24 hours, the list for one service", "ms", filtered.ms, under(1000)),
        figure("24 hours, the largest problem", "ms", detail.ms),
        figure(`${days} days, the whole view problems`, "ms", view.ms),
        figure("database's CPU, the list", "ms", [day.cpuMs]),
        figure("database's CPU, the largest problem", "ms", [detail.cpuMs]),
        figure("database's CPU, the whole view", "ms", [view.cpuMs]),
        figure("database's CPU, the list / plain scan", "times", [day.cpuMs / scan.cpuMs]),
        figure("bytes read, the list / plain scan", "times", [day.bytes / scan.bytes]),
        figure("bytes read, the whole view / plain scan", "times", [view.bytes / scan.bytes]),
      ];
    }),
};
