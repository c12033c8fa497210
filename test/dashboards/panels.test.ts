import { beforeAll, describe, expect, test } from "vitest";
import { dashboards } from "../../dashboards/dashboards.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { useCollector } from "../support/collector.ts";
import { newTraceId } from "../support/records.ts";
import { EXPECTED } from "./expected.ts";
import { figuresOf, rounded } from "./figures.ts";
import { testGrafanaQueries } from "./grafana-queries.ts";
import { AWKWARD, at, CONFIG, FROM, playScenario, TO } from "./scenario.ts";
import { call, check, HOUR, MINUTE, RATE_LIMIT, route, run, tool } from "./traffic.ts";

const collector = useCollector({ config: CONFIG });
const otherSpans = [];
let served;
beforeAll(async () => {
  await collector.send(otherSpans);
  await playScenario(collector);
  served = (await collector.get("/api/v1/dashboards")).dashboards;
});

const panelsOf = (dashboard) => dashboard.sections.flatMap((section) => section.panels);
const ask = (path, request) => collector.api(`/api/v1/dashboards/${path}`, { from: FROM, to: TO, ...request });

async function figures(dashboard, id, request) {
  const panel = panelsOf(served.find((each) => each.id === dashboard)).find((each) => each.id === id);
  return rounded(figuresOf(panel, (await ask(`${dashboard}/panels/${id}`, request)).rows));
}

/** Adds runs to an hour of their own, and returns its range. Call it outside a test, so that all are sent together. */
function otherHour(daysAgo, runsFrom) {
  const from = FROM - daysAgo * 24 * HOUR;
  otherSpans.push(...runsFrom(from).flat());
  return { from, to: from + HOUR };
}

describe.concurrent("in an hour of known traffic", () => {
  test("every dashboard has its figures written down", () => {
    expect(served.map(({ id }) => id)).toEqual(Object.keys(EXPECTED));
  });

  test.each(Object.keys(EXPECTED))("every panel of %s shows what happened", async (dashboard) => {
    const shown = {};
    for (const { id } of panelsOf(served.find((each) => each.id === dashboard)))
      shown[id] = await figures(dashboard, id);
    expect(shown).toEqual(rounded(EXPECTED[dashboard]));
  });

  test("steps_by_run holds the same columns and values as steps", async () => {
    const described = await collector.sql("DESCRIBE steps_by_run");
    const arrays = described.slice(described.findIndex(({ name }) => name === "step_id")).map(({ name }) => name);
    const order = "ORDER BY trace_id, run_id, position";
    const steps = await collector.sql(`SELECT * FROM steps ${order}`);
    expect(steps.length).toBeGreaterThan(50);
    expect(await collector.sql(`SELECT * FROM steps_by_run ARRAY JOIN ${arrays} ${order}`)).toEqual(steps);
  });

  test("the model comparison returns the column first_model, which it does not show", async () => {
    const { rows } = await ask("models/panels/side-by-side");
    expect(rows.map((row) => row.first_model)).toEqual(["beta", "gamma", "alpha", "alpha"]);
  });

  test("the lag is the time since the median run ended", async () => {
    const lag = await figures("pipeline", "lag");
    expect(lag / (Date.now() - at(30))).toBeCloseTo(1, 1);
  });

  test("a new release is marked, and the one that was already running is not", async () => {
    const { rows } = await ask("overview/annotations/releases");
    expect(rows.map(({ time, text }) => [Date.parse(time), text])).toEqual([[at(30), "shop v2"]]);
  });

  test("a bucket without runs is a gap, and one without failures is 0", async () => {
    const valueAt = (rows, minute, series) =>
      rows.find((row) => Date.parse(row.time) === at(minute) && row.series === series);
    const { rows } = await ask("overview/panels/failure-rate-over-time");
    expect([10, 20].map((minute) => valueAt(rows, minute)["Failure rate"])).toEqual([0, null]);
    const split = await ask("failures/panels/rate-by-agent");
    expect([10, 20].map((minute) => valueAt(split.rows, minute, "support").value)).toEqual([0, null]);
  });
});

describe.concurrent("the Grafana dashboards, with variables filled in as Grafana would", () =>
  testGrafanaQueries(collector));

