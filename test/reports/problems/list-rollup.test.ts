/** Compares the lists that read the rollup with those that read only runs, while the runs change in every way. */
import fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Database } from "../../../src/store/database.ts";
import { ProblemRollup } from "../../../src/store/problem-rollup.ts";
import { rounded } from "../../dashboards/figures.ts";
import { dashboardOf, rowsOf } from "../../dashboards/grafana-page.ts";
import { useCollector } from "../../support/collector.ts";
import { MINUTE, model, runOf, tool } from "../traffic.ts";

const HOUR = 60 * MINUTE;
const BEGIN = Math.floor(Date.now() / HOUR) * HOUR - 120 * HOUR;
/** Every run lacks this attribute, and the rollup holds no attributes. */
const ONLY_RUNS = "absent=";

const collector = useCollector();
let database;
beforeAll(() => {
  database = new Database(collector.address);
});
afterAll(() => database.close());

const oneOf = (...values) => fc.constantFrom(...values);
const maybe = (...values) => fc.option(oneOf(...values), { nil: undefined, freq: 2 });
/** Runs and ranges share these few moments, so that many runs lie exactly on an edge. */
const moment = (first, last) =>
  fc
    .tuple(fc.integer({ min: first / 3, max: last / 3 }), oneOf(0, 0, 1, 20 * MINUTE, HOUR - 1))
    .map(([third, ms]) => BEGIN + 3 * third * HOUR + ms);

const runs = fc.record({
  start: moment(0, 108),
  ms: oneOf(1000, 1000, 7 * HOUR),
  agent: oneOf("billing", "support"),
  release: oneOf("1", "2"),
  source: oneOf("live", "live", "trial"),
  user: oneOf("ann", "bob", "cy", undefined),
  weight: oneOf(undefined, undefined, 4),
  error: maybe("gave up"),
  resource: fc.record({ "service.name": oneOf("api", "jobs"), "deployment.environment.name": oneOf("prod", "dev") }),
  call: fc.record({ name: oneOf("gpt-4o", "unlisted"), usd: maybe(0.25), status: oneOf(undefined, undefined, 429) }),
  tools: fc.subarray(["ledger", "search", "mail"]),
});
const selections = fc.record({
  from: moment(-6, 36),
  to: moment(66, 114),
  filters: fc
    .shuffledSubarray(
      Object.entries({
        agent: "billing",
        release: "2",
        source: "live",
        service: "api",
        environment: "prod",
        model: "unlisted",
        label: "tool_error",
      }),
      { maxLength: 2 },
    )
    .map(Object.fromEntries),
});
const sample = (arbitrary, numRuns, seed) => fc.sample(arbitrary, { numRuns, seed, unbiased: true });

/** The wordings are one problem with different titles. Runs that arrive together have the same, as neither is the latest. */
const traffic = (count, seed, wording) =>
  sample(runs, count, seed).map(({ call, tools, ...run }) =>
    runOf({ ...run, steps: [model(call), ...tools.map((name) => tool(name, { error: wording }))] }),
  );
const store = (spans) => collector.send(spans.flat()).then(() => collector.flush());
const rollUp = () => new ProblemRollup(database).update(0);
const get = (path, query) => collector.get(`/api/v1/problems${path}?${new URLSearchParams(query)}`);

async function expectSameLists(seed) {
  for (const { filters, ...range } of sample(selections, 2, seed)) {
    const query = { ...range, ...filters, ...[{ all: true }, { sort: "users", limit: 3 }, {}][seed % 3] };
    const [list, fromRuns] = await Promise.all([get("", query), get("", { ...query, where: ONLY_RUNS })]);
    expect(rounded(list), JSON.stringify(query)).toEqual(rounded(fromRuns));
    expect(list.problems).not.toEqual([]);
  }
}

const [first, second] = [traffic(120, 1, "the row is locked"), traffic(15, 2, "The Row is Locked")];
const late = (spans) => {
  const [{ traceId, spanId, resource }] = spans;
  return {
    ...tool("late", { error: "timed out" })({ traceId, parent: spanId, start: BEGIN + 50 * HOUR, ms: 5 }),
    resource,
  };
};

async function markWrong() {
  const wrong = await collector.sql(
    "SELECT run_id, step_id, label FROM findings WHERE label = 'tool_error' ORDER BY started_at LIMIT 3 OFFSET 80",
  );
  for (const finding of wrong)
    await collector.post("/api/v1/reviews", { ...finding, correct: false }).then(({ ok }) => expect(ok).toBe(true));
  await collector.flush();
}

const CHANGES = {
  "the first runs": () => store(first),
  "more runs, and a retry": () => store([...second, ...first.slice(0, 10)]),
  "late spans": () => store(second.slice(0, 6).map(late)),
  reviews: markWrong,
  "a relabel": () => collector.api("/api/v1/relabel", { from: "10d" }),
  "an erasure": () => collector.api("/api/v1/delete", { user: "ann" }),
};

it.each(Object.keys(CHANGES).map((name, seed) => [name, seed]))(
  "lists the same after %s, before and after the rollup catches up",
  async (name, seed) => {
    await CHANGES[name]();
    await expectSameLists(2 * seed);
    await rollUp();
    await expectSameLists(2 * seed + 1);
  },
);

it("gives the same figures on a problem's page", async () => {
  const [{ from, to }] = sample(selections, 1, 20);
  const [{ problem_id }] = (await get("", { from, to, sort: "runs" })).problems;
  const figures = async (more) => {
    const { in_range, traffic } = await get(`/${problem_id}`, { from, to, agent: "support", ...more });
    return rounded({ in_range, traffic });
  };
  expect(await figures()).toEqual(await figures({ where: ONLY_RUNS }));
});

it("gives the same panels in Grafana, whether or not its buckets divide hours", async () => {
  const panels = dashboardOf("runlight-problems").panels.filter(({ targets }) => targets);
  for (const [index, { filters, ...range }] of sample(selections, 2, 21).entries()) {
    const values = Object.fromEntries(Object.entries(filters).map(([name, value]) => [name, [value]]));
    const time = { ...range, seconds: [6 * 3600, 4800][index] };
    for (const { targets } of panels) {
      const rows = await rowsOf(collector, targets[0], values, time);
      const fromRuns = await rowsOf(
        collector,
        targets[0],
        { ...values, where: [`~${Buffer.from(ONLY_RUNS).toString("hex")}`] },
        time,
      );
      expect(rounded(rows)).toEqual(rounded(fromRuns));
      expect(rows).not.toEqual([]);
    }
  }
});

it("takes whole hours from the rollup, which loses expired runs at its audit", async () => {
  await store([
    runOf({ agent: "old", start: BEGIN - 99 * HOUR, steps: [tool("vault", { error: "sealed" })], error: "no" }),
  ]);
  await rollUp();
  const query = { from: BEGIN - 100 * HOUR, to: BEGIN + 140 * HOUR, agent: "old" };
  expect((await get("", query)).problems).toMatchObject([{ title: "vault: sealed" }]);
  await database.command("ALTER TABLE stored_runs DELETE WHERE agent = 'old'", {}, { mutations_sync: "2" });
  expect(await get("", query)).toMatchObject({
    problems: [{ title: "vault: failed" }],
    traffic: [1, ...Array(23).fill(0)],
  });
  await new ProblemRollup(database).audit();
  expect((await get("", query)).problems).toEqual([]);
});
