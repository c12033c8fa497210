/** Compares the dashboards' queries through the rollups with the same queries on the raw runs. The tests build on each other. */
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { dashboards } from "../../dashboards/dashboards.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { Database } from "../../src/store/database.ts";
import { Eraser } from "../../src/store/erasure.ts";
import { SINGLE_SERVER } from "../../src/store/layout.ts";
import { migrate } from "../../src/store/migrate.ts";
import { Rollups } from "../../src/store/rollups.ts";
import { newDatabase, useCollector } from "../support/collector.ts";
import { rounded } from "./figures.ts";
import { dashboardOf, rowsOf as grafanaRowsOf } from "./grafana-page.ts";
import { END, randomRequest, randomRuns, START } from "./random-traffic.ts";
import { call, HOUR, MINUTE, RATE_LIMIT, run, tool } from "./traffic.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const WHOLE = { from: START - HOUR, to: END + 4 * HOUR, buckets: 12 };

const queriesWith = (latency_seconds) =>
  dashboards({ objectives: objectivesSchema.parse({ latency_seconds }), people: { hourly_rate_usd: 36 } }).flatMap(
    ({ id, sections, variables, annotations }) =>
      [...sections.flatMap(({ panels }) => panels), ...variables, ...annotations].map((query) => ({
        ...query,
        path: `${id}/${query.id}`,
        variables,
      })),
  );
const QUERIES = queriesWith(301).filter(({ sql }, i, all) => all.findIndex((other) => other.sql === sql) === i);
const ROLLED_UP = QUERIES.filter(({ sql }) => sql.includes("FROM rollups"));
const named = (...paths) => paths.map((path) => QUERIES.find((query) => query.path === path));
const SOME = named("overview/agents", "models/usage", "failures/steps");

const collector = useCollector();
let database;
let rollups;
beforeAll(async () => {
  database = new Database(collector.address);
  rollups = new Rollups(database);
  await store(randomRuns(SEED, 400));
});
afterAll(() => database.close());

async function store(runs) {
  await collector.send(runs.flat());
  await collector.flush();
}

/** The collector is paused meanwhile, or its own upkeep could compute the same hours and finish later. */
async function rollUp() {
  process.kill(collector.pid, "SIGSTOP");
  try {
    await rollups.markChanged(0);
    while (await rollups.computeStep());
  } finally {
    process.kill(collector.pid, "SIGCONT");
  }
  expect(await database.rows("SELECT run_hour FROM rollup_hours WHERE version = 0")).toEqual([]);
}

/** Rows that tie in a panel's order may come in any. */
async function rowsOf({ sql, variables }, request, isRaw = false) {
  // Every run has an empty value for an attribute that it lacks, and an attribute makes a query read raw runs.
  const filters = { ...request.filters, ...(isRaw && { where: ["absent="] }) };
  const query = bind(sql, { ...request, filters }, variables);
  return rounded(await database.rows(query.sql, query.params))
    .map((row) => JSON.stringify(row))
    .sort();
}

async function expectExact(query, request = WHOLE) {
  const [rolledUp, raw] = [await rowsOf(query, request), await rowsOf(query, request, true)];
  expect(rolledUp, `${query.path} ${JSON.stringify(request)}`).toEqual(raw);
  return raw;
}

async function expectExactBeforeAndAfterRollingUp(...queries) {
  for (const query of queries) await expectExact(query);
  await rollUp();
  for (const query of queries) await expectExact(query);
}

const mutate = (change) => database.command(`ALTER TABLE stored_runs ${change}`, {}, { mutations_sync: "2" });
const runCount = async () => JSON.parse((await rowsOf(QUERIES[0], WHOLE))[0]).value;

test("only the judge's panels, the fixed options and the last hour's responses do without the rollups", () => {
  expect(QUERIES.filter((query) => !ROLLED_UP.includes(query)).map(({ id }) => id)).toEqual([
    "source",
    "duplicates",
    "judge-calls",
    "judge-cost",
    "judge-agents",
  ]);
});

