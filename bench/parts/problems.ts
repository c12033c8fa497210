/** Times the list of problems, its page in Grafana and the page of one problem, over a day and over a month. */
import type { ProblemList } from "../../collector/api/schemas/problems.ts";
import { problems as grafanaPage } from "../../dashboards/provisioning/problems.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { DAY_MS } from "../input/history.ts";
import { atMost, type Figure, figure, ratios, under } from "../measure/figures.ts";
import { type Cost, costOf, inTurn, metered, repeat } from "../measure/queries.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { Bench } from "./part.ts";

/** The least that the view `problems` would have to do without its rollup: count the runs of each problem. */
const PLAIN_SCAN = "SELECT problem, count() FROM stored_runs FINAL ARRAY JOIN problem_ids AS problem GROUP BY problem";

const ms = (costs: Cost[]): number[] => costs.map((cost) => cost.ms);
const cpuMs = (costs: Cost[]): number[] => costs.map((cost) => cost.cpuMs);

export async function measureProblems(bench: Bench, instance: Runlight, end: number, days: number): Promise<Figure[]> {
  const { rounds } = bench.flags;
  const rangeOf = (length: number) => ({ from: end - length * DAY_MS, to: end });
  const get = <Reply>(path: string, length: number, more = "") =>
    instance.api<Reply>(`${path}?from=${rangeOf(length).from}&to=${end}${more}`);
  const measure = (task: () => Promise<unknown>) => repeat(rounds, () => costOf(instance, task));

  /** The two ranges take turns, so that a slow moment of the machine touches both. */
  async function compare(name: string, task: (length: number) => Promise<unknown>): Promise<Figure[]> {
    const pairs = await repeat(rounds, () => inTurn([1, days], (length) => costOf(instance, () => task(length))));
    const [day, month] = [0, 1].map((side) => pairs.map((pair) => pair[side])) as [Cost[], Cost[]];
    return [
      figure(`${name}, 1 day`, "ms", ms(day)),
      figure(`${name}, ${days} days`, "ms", ms(month), under(1000)),
      figure(`${name}, ${days} days / 1 day`, "times", ratios(ms(month), ms(day)), atMost(2)),
      figure(`${name}, database's CPU, ${days} days / 1 day`, "times", ratios(cpuMs(month), cpuMs(day))),
    ];
  }

  const [listRows, list] = await metered(instance, () => get<ProblemList>("problems", days, "&sort=runs"), "Rows");
  const [largest] = list.problems;
  if (!largest) throw new Error("the stored runs have no problem");
  const runs = list.traffic.reduce((sum, count) => sum + count);
  bench.note(`${runs} runs have ${list.total} problems, and the largest has ${largest.runs} runs`);

  const inGrafana = (length: number) =>
    Promise.all(
      grafanaPage.sections
        .flatMap(({ panels }) => panels)
        .map(({ sql: template }) => {
          const { sql, params } = bind(template, rangeOf(length), grafanaPage.variables);
          return instance.api("sql", { sql, params });
        }),
    );
  const ofLargest = (length: number) => measure(() => get(`problems/${largest.problem_id}`, length));
  const ofTenant = await measure(() => get("problems", days, "&where=tenant.id=tenant-1"));
  const view = await measure(() => instance.api("sql", { sql: "SELECT * FROM problems" }));
  const scan = await costOf(instance, () => instance.api("sql", { sql: PLAIN_SCAN }));
  return [
    ...(await compare("the list of problems", (length) => get("problems", length))),
    ...(await compare("the list for one service", (length) =>
      get("problems", length, "&service=service-1&source=live"),
    )),
    ...(await compare("Grafana's page of problems", inGrafana)),
    figure(`the list for one tenant, from the runs, ${days} days`, "ms", ms(ofTenant)),
    figure("the largest problem, 1 day", "ms", ms(await ofLargest(1))),
    figure(`the largest problem, ${days} days`, "ms", ms(await ofLargest(days))),
    figure("the whole view problems", "ms", ms(view)),
    figure(
      "bytes read by the whole view / plain scan",
      "times",
      view.map(({ bytes }) => bytes / scan.bytes),
    ),
    figure("rows read by the list / runs in its range", "times", [listRows / runs]),
  ];
}