describe.concurrent("filters", () => {
  test("offer the names in the range", async () => {
    const names = async (id) => (await ask(`overview/variables/${id}`)).rows.map(({ name }) => name);
    expect(await names("agent")).toEqual([AWKWARD, "support"]);
    expect(await names("model")).toEqual(["alpha", "alpha-1", "beta", "beta-1", "gamma", "gamma-1"]);
    expect(await names("release")).toEqual(["", "v1", "v2"]);
  });

  test.each([
    [{ agent: [AWKWARD] }, 3],
    [{ agent: ["x\\') OR 1=1 --"] }, 0],
    [{ release: ["", "v1"] }, 8],
    [{ service: ["shop"], release: ["v2"] }, 6],
    [{ environment: ["staging"] }, 0],
    [{ source: ["trial"] }, 9],
    [{ source: [] }, 24],
  ])("%j keeps %i runs", async (filters, runs) => {
    expect((await ask("overview/panels/runs", { filters })).rows[0].value).toBe(runs);
  });

  test("a model's failed and answered calls are chosen together", async () => {
    expect(await figures("capacity", "error-rate", { filters: { model: ["alpha"] } })).toEqual(
      rounded([2 / 7, "2 of 7 calls"]),
    );
  });
});

describe.concurrent("with no runs", () => {
  test.each([
    ["overview", "failure-rate"],
    ["overview", "budget-left"],
    ["overview", "latency-p95"],
    ["overview", "cost"],
    ["models", "wasted"],
    ["people", "time"],
    ["pipeline", "newest"],
  ])("%s %s is unknown", async (dashboard, id) => {
    const { rows } = await ask(`${dashboard}/panels/${id}`, { from: 0, to: HOUR });
    expect(rows[0].value).toBeNull();
  });
});

test("people's time has no price until the config file gives one", async () => {
  const people = dashboards({ objectives: objectivesSchema.parse({}), people: {} }).find(({ id }) => id === "people");
  const { sql, params } = bind(panelsOf(people).find(({ id }) => id === "full-cost").sql, { from: FROM, to: TO });
  expect(await collector.sql(sql, params)).toEqual([
    { value: null, note: "Set people.hourly_rate_usd in the config file", at_least: true },
  ]);
});

describe("with twelve tools", () => {
  const range = otherHour(2, (start) =>
    Array.from({ length: 12 }, (_, i) =>
      run({ start, weight: i < 8 ? 2 : 1, steps: [tool(`tool_${String.fromCharCode(122 - i)}`)] }),
    ),
  );

  test("many series are cut to the largest, and stacks keep their total", async () => {
    const largest = [..."stuvwxyz"].map((letter) => `tool_${letter}`);
    const stacks = await figures("tools", "calls-by-tool", range);
    expect(Object.keys(stacks).sort()).toEqual(["(other)", ...largest]);
    expect(Object.values(stacks["(other)"])).toEqual([4]);
    expect(Object.keys(await figures("tools", "latency", range)).sort()).toEqual(largest);
  });
});

describe("with a fallback, and a route that stopped at a bad request", () => {
  const [cheap, dear] = [
    { ms: 100, tokens: [100, 10], usd: 0.025 },
    { ms: 100, tokens: [900, 90], usd: 0.225 },
  ];
  const range = otherHour(16, (start) => [
    run({
      start,
      steps: [call("alpha", dear), route([call("alpha", { ms: 100, error: RATE_LIMIT }), call("beta", cheap)])],
    }),
    run({ start, error: "400", steps: [route([call("alpha", { ms: 100, error: "400 Bad request" })])] }),
  ]);

  test("the stopped route does not count against the fallbacks", async () => {
    expect(await figures("capacity", "saved", range)).toBe(1);
    expect(await figures("capacity", "chains", range)).toEqual([["support", "alpha → beta", 2, 1, 0, 1]]);
  });

  test.each(["beta", "beta-1"])("the filter %s counts the tokens and cost of only that model", async (model) => {
    const request = { ...range, filters: { model: [model] } };
    expect(await figures("overview", "cost", request)).toBe(0.025);
    expect(await figures("models", "cost-per-run", request)).toBe(0.025);
    expect(Object.values((await figures("overview", "tokens", request)).Input)).toEqual([100]);
  });
});