test("every query is exact for a random range, bucket and filter, while one hour has changed", async () => {
  await rollUp();
  await store([run({ start: START + 2.5 * HOUR, ms: 2 * HOUR, steps: [call("beta", { error: RATE_LIMIT })] })]);
  const requests = fc.sample(randomRequest, { seed: SEED, numRuns: ROLLED_UP.length });
  for (const [i, query] of ROLLED_UP.entries()) await expectExact(query, requests[i]);
});

test("the newest rows are exact wherever the range ends, also when they come from an old hour that has changed", async () => {
  const lists = named("failures/latest", "safety/writes");
  const failed = (start, ms) => run({ start, ms, steps: [tool("refund", { gap: ms - MINUTE })], error: "gave up" });
  // These would fill both lists, but they end just after the first range, in its last five minutes.
  await store(Array.from({ length: 110 }, (_, i) => failed(END - 2 * HOUR + MINUTE + i, 2 * MINUTE)));
  await rollUp();
  await store([failed(START - HOUR, 5 * HOUR - 10_000)]);
  for (const to of [END - 2 * HOUR + MINUTE, END - 2 * HOUR + 4 * MINUTE, END + 4 * HOUR]) {
    for (const list of lists) expect(await expectExact(list, { from: START + 17.5 * MINUTE, to })).not.toEqual([]);
  }

  const [target] = dashboardOf("runlight-failures").panels.find(({ title }) => title.startsWith("Latest fail")).targets;
  const range = { from: START, to: END - 2 * HOUR + MINUTE };
  const raw = await grafanaRowsOf(collector, target, { where: ["absent="] }, range);
  expect(raw).toHaveLength(20);
  expect(await grafanaRowsOf(collector, target, {}, range)).toEqual(raw);
});

test.each([
  [60, {}],
  [600, {}],
  [3600, {}],
  [600, { agent: ["support"], model: ["alpha"] }],
])("Grafana's charts are exact with an interval of %i seconds and the filters %j", async (seconds, values) => {
  const range = { from: START + 17.5 * MINUTE, to: END - 0.5 * MINUTE, seconds };
  for (const title of ["Tokens", "Call duration, p95"]) {
    const [target] = dashboardOf("runlight-models").panels.find((panel) => panel.title === title).targets;
    const raw = await grafanaRowsOf(collector, target, { ...values, where: ["absent="] }, range);
    expect(raw.length).toBeGreaterThan(3);
    expect(rounded(await grafanaRowsOf(collector, target, values, range))).toEqual(rounded(raw));
  }
});

test("a latency objective that is no whole number of seconds is exact", async () => {
  const [agents] = queriesWith(300.5).filter(({ path }) => path === "overview/agents");
  await store([300_400, 300_600].map((ms) => run({ start: START + HOUR, ms, agent: "close" })));
  await rollUp();
  const [row] = await expectExact(agents, { ...WHOLE, filters: { agent: ["close"] } });
  expect(JSON.parse(row).latency_budget_left).toBe(1 - 10);
});

test("a retry, a late span that moves its run to another hour, a review and a relabel stay exact", async () => {
  const id = "f1".repeat(16);
  const steps = [tool("ledger", { gap: 3 * HOUR, error: "locked" }), call("alpha", { usd: 1 })];
  const [root, ...below] = run({ id, start: START + 10 * MINUTE, ms: 4 * HOUR, steps, error: "gave up" });
  await store([below]);
  await rollUp();
  const before = await runCount();
  await store([[root], below]);
  await expectExactBeforeAndAfterRollingUp(...SOME);
  expect(await runCount()).toBe(before);

  const [{ label, step_id }] = await collector.sql(
    `SELECT label, step_id FROM findings WHERE run_id = '${id}' AND step_name = 'ledger'`,
  );
  await collector.api("/api/v1/reviews", { run_id: id, label, step_id, correct: false });
  await expectExactBeforeAndAfterRollingUp(...named("tools/faults-by-tool"));

  await collector.api("/api/v1/relabel", { from: new Date(START).toISOString() });
  await expectExactBeforeAndAfterRollingUp(...named("pipeline/lag-over-time"));
});

