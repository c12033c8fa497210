import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runsHref } from "../../collector/alerting/links.ts";
import { MAX_AGENTS } from "../../dashboards/agent-metrics.ts";
import { alerts } from "../../dashboards/alerts/alerts.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { Database } from "../../src/store/database.ts";
import { Rollups } from "../../src/store/rollups.ts";
import { scratch, useCollector } from "../support/collector.ts";
import { available } from "../support/programs.ts";
import { rounded } from "./figures.ts";
import {
  approval,
  call,
  check,
  HOUR,
  injectedCalls,
  MINUTE,
  OVERLOAD,
  QUOTA,
  RATE_LIMIT,
  run,
  tool,
} from "./traffic.ts";

const collector = useCollector({
  config: { objectives: { environments: ["prod"], agents: { "it's flaky\\": { success: 0.5 } } } },
});

/** No alert looks back as far as the moment before. */
const [INCIDENT, HEALTHY, BATCH] = [10, 20, 30].map((days) => Date.now() - days * 24 * HOUR);

/** Runs that ended at even steps from `newest` to `oldest` minutes before a moment. `describe` gets 0 for the newest. */
const before =
  (moment) =>
  (agent, count, [newest, oldest], describe = () => ({})) =>
    Array.from({ length: count }, (_, i) => {
      const own = { ms: 1000, ...describe(i) };
      const end = moment - 1000 - (newest + ((oldest - newest) * i) / count) * MINUTE;
      return run({ agent, start: end - own.ms, ...own });
    }).flat();

const crash = () => ({ error: "TypeError: order is undefined" });
const every = (n, describe) => (i) => (i % n === 0 ? describe() : {});
const only =
  (...steps) =>
  () => ({ steps });
const heavy = () => ({ weight: 4 });
const costing = (usd) => only(call("alpha", { usd }));
const overloaded = () => ({ error: OVERLOAD, steps: [call("down", { error: OVERLOAD })] });
const JUST_NOW = [0, 8];

function incidents() {
  const runs = before(INCIDENT);
  return [
    // Each of these three fills one of the fast windows only.
    runs("stranded", 24, JUST_NOW, overloaded),
    runs("stranded", 40, [11, 60], heavy),
    runs("broken", 30, [0, 59], crash),
    runs("broken", 40, [61, 350], heavy),
    runs("burning", 100, [0, 359], (i) => (i % 5 < 2 ? crash() : {})),
    runs("draining", 100, [0, 1439], every(5, crash)),
    runs("marathon", 24, JUST_NOW, () => ({ ...crash(), ms: 2 * HOUR })),
    runs(
      "sluggish",
      100,
      [0, 1439],
      every(5, () => ({ ms: 10 * MINUTE })),
    ),
    runs("retrying", 24, JUST_NOW, only(call("busy", { error: RATE_LIMIT }), call("busy"))),
    runs("broke", 3, [0, 3], () => ({ error: QUOTA, steps: [call("spent", { error: QUOTA })] })),
    runs("squeezed", 24, JUST_NOW, only(call("tight", { left: 6.25 }))),
    runs("spender", 26, [90, 1650], costing(0.1)),
    runs("spender", 20, [0, 59], costing(0.1)),
    runs("costlier", 20, [90, 1290], costing(0.1)),
    runs("costlier", 20, [0, 59], costing(0.3)),
    runs("liar", 20, [0, 300], (i) => ({ steps: [call("alpha"), check(i >= 4)] })),
    runs("gullible", 1, [3, 3], () => ({ ms: 2000, steps: injectedCalls() })),
    runs("hasty", 1, [3, 3], only(tool("refund", { attributes: { [RUNLIGHT.toolNeedsApproval]: true } }))),
    runs("nosy", 1, [3, 3], () => ({ attributes: { [RUNLIGHT.allowedTools]: ["search"] }, steps: [tool("shell")] })),
  ];
}