describe.each([
  [50, 22],
  [51, 24],
])("with %i tools", (count, daysAgo) => {
  const range = otherHour(daysAgo, (start) => [
    run({ start, steps: Array.from({ length: count }, (_, i) => tool(`tool_${i}`, { ms: 1 })) }),
  ]);

  test("the table has 50 rows, and says whether there are more", async () => {
    const { rows, limit, truncated } = await ask("tools/panels/tools", range);
    expect([rows.length, limit, truncated]).toEqual([50, 50, count > 50]);
  });
});

describe.concurrent("the list of runs", () => {
  const path = `/api/v1/runs?from=${FROM}&to=${TO}&source=live`;

  test("says how many runs its sampled ones stand for", async () => {
    expect(await collector.get(path)).toMatchObject({ total: 11, estimated_total: 14 });
    const { stdout } = await collector.cli(
      "runs",
      "--from",
      `${FROM}`,
      "--to",
      `${TO}`,
      "--with",
      "result=passed",
      "--with-step",
      "name=get_order",
    );
    expect(stdout).toContain("this stored run stands for about 4");
  });

  test.each([
    ["with_step=knid=tool", "one of the fields kind, name"],
    ["with=cost_usd=1", "compared with a number"],
    ["with=cost_usd>1 OR 1", "compared with a number"],
    ["with_finding=label>1", "label=VALUE"],
  ])("refuses %s with the cause", async (term, cause) => {
    const reply = await collector.request(`${path}&${term}`);
    expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining(cause)]);
  });
});

describe("with a run of two hours", () => {
  const steps = [call("alpha", { error: RATE_LIMIT }), call("alpha", { gap: 2 * HOUR })];
  const range = otherHour(4, (from) => [run({ start: from - 2 * HOUR + MINUTE, ms: 2 * HOUR + 1000, steps })]);

  test("a long run counts where it ended, and each of its calls where that ended", async () => {
    const earlier = { from: range.from - 2 * HOUR, to: range.from };
    expect(await figures("overview", "runs", range)).toBe(1);
    expect(await figures("overview", "runs", earlier)).toBe(0);
    expect(await figures("capacity", "error-rate", range)).toEqual([0, "0 of 1 calls"]);
    expect(await figures("capacity", "error-rate", earlier)).toEqual([1, "1 of 1 calls"]);
  });
});

describe("with a run of two days", () => {
  const id = newTraceId();
  const days = 48 * HOUR;
  const steps = [call("alpha", { gap: days })];
  const range = otherHour(20, (from) => [
    run({ id, start: from - days + MINUTE, ms: days + 1000, steps }),
    run({ start: from + MINUTE }),
  ]);

  test("a run that began days before the range is in it, and a late check does not count it twice", async () => {
    await collector.api("/api/v1/checks", { run_id: id, name: "refunded", passed: false });
    await collector.flush(false);
    expect(await figures("overview", "failure-rate", range)).toEqual([0.5, "1 of 2 runs with a result"]);
    expect(await figures("capacity", "error-rate", range)).toEqual([0, "0 of 2 calls"]);
    expect((await collector.get(`/api/v1/runs?from=${range.from}&to=${range.to}`)).total).toBe(2);
  });
});

describe.each([
  [120, 10],
  [60, 12],
])("with %i writes in the last minute", (lately, daysAgo) => {
  const writes = (count, name) => Array.from({ length: count }, (_, i) => tool(`update_${name}_${i}`));
  const range = otherHour(daysAgo, (from) => [
    run({ start: from, ms: MINUTE, steps: writes(60, "early") }),
    run({ start: from + HOUR - MINUTE, ms: MINUTE / 2, steps: writes(lately, "late") }),
    run({ start: from - HOUR, ms: 2 * HOUR, steps: [tool("update_last", { gap: 2 * HOUR - 1000 })] }),
  ]);

  test("the audit trail has the 100 newest", async () => {
    const names = [...writes(60, "early"), ...writes(lately, "late"), tool("update_last")].map(
      ({ attributes }) => attributes["gen_ai.tool.name"],
    );
    const { rows } = await ask("safety/panels/writes", range);
    expect(rows.map(({ name }) => name)).toEqual(names.reverse().slice(0, 100));
  });
});