test("an erasure leaves nothing of a person in the rollups", async () => {
  const attributes = { "user.id": "ann" };
  await store([run({ start: START + HOUR, task: "task-of-ann", attributes })]);
  await rollUp();
  const left = () => database.rows("SELECT DISTINCT task_id FROM rollups WHERE task_id = 'task-of-ann'");
  expect(await left()).toHaveLength(1);
  await collector.api("/api/v1/delete", { user: "ann" });
  expect(await left()).toEqual([]);
  await expectExactBeforeAndAfterRollingUp(QUERIES[0]);
});

test("rows of a computation that failed halfway are not read, and replaced rows are deleted", async () => {
  await store([run({ start: START })]);
  await rollUp();
  const before = await runCount();
  await database.command(
    "INSERT INTO rollups SELECT * REPLACE (version + 1 AS version) FROM rollups WHERE subject = 'run'",
  );
  expect(await runCount()).toBe(before);

  const superseded = await rollups.superseded(0);
  expect(superseded).not.toEqual([]);
  await new Eraser(database, SINGLE_SERVER).superseded(superseded);
  const isLeft = superseded.map(({ hour, version }) => `(run_hour = ${hour} AND version < ${version})`).join(" OR ");
  expect(await database.rows(`SELECT 1 FROM rollups WHERE seconds > 0 AND (${isLeft}) LIMIT 1`)).toEqual([]);
  expect(await runCount()).toBe(before);
});

test("an hour with a run that retention may delete is read from its runs", async () => {
  const old = `toStartOfHour(started_at) = toDateTime(${(START + HOUR) / 1000})`;
  await mutate(`UPDATE received_at = now() - INTERVAL 400 DAY WHERE ${old}`);
  await rollups.markOutdated([(START + HOUR) / 1000]);
  while (await rollups.computeStep());
  const before = await runCount();
  await mutate(`DELETE WHERE ${old}`);
  expect(await runCount()).toBeLessThan(before);
  await expectExact(QUERIES[0]);
  await rollups.audit();
  await rollUp();
});

test("figures really come from the rollups: they stay when the runs vanish, until the audit", async () => {
  const ofEachSubject = named(
    "overview/agents",
    "pipeline/services",
    "outcomes/consistency",
    "failures/steps",
    "models/speed",
    "tools/tools",
    "capacity/chains",
    "people/approvals",
    "outcomes/checks",
  );
  const cases = [
    ...ofEachSubject.map((query) => [query, WHOLE]),
    ...named("overview/cost", "models/latency", "tools/latency").map((query) => [
      query,
      { ...WHOLE, buckets: 150, filters: { agent: ["support"], model: ["alpha"] } },
    ]),
  ];
  const raw = [];
  for (const [query, request] of cases) raw.push(await rowsOf(query, request, true));
  expect(raw).not.toContainEqual([]);
  await database.command("TRUNCATE TABLE stored_runs");
  for (const [i, [query, request]] of cases.entries()) expect(await rowsOf(query, request), query.path).toEqual(raw[i]);

  await rollups.audit();
  expect(await runCount()).toBe(0);
});

test("an hour whose computation fails waits, and lets the older hours go first", async () => {
  const address = newDatabase();
  await migrate(address, null, {});
  const own = new Database(address);
  const failing = new Rollups({
    rows: (...given) => own.rows(...given),
    command: (sql, ...rest) =>
      sql.includes("period_seconds") ? Promise.reject(new Error("too large")) : own.command(sql, ...rest),
  });
  const [older, newer] = [START / 1000, (START + HOUR) / 1000];
  await failing.markOutdated([newer]);
  await expect(failing.computeStep()).rejects.toThrow("too large");

  const working = new Rollups(own);
  await working.markOutdated([older]);
  expect(await working.computeStep()).toBe(false);
  const computed = await own.rows("SELECT toUInt32(run_hour) AS hour FROM rollup_hours WHERE version > 0");
  expect(computed).toEqual([{ hour: older }]);
  await own.close();
});

test("the upkeep audits and deletes replaced rows once, and then waits for its next turn", async () => {
  const address = newDatabase();
  await migrate(address, null, {});
  const own = new Database(address);
  let deletions = 0;
  for (let call = 0; call < 2; call++) await new Rollups(own).maintain(async () => void deletions++);
  expect(deletions).toBe(1);
  expect(await own.rows("SELECT key FROM stored_state WHERE kind = 'audit'")).toEqual([{ key: "rollups" }]);
  await own.close();
});