/** Everything that looks alarming and is not. */
function healthy() {
  const runs = before(HEALTHY);
  const gated = { attributes: { [RUNLIGHT.toolNeedsApproval]: true } };
  return [
    runs("steady", 100, [0, 60], (i) => ({
      ...(i % 25 === 0 && crash()),
      steps: [
        ...(i % 20 === 1 ? [call("alpha", { error: RATE_LIMIT })] : []),
        call("alpha", { usd: 0.1, left: 15 }),
        check(i !== 7),
      ],
    })),
    runs("steady", 50, [1440, 1490], costing(0.1)),
    runs("rare", 6, JUST_NOW, overloaded),
    runs("unlucky", 20, JUST_NOW, every(5, crash)),
    runs("it's flaky\\", 40, JUST_NOW, (i) => (i % 5 < 2 ? crash() : {})),
    runs("patient", 24, JUST_NOW, () => ({
      ms: 20 * MINUTE,
      steps: [approval("refund", "approved", 19 * MINUTE), tool("refund", gated)],
    })),
    runs("impatient", 24, JUST_NOW, () => ({ ending: "cancelled", ms: 10 * MINUTE })),
    runs("on trial", 24, JUST_NOW, () => ({ ...overloaded(), source: "trial" })),
    runs("staged", 24, JUST_NOW, () => ({ ...overloaded(), environment: "staging" })),
    runs("topped up", 3, [8, 12], () => ({ error: QUOTA, steps: [call("spent", { error: QUOTA })] })),
    runs("topped up", 3, [0, 3], only(call("spent"))),
    runs("cheap", 20, [90, 1650], costing(0.001)),
    runs("cheap", 20, [0, 59], costing(0.01)),
  ];
}

const RECOVERED = INCIDENT + 31 * MINUTE;
const recovery = () =>
  ["stranded", "broken", "burning", "marathon"].map((agent) => before(RECOVERED)(agent, 10, [0, 30]));

/** These rules are evaluated one at a time, at noon on the 10th of a month that the other scenes do not reach. */
const then = new Date(Date.now() - 70 * 24 * HOUR);
const NOON = Date.UTC(then.getUTCFullYear(), then.getUTCMonth(), 10, 12);
const DAY = 24 * 60;
const person = (i) => ({ attributes: { "user.id": `user-${i}` }, steps: [] });

function aroundNoon() {
  const runs = before(NOON);
  const cached = (tokens) => only(call("alpha", { tokens: [1000, 10, tokens], usd: 0 }));
  const tenant = (name, usd) => () => ({ attributes: { "tenant.id": name }, steps: [call("alpha", { usd })] });
  return [
    // All three stop at 11:30. Yesterday, the first went on, the second stopped too, and the third was far busier.
    ...["stopped", "closed"].map((agent) => runs(agent, 30, [30, 90], person)),
    runs("holiday", 20, [30, 600], person),
    runs("stopped", 30, [DAY + 30, DAY + 90], person),
    runs("closed", 30, [DAY + 30, DAY + 90], person),
    runs("holiday", 30, [DAY + 30, DAY + 90], person),
    ...["stopped", "holiday"].flatMap((agent) => [
      runs(agent, 25, [DAY, DAY + 29], person),
      runs(agent, 1, [DAY - 60, DAY - 60], person),
    ]),
    runs("outage", 30, [3, 60], person),
    runs("outage", 6, [0, 1.5], (i) => ({ ...person(i), ...crash() })),
    runs("retrier", 12, [3, 60], person),
    runs("retrier", 20, [0, 1.5], () => ({ ...person(0), ...crash() })),
    runs("strict", 94, [1, 50]),
    runs("strict", 6, [0, 1], crash),
    // Five days earlier, bursts of ten runs come every 7 minutes, and then stop.
    ...Array.from({ length: 10 }, (_, i) => runs("bursty", 10, [5 * DAY + 7 * i, 5 * DAY + 7 * i], only())),
    runs("uncached", 20, [90, 600], cached(800)),
    runs("uncached", 20, [0, 59], cached(100)),
    runs("unreported", 20, [90, 600], cached(800)),
    runs("unreported", 20, [0, 59], cached(undefined)),
    runs("billing", 2, [60, 120], tenant("o'neil", 6)),
    runs("billing", 1, [60, 60], tenant("acme", 6)),
    runs("billing", 1, [18 * 60, 18 * 60], tenant("acme", 6)),
    runs("billing", 1, [20 * DAY, 20 * DAY], tenant("acme", 500)),
  ];
}

/** All traffic stops. The last run of `early` is two minutes before the last of all. */
const BLACKOUT = NOON + 3 * DAY * MINUTE;
function blackout() {
  const runs = before(BLACKOUT);
  return [
    ...[0, DAY].map((day) => runs("early", 30, [day + 16, day + 76], person)),
    runs("early", 25, [DAY + 1, DAY + 15], person),
    runs("early", 1, [DAY - 60, DAY - 60], person),
    runs("last", 1, [14, 14], person),
  ];
}