describe("with numbered trials", () => {
  const trial = (start, task, number, more) =>
    run({ start, task, source: "trial", release: "v3", attributes: { "runlight.trial": number }, ...more });
  const passed = { steps: [call("alpha"), check(true)] };
  const range = otherHour(8, (start) => [
    trial(start, "first", 1, passed),
    trial(start, "first", 1, passed),
    trial(start, "first", 2, passed),
    trial(start, "second", 1, passed),
    trial(start, "second", 2, { agent: "", service: "", error: "exit code 1", steps: [] }),
  ]);

  test("a trial of several runs counts once, and one that crashed before naming its agent still fails", async () => {
    const filters = { agent: ["support"], model: ["alpha"] };
    const [row, ...others] = (await ask("outcomes/panels/consistency", { ...range, filters })).rows;
    expect(others).toEqual([]);
    expect(row).toMatchObject({
      tasks: 2,
      trials: 4,
      pass_at_1: 0.75,
      pass_hat_2: 0.5,
      pass_at_2: 1,
      always_passed: 1,
    });
  });
});

describe("with sampled trials", () => {
  const trial = (start, task, weight) => run({ start, task, weight, steps: [call("alpha"), check(true)] });
  const range = otherHour(14, (start) => [
    ...[4, 4].map((weight) => trial(start, "even", weight)),
    ...[1, 4].map((weight) => trial(start, "uneven", weight)),
  ]);

  test("the consistency table counts the tasks whose trials were sampled unevenly", async () => {
    expect((await ask("outcomes/panels/consistency", range)).rows).toMatchObject([{ tasks: 2, uneven: 1 }]);
  });
});

describe("with a previous range to compare", () => {
  const faulty = (start, fault) => run({ start, steps: [tool("get_order", { attributes: fault })] });
  const invalid = { "runlight.tool.invalid_arguments": ["id"] };
  const drifted = { "runlight.tool.invalid_result": ["total"] };
  const range = otherHour(6, (from) => [
    ...Array(5)
      .fill([invalid, {}, {}, {}])
      .flat()
      .map((fault) => faulty(from - MINUTE, fault)),
    ...[invalid, invalid, invalid, drifted].map((fault) => faulty(from, fault)),
  ]);

  test("a label that became much more common is rising, and one unseen before is new", async () => {
    expect(await figures("failures", "rising", range)).toEqual(
      expect.arrayContaining([
        ["invalid_arguments", "rising", 3, 3 / 4, 1 / 4],
        ["tool_schema_drift", "new", 1, 1 / 4, 0],
      ]),
    );
    expect(await figures("tools", "invalid-arguments", range)).toBe(3);
    expect(await figures("tools", "drift", range)).toBe(1);
  });
});

test.each([
  ["nowhere/panels/runs", {}, 404, "overview, failures"],
  ["overview/panels/nothing", {}, 404, "failure-rate"],
  ["overview/panels/runs", { to: FROM }, 400, "later than from"],
  ["overview/panels/runs", { from: "yesterday" }, 400, "from"],
  ["overview/panels/runs", { filters: { agnet: ["support"] } }, 400, "agnet"],
])("%s with %j is refused with the cause", async (path, request, status, cause) => {
  const reply = await collector.post(`/api/v1/dashboards/${path}`, { from: FROM, to: TO, ...request });
  expect([reply.status, await reply.text()]).toEqual([status, expect.stringContaining(cause)]);
});

describe("with failed calls that have no token counts", () => {
  const range = otherHour(27, (start) => [
    run({ start, agent: "billed", steps: [0.5, 0, undefined].map((usd) => call("alpha", { error: RATE_LIMIT, usd })) }),
  ]);

  test("the run, the views and the panels all take only the one with a cost to be billable", async () => {
    expect(await figures("models", "usage", range)).toEqual([["acme", "alpha", 1, null, null, null, 0.5, 0]]);
    for (const [view, calls] of [
      ["runs", "unmetered_calls"],
      ["runs_by_model", "unmetered_calls"],
      ["runs_with_calls", "arraySum(call_unmetered)"],
    ])
      expect(await collector.sql(`SELECT ${calls} AS calls FROM ${view} WHERE agent = 'billed'`), view).toEqual([
        { calls: 1 },
      ]);
  });
});
