import type { Dashboard, QueryReply } from "../../dashboards/definition.ts";
import type { RunDetail } from "../../src/reports/run-detail.ts";
import { addOtherSpans, DAY_MS, prepareHistory, repeatSecondDay, reviseOldestRun, rollUp } from "../input/history.ts";
import { asInProduction } from "../input/production.ts";
import { atMost, type Figure, figure, median, ratios, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { costOf, inTurn, metered, repeat, shareOfRunsRead, timed } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { Part } from "./part.ts";

interface Query {
  dashboard: string;
  path: string;
}

interface Timing {
  query: Query;
  samples: number[];
}

/** `ms` is by round, then by query. `bytes` is what ClickHouse read for all of them. */
interface Passes {
  ms: number[][];
  bytes: number;
}

const QUARTER_HOUR_MS = 900_000;
/** Each dashboard's queries are timed once over 24 hours, and this many of the slowest again in every round. */
const CANDIDATES = 2;
/** These read the most of the raw runs, as every panel does when an attribute is chosen. */
const WITH_ATTRIBUTE: Query[] = [
  { dashboard: "models", path: "panels/speed" },
  { dashboard: "capacity", path: "panels/models" },
  { dashboard: "tools", path: "panels/tools" },
];
const ONE_TENANT = { where: ["tenant.id=tenant-7"] };
const LOOKUPS = 15;
const PAIRS = 7;

/** The least that a panel on steps must do: find the model calls, with their times. */
const PLAIN_SCAN = `
  SELECT max(step.started_at), sum(step.duration_ms)
  FROM stored_runs FINAL
  ARRAY JOIN step.kind, step.started_at, step.duration_ms
  WHERE step.kind = 'model'`;

export const dashboards: Part = {
  name: "dashboards",
  title: "Dashboards, each query timed alone through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, steps, olderSteps, otherSpans, days, spans } = bench.flags;
      const originals = bench.load(Math.ceil(spans / 2), { transform: asInProduction });
      await instance.drain(await send(instance.url, originals.values()));
      const end = Date.now();
      const fill = await prepareHistory(instance.database, end);
      const noteStored = async (since: number) => {
        const stored = await instance.database.number("SELECT sum(step_count) FROM runlight.runs");
        bench.note(`${stored} steps stored, after ${Math.round((Date.now() - since) / 1000)} s of filling and merging`);
      };

      const queries = await listQueries(instance);
      const empty = new Set<string>();
      const replies = new Map<Query, QueryReply>();
      const time = async (query: Query, rangeMs: number, filters = {}) => {
        const { dashboard, path } = query;
        const request = { from: end - rangeMs, to: end, filters };
        const [ms, reply] = await timed(() => instance.api<QueryReply>(`dashboards/${dashboard}/${path}`, request));
        replies.set(query, reply);
        if (rangeMs === DAY_MS && reply.rows.length === 0) empty.add(`${dashboard}/${path}`);
        return ms;
      };
      const timeSql = async (sql: string) => (await timed(() => instance.api("sql", { sql })))[0];
      let mostBytes = 0;
      const wholeDay = async (query: Query) => {
        const [bytes, ms] = await metered(instance, () => time(query, DAY_MS));
        mostBytes = Math.max(mostBytes, bytes);
        return ms;
      };
      const quarterHours = async (): Promise<Passes> => {
        const pass = () => inTurn(queries, (query) => time(query, QUARTER_HOUR_MS));
        const [bytes, ms] = await metered(instance, () => repeat(rounds, pass));
        return { ms, bytes };
      };

      await fill(0, 0, steps);
      const upkeep = await costOf(instance, () => rollUp(instance.database));
      const rollupBytes = await instance.database.number(
        "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'runlight' AND table = 'rollups'",
      );
      await noteStored(end);
      const slowest = await inTurn([...new Set(queries.map((query) => query.dashboard))], (dashboard) => {
        const own = queries.filter((query) => query.dashboard === dashboard);
        return slowestOf(own, rounds, wholeDay);
      });
      const { query: worst, samples: overDay } = slowestFirst(slowest)[0] as Timing;
      const overScan = await repeat(PAIRS, async () => (await time(worst, DAY_MS)) / (await timeSql(PLAIN_SCAN)));
      const [scanBytes] = await metered(instance, () => timeSql(PLAIN_SCAN));
      const withDay = await quarterHours();

      const began = Date.now();
      await fill(1, 1, olderSteps);
      await rollUp(instance.database);
      await repeatSecondDay(instance.database, end, days - 1);
      await rollUp(instance.database);
      await reviseOldestRun(instance.database);
      await noteStored(began);
      const overAll = await slowestOf(queries, rounds, (query) => time(query, days * DAY_MS));
      const rawShares = await inTurn(queries, (query) => shareOfRunsRead(instance, replies.get(query) as QueryReply));
      const withAttribute = await inTurn([1, days], (range) =>
        slowestOf(WITH_ATTRIBUTE, 1, (query) => time(query, range * DAY_MS, ONE_TENANT)),
      );
      const withAll = await quarterHours();
      await addOtherSpans(instance.database, otherSpans, days);
      const recent = originals.flatMap((request) => request.ends.map((run) => run.traceId)).slice(0, LOOKUPS);
      const old = await instance.database.rows<{ run_id: string }>(
        `SELECT run_id FROM runlight.runs WHERE user_id != '' AND started_at > now() - INTERVAL 20 HOUR ORDER BY run_id LIMIT ${LOOKUPS}`,
      );
      const lookups = await inTurn(recent, async (id) => ({
        ms: await lookUp(instance, id),
        baseMs: await timeSql(`SELECT * FROM runs WHERE run_id = '${id}'`),
      }));
      const withContent = lookups.map(({ ms }) => ms);
      const overRow = lookups.map(({ ms, baseMs }) => ms / baseMs);
      const copied = await inTurn(old, (run) => lookUp(instance, run.run_id));

      bench.note(
        `the most raw runs are read by ${nameOf(queries[rawShares.indexOf(Math.max(...rawShares))] as Query)}`,
      );
      bench.note(`${queries.length} queries; the copied runs have no spans, and ${otherSpans} empty ones stand in`);
      if (olderSteps < steps) bench.note(`earlier days are thinner: --older-steps ${steps} fills them alike`);
      if (empty.size > 0) bench.note(`no rows over 24 hours: ${[...empty].join(", ")}`);
      return [
        ...slowest.map(({ query, samples }) =>
          figure(`24 hours, slowest of ${query.dashboard}: ${query.path}`, "ms", samples, under(250)),
        ),
        figure(`${days} days, slowest: ${nameOf(overAll.query)}`, "ms", overAll.samples, under(1000)),
        figure(
          `slowest over ${days} days / slowest over 24 hours`,
          "times",
          ratios(overAll.samples, overDay),
          atMost(2),
        ),
        figure(`${days} days, largest share of the raw runs that a query reads`, "times", [Math.max(...rawShares)]),
        ...withAttribute.map(({ query, samples }, i) =>
          figure(`${i === 0 ? "24 hours" : `${days} days`}, with an attribute filter: ${nameOf(query)}`, "ms", samples),
        ),
        figure("rolling up, CPU per step", "µs", [(1000 * upkeep.cpuMs) / steps]),
        figure("rollups, disk per step", "bytes", [rollupBytes / steps]),
        figure("24 hours, slowest panel / plain scan", "times", overScan),
        figure("24 hours, most bytes read by a panel / plain scan", "times", [mostBytes / scanBytes]),
        ...compareQuarterHours(queries, withDay, withAll, days),
        figure("one run by id, with its content", "ms", withContent, under(100)),
        figure("one copied run by id", "ms", copied, under(100)),
        figure("one run by id / its row alone", "times", overRow),
      ];
    }),
};