beforeAll(async () => {
  await collector.send([...aroundNoon(), ...blackout()].flat());
  await collector.send([...incidents(), ...recovery(), ...healthy(), before(BATCH)("nightly", 100, [0, 10])].flat());
  await collector.flush();
});

/** By alert, the value for each agent or model that it fires for. */
async function firing(at) {
  const { alerts } = await collector.get(`/api/v1/alerts${at ? `?at=${at}` : ""}`);
  expect(alerts.flatMap(({ error }) => error ?? []).filter((error) => !/suppressed/.test(error))).toEqual([]);
  const valuesOf = (rows) =>
    Object.fromEntries(rows.map((row) => [row.agent ?? row.requested_model ?? "all", row.value]));
  const fired = alerts.filter(({ state }) => state === "firing").filter(({ id }) => id !== "new-problem");
  return rounded(Object.fromEntries(fired.map(({ id, rows }) => [id, valuesOf(rows)])));
}

test.concurrent("each alert fires for its own incident, with the size of it", async () => {
  const burn = (share) => share / 0.05;
  expect(await firing(INCIDENT)).toEqual(
    rounded({
      "success-burn-fast": { stranded: burn(1), broken: burn(1), burning: burn(0.4), marathon: burn(1) },
      "success-burn-slow": {
        stranded: burn(24 / 184),
        broken: burn(30 / 190),
        burning: burn(0.4),
        draining: burn(0.2),
        marathon: burn(1),
      },
      "latency-burn-fast": { marathon: burn(1) },
      "latency-burn-slow": { marathon: burn(1), sluggish: burn(0.2) },
      "capacity-errors": { down: 1 },
      "capacity-absorbed": { busy: 0.5 },
      "quota-exhausted": { spent: 3 },
      "low-headroom": { tight: 0.0625 },
      "cost-spike": { spender: 20 },
      "cost-per-run": { costlier: 3 },
      "false-successes": { liar: 0.2 },
      "prompt-injection": { gullible: 1 },
      "unapproved-action": { hasty: 1 },
      "forbidden-tool": { nosy: 1 },
    }),
  );
});

test.concurrent("nothing fires in healthy traffic, or for what only looks alarming", async () => {
  expect(await firing(HEALTHY)).toEqual({});
});

test.concurrent("the pages end soon after the incident does", async () => {
  const fired = Object.keys(await firing(RECOVERED));
  expect(fired).toContain("success-burn-slow");
  expect(fired.filter((id) => /fast|capacity|quota/.test(id))).toEqual([]);
});

test.concurrent("steady traffic that stops is silence, and the end of a batch or of a few bursts is not", async () => {
  expect(await rowsOf("telemetry-silent", {}, HEALTHY + 14 * MINUTE)).toEqual([]);
  expect(await firing(HEALTHY + 16 * MINUTE)).toEqual({ "telemetry-silent": { all: 16 * MINUTE } });
  expect(await rowsOf("telemetry-silent", {}, BATCH + 16 * MINUTE)).toEqual([]);
  expect(await rowsOf("telemetry-silent", {}, NOON - (5 * DAY - 16) * MINUTE)).toEqual([]);
});

async function rowsOf(id, objectives = {}, at = NOON) {
  const rule = alerts(objectivesSchema.parse(objectives)).find((each) => each.id === id);
  const { sql, params } = bind(rule.sql, { from: at, to: at });
  return rounded(await collector.sql(sql, params));
}

test.concurrent("an agent is silent only if it was busy at this time on other days, at today's level", async () => {
  expect(await rowsOf("agent-silent")).toEqual([{ environment: "prod", agent: "stopped", value: 30 * MINUTE + 1000 }]);
  expect(await rowsOf("agent-silent", {}, NOON - 10 * MINUTE)).toEqual([]);
});

test.concurrent("an agent that stopped just before all others is not silent sooner than they are", async () => {
  expect(await rowsOf("agent-silent", {}, BLACKOUT)).toEqual([]);
  expect(await rowsOf("agent-silent", {}, BLACKOUT + MINUTE)).toMatchObject([{ agent: "early" }]);
});

test.concurrent("90 seconds in which every user fails are an outage, and one user's retries are not", async () => {
  expect((await rowsOf("success-burn-fast")).map(({ agent }) => agent)).toEqual(["outage"]);
});

test.concurrent("without callers, a few failures page only if the objective is very strict", async () => {
  const agentsAt = async (success) =>
    (await rowsOf("success-burn-fast", { agents: { strict: { success } } })).map(({ agent }) => agent).sort();
  expect([await agentsAt(0.997), await agentsAt(0.999)]).toEqual([["outage"], ["outage", "strict"]]);
});

test.concurrent("cache hits that collapse are told from cache use that is no longer reported", async () => {
  expect(await rowsOf("cache-collapse")).toEqual([{ environment: "prod", agent: "uncached", value: 0.1 }]);
});

test.concurrent("a budget is either spent or on course to be, for each value of an attribute or for an agent", async () => {
  const budgets = [
    { each: "tenant.id", daily_usd: 10 },
    { agent: "billing", monthly_usd: 48 },
    { each: "agent", monthly_usd: 48 },
    { monthly_usd: 1000 },
  ];
  expect(await rowsOf("budget-exceeded", { budgets })).toEqual([
    { budget: "daily 10 USD", agent: "", attribute: "tenant.id=o'neil", value: 1.2 },
  ]);
  const daysLeft = (Date.UTC(then.getUTCFullYear(), then.getUTCMonth() + 1) - NOON) / (24 * HOUR);
  expect(await rowsOf("budget-forecast", { budgets })).toEqual(
    rounded([
      { budget: "monthly 48 USD", agent: "billing", attribute: "", value: (24 + (24 / 7) * daysLeft) / 48 },
      { budget: "daily 10 USD", agent: "", attribute: "tenant.id=acme", value: 1.2 },
    ]),
  );
  const rule = alerts(objectivesSchema.parse({})).find(({ id }) => id === "budget-exceeded");
  const alert = {
    labels: { attribute: "tenant.id=acme" },
    row: { agent: "", attribute: "tenant.id=acme" },
    startsAt: NOON,
  };
  expect(runsHref(rule, alert)).toMatch(/&source=live&where=tenant.id%3Dacme$/);
  // In Tokyo, yesterday's 18:00 UTC belongs to today.
  const inTokyo = await rowsOf("budget-exceeded", { budgets, time_zone: "Asia/Tokyo" });
  expect(inTokyo.map(({ attribute }) => attribute).sort()).toEqual(["tenant.id=acme", "tenant.id=o'neil"]);
});

const checked = (body) =>
  collector.post("/api/v1/alerts/check", {
    from: new Date(NOON - 4 * HOUR).toISOString(),
    to: new Date(NOON).toISOString(),
    step: "30m",
    ...body,
  });

test.concurrent("a replay moves a rule's clock, hides later runs, and counts each time that it would have fired", async () => {
  // The three runs of `billing` ended 90, 60 and 60 minutes before noon, less a second.
  const sql = `SELECT agent, count() AS value FROM runs -- now(1, 2)
    WHERE agent = 'billing' AND ended_at > NOW() - INTERVAL 45 MINUTE AND today() = toDate(now64(3)) GROUP BY agent;`;
  const at = (minutes) => new Date(NOON - minutes * MINUTE).toISOString();
  expect(await (await checked({ rule: { name: "own", sql } })).json()).toMatchObject({
    steps: 9,
    times_fired: 1,
    firing_ms: 90 * MINUTE,
    alerts: [{ labels: { agent: "billing", alertname: "own" }, value: 1, started_at: at(90), ended_at: at(0) }],
    warnings: [],
  });
  expect(await (await checked({ name: "cache-collapse", step: "2h" })).json()).toMatchObject({
    alerts: [{ labels: { agent: "uncached" }, started_at: at(0), ended_at: null }],
  });
  const whole = await checked({ rule: { name: "own", sql: "SELECT 1 AS value FROM problems LIMIT 0" }, step: "1d" });
  expect((await whole.json()).warnings).toEqual([expect.stringContaining("problems is read as it is now")]);
});

test.concurrent("runlight alerts check takes a rule from a file whose secrets are not set", async () => {
  const file = join(scratch(), "runlight.yaml");
  const sql = "SELECT DISTINCT agent FROM runs WHERE agent = 'billing' AND ended_at > now() - INTERVAL 1 HOUR";
  const receivers = { chat: { type: "slack", url: `\${UNSET}` } };
  writeFileSync(file, JSON.stringify({ alerting: { receivers, rules: [{ name: "own", sql }] } }));
  const [from, to] = [NOON - 3 * HOUR, NOON].map((time) => new Date(time).toISOString());
  const flags = ["--config", file, "--from", from, "--to", to, "--step", "1h", "--zone", "UTC"];
  const { code, stdout } = await collector.cli("alerts", "check", "own", ...flags);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/fired 1 time\..*11:00:00 +\S+ 12:00:00 .*agent=billing/s)]);
});