async function listQueries(instance: Runlight): Promise<Query[]> {
  const reply = await instance.api<{ dashboards: Dashboard[] }>("dashboards");
  const queries = reply.dashboards.flatMap(({ id: dashboard, sections, variables, annotations }) =>
    Object.entries({ panels: sections.flatMap((section) => section.panels), variables, annotations }).flatMap(
      ([part, items]) => items.map(({ id, sql }) => ({ dashboard, path: `${part}/${id}`, sql })),
    ),
  );
  // The dashboards share their filters.
  return queries.filter(({ sql }, i) => queries.findIndex((other) => other.sql === sql) === i);
}

const nameOf = ({ dashboard, path }: Query): string => `${dashboard}/${path}`;

const slowestFirst = (timings: Timing[]): Timing[] => timings.toSorted((a, b) => median(b.samples) - median(a.samples));

async function slowestOf(queries: Query[], rounds: number, time: (query: Query) => Promise<number>): Promise<Timing> {
  const timings = await inTurn(queries, async (query) => ({ query, samples: [await time(query)] }));
  const candidates = slowestFirst(timings).slice(0, CANDIDATES);
  for (let round = 1; round < rounds; round++) {
    for (const { query, samples } of candidates) samples.push(await time(query));
  }
  return slowestFirst(candidates)[0] as Timing;
}

/** "No slower" is given a tenth for noise. The bytes read do not depend on the machine's speed. */
function compareQuarterHours(queries: Query[], day: Passes, all: Passes, days: number): Figure[] {
  const [withDay, withAll] = [day.ms, all.ms];
  const mean = (round: number[]) => round.reduce((sum, ms) => sum + ms) / round.length;
  const ofQuery = (timings: number[][], i: number) => timings.map((round) => round[i] as number);
  const growth = queries.map((_, i) => median(ofQuery(withAll, i)) - median(ofQuery(withDay, i)));
  const worst = growth.indexOf(Math.max(...growth));
  const name = `${queries[worst]?.dashboard}/${queries[worst]?.path}`;
  const [before, after] = [withDay.map(mean), withAll.map(mean)];
  return [
    figure("15 minutes, mean query, 1 day stored", "ms", before),
    figure(`15 minutes, mean query, ${days} days stored`, "ms", after),
    figure(`15 minutes, ${days} days / 1 day`, "times", ratios(after, before), atMost(1.1)),
    figure(`15 minutes, bytes read, ${days} days / 1 day`, "times", [all.bytes / day.bytes]),
    figure(`slowed most: ${name}, 1 day stored`, "ms", ofQuery(withDay, worst)),
    figure(`slowed most: ${name}, ${days} days stored`, "ms", ofQuery(withAll, worst)),
  ];
}

async function lookUp(instance: Runlight, id: string): Promise<number> {
  const [ms, { steps }] = await timed(() => instance.api<RunDetail>(`runs/${id}`));
  if (steps.length === 0) throw new Error(`the run ${id} came back without steps`);
  return ms;
}