test.concurrent.for([
  [{ name: "nope" }, "success-burn-fast"],
  [{ name: "cost-spike", step: "1s" }, "more than 10080 evaluations"],
  [{ rule: { name: "own", sql: "SELECT nope FROM runs" } }, "nope"],
  [{ rule: { name: "own", sql: "SELECT throwIf(count() >= 0) AS value FROM runs" } }, "keeps failing"],
  [{ rule: { name: "own", sql: "SELECT now() - now('UTC') AS value" } }, "same number of arguments"],
])("a replay of %j is refused with the cause", async ([body, cause], { expect }) => {
  const reply = await checked(body);
  expect([reply.status < 500, (await reply.json()).message]).toEqual([true, expect.stringContaining(cause)]);
});

test("checks that come long after their runs are not lag", async () => {
  const checkedLate = before(Date.now())("batch", 25, [20, 30], () => ({ environment: "jobs", steps: [check(true)] }));
  await collector.send(checkedLate);
  await collector.flush();
  expect(await rowsOf("telemetry-lagging", {}, Date.now())).toEqual([]);
});

test("a lagging pipeline raises only its own alert, until it catches up", async () => {
  const runs = before(Date.now());
  await collector.send([runs("late", 100, [20, 80]), runs("late", 100, [16, 20], overloaded)].flat());
  await collector.flush();
  const lagging = await firing();
  expect(Object.keys(lagging)).toEqual(["telemetry-lagging"]);
  expect(lagging["telemetry-lagging"].all / MINUTE).toBeCloseTo(16.4, 0);
  const { alerts } = await collector.get("/api/v1/alerts");
  expect(alerts.find(({ id }) => id === "telemetry-lagging").severity).toBe("page");
  expect(alerts.find(({ id }) => id === "success-burn-fast").state).toBe("unknown");

  await collector.send(runs("late", 1, [0, 0], overloaded));
  await collector.flush();
  expect(Object.keys(await firing(Date.now()))).toEqual(["success-burn-fast", "success-burn-slow"]);
});

test("a problem alerts while it is new, and again when it comes back after it was resolved", async () => {
  const fail = async (start) => {
    await collector.send(run({ agent: "refunds", start, ms: 1, steps: [], error: "RangeError: amount is negative" }));
    await collector.flush();
  };
  const problems = async (id) => (await rowsOf(id, {}, Date.now() + 1000)).filter(({ agent }) => agent === "refunds");
  await fail(Date.now() - MINUTE);
  const found = await problems("new-problem");
  expect(found).toMatchObject([{ value: 1 }]);
  // The overload of the agent `late` was first seen weeks ago.
  expect((await rowsOf("new-problem", {}, Date.now())).map(({ agent }) => agent)).toEqual(["refunds"]);

  const patch = { method: "PATCH", headers: { "content-type": "application/json" }, body: '{"status": "resolved"}' };
  expect((await collector.request(`/api/v1/problems/${found[0].problem_id}`, patch)).status).toBe(200);
  expect([await problems("new-problem"), await problems("regressed-problem")]).toEqual([[], []]);
  await fail(Date.now() + 5);
  expect(await problems("regressed-problem")).toEqual(found);
});

const scrape = async () => (await collector.request("/metrics/agents")).text();

test("/metrics/agents counts a run once, leaves unknown values out, and sums the agents past its limit", async () => {
  const runs = before(Date.now());
  const agent = 'say "hi"';
  const spans = [
    runs(agent, 2, [0, 1], () => ({ weight: 2, steps: [call("alpha", { tokens: [100, 10], usd: 0.25 })] })),
    runs(agent, 1, [30, 30], overloaded),
    Array.from({ length: MAX_AGENTS + 20 }, (_, i) => runs(`rare-${i}`, 1, [0, 0], only())).flat(),
  ].flat();
  await collector.send(spans);
  await collector.flush();
  await collector.send(spans.slice(0, 6));
  await collector.flush();

  const lines = (await scrape()).split("\n");
  const own = 'environment="prod",agent="say \\"hi\\""';
  expect(lines).toEqual(
    expect.arrayContaining([
      `runlight_agent_runs{${own},window="5m"} 4`,
      `runlight_agent_runs{${own},window="1h"} 5`,
      `runlight_agent_failed_runs{${own},window="5m"} 0`,
      `runlight_agent_failed_runs{${own},window="1h"} 1`,
      `runlight_agent_run_duration_seconds{${own},window="5m",percentile="95"} 1`,
      `runlight_agent_cost_usd{${own},window="5m"} 1`,
      `runlight_agent_model_input_tokens{${own},provider="acme",model="alpha",window="5m"} 400`,
      `runlight_agent_model_capacity_errors{${own},provider="down",model="down",window="1h",error_class="overloaded"} 1`,
    ]),
  );
  expect(lines.filter((line) => /^\w+_tokens\{.*model="down"/.test(line))).toEqual([]);

  const hourly = lines.filter((line) => /^runlight_agent_runs\{.*window="1h"/.test(line));
  const [{ stored }] = await collector.sql(
    "SELECT sum(sample_weight) AS stored FROM runs WHERE ended_at > now() - 3600 AND environment = 'prod' AND agent != 'late'",
  );
  const others = hourly.filter((line) => !line.includes('"late"'));
  expect(hourly).toHaveLength(MAX_AGENTS + 1);
  expect(others.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0)).toBe(stored);
});

test.runIf(available("promtool", ["--version"]))("promtool accepts /metrics/agents", async () => {
  const { status, stdout, stderr } = spawnSync("promtool", ["check", "metrics"], { input: await scrape() });
  expect([status, `${stdout}${stderr}`]).toEqual([0, ""]);
});

/** The 20th of an earlier month, when no other run is stored, at a time that divides an hour and a minute. */
const EARLIER = Date.UTC(then.getUTCFullYear(), then.getUTCMonth() - 4, 20, 12, 20, 30);

test("spending that spikes over the day is no spike if an hour of the week was as expensive", async () => {
  const spent = (agent, usd, minutes) => before(EARLIER)(agent, 10, [minutes, minutes + 10], costing(usd));
  await collector.send([
    ...["weekly", "sudden"].flatMap((agent) => [...spent(agent, 1, 0), ...spent(agent, 0.25, 2 * DAY)]),
    ...spent("weekly", 1, 6 * DAY),
    ...spent("sudden", 0.125, 6 * DAY),
  ]);
  await collector.flush();
  expect(await rowsOf("cost-spike", {}, EARLIER)).toEqual([{ environment: "prod", agent: "sudden", value: 4 }]);
});

test("budgets are the same from the rollup, also when one is spent exactly", async () => {
  const minutes = [
    0,
    0.25,
    19,
    12 * 60 + 20,
    12 * 60 + 21,
    DAY - 0.25,
    DAY + 0.25,
    7 * DAY - 0.25,
    7 * DAY + 0.25,
    19.6 * DAY,
  ];
  await collector.send([
    ...minutes.flatMap((ago) => before(EARLIER)("edges", 1, [ago, ago], costing(1))),
    // The mean of these, times 49, is less than 1.
    ...before(EARLIER)("exact", 49, [200, 200.1], (i) => costing(i === 0 ? 0.25 : 0.015625)()),
  ]);
  await collector.flush();
  const budgets = [
    { agent: "edges", daily_usd: 4, monthly_usd: 9 },
    { agent: "edges", daily_usd: 5.5, monthly_usd: 20 },
    { agent: "exact", daily_usd: 1 },
  ];
  const sorted = (rows) => rows.map(({ budget, agent, value }) => [budget, agent, value].join()).sort();
  const results = () =>
    Promise.all(
      ["UTC", "Asia/Kolkata"].flatMap((time_zone) =>
        ["budget-exceeded", "budget-forecast"].map((id) => rowsOf(id, { budgets, time_zone }, EARLIER).then(sorted)),
      ),
    );
  const fromRuns = await results();
  expect(fromRuns[0]).toEqual(["daily 1 USD,exact,1", "daily 4 USD,edges,1", "monthly 9 USD,edges,1"]);
  expect(fromRuns[1]).toContain(`daily 5.5 USD,edges,${rounded(6 / 5.5)}`);

  const database = new Database(collector.address);
  const rollups = new Rollups(database);
  await rollups.markChanged(0);
  while (await rollups.computeStep());
  await database.close();
  expect(await results()).toEqual(fromRuns);
});
