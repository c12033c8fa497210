/** The evaluator, the lease and the watch for blindness, with no clock and no database. */
import { describe, expect, it } from "vitest";
import { AlertSet } from "../../../collector/alerting/alert-set.ts";
import { BlindWatch } from "../../../collector/alerting/blind-watch.ts";
import { Evaluator } from "../../../collector/alerting/evaluator.ts";
import { Lease } from "../../../collector/alerting/lease.ts";
import { canPage, currentAlerts } from "../../../collector/alerting/status.ts";
import { UnavailableError } from "../../../src/store/clickhouse-errors.ts";
import { QueryError } from "../../../src/store/sql-guard.ts";
import { configured, MINUTE, NOW } from "./builders.ts";

const { settings, rules: all } = configured({ rules: [{ name: "mine", severity: "page", sql: "-" }] });

/** Each rule's SQL is its id, and `answers` has what that returns: a number of rows, an error, or a promise. */
function setUp(...more) {
  const ids = ["success-burn-fast", "telemetry-lagging", "cost-spike", "rule-failing", "runlight-blind"];
  const rules = all
    .filter(({ id }) => [...ids, ...more].includes(id))
    .map((rule) => ({ ...rule, sql: rule.id, everyMinutes: undefined }));
  const [alerts, results, answers] = [new AlertSet(settings), new Map(), {}];
  async function sql(id) {
    const answer = await (answers[id] ?? answers.others ?? 0);
    if (answer instanceof Error) throw answer;
    return {
      columns: [{ name: "agent", type: "String" }],
      rows: Array.from({ length: answer }, (_, i) => ({ agent: `a${i}`, value: 1 })),
    };
  }
  const evaluator = new Evaluator({ rules, sql, alerts, results, onOutcome() {}, onApplied() {} });
  let now = NOW;
  function shown(at = now) {
    const snapshot = { results: Object.fromEntries(results), alerts: alerts.save() };
    const view = { rules, settings, snapshot, blind: new AlertSet(settings).save(), silences: { matching: () => [] } };
    const listed = currentAlerts(view, at).alerts.filter(({ status }) => status !== "ok");
    return Object.fromEntries(listed.map(({ id, status, instances }) => [id, `${status} ${instances.length}`]));
  }
  async function evaluate(times = 1) {
    for (let i = 0; i < times; i++) {
      now += MINUTE;
      await evaluator.evaluate(now);
    }
    return shown();
  }
  return { answers, alerts, evaluator, evaluate, shown, beats: () => canPage(rules, results, MINUTE, now) };
}

describe("a rule", () => {
  it("that is suppressed is unknown, and keeps its alerts, while the lag pages", async () => {
    const { answers, evaluate } = setUp();
    answers["success-burn-fast"] = 1;
    await evaluate();
    Object.assign(answers, { "success-burn-fast": 0, "telemetry-lagging": 1 });
    expect(await evaluate(10)).toEqual({
      "success-burn-fast": "unknown 1",
      "cost-spike": "unknown 0",
      "telemetry-lagging": "firing 1",
    });
  });

  it("on an agent's silence waits until the alert of a total outage has ended", async () => {
    const { answers, evaluate } = setUp("agent-silent", "telemetry-silent");
    Object.assign(answers, { "agent-silent": 3, "telemetry-silent": 1 });
    await evaluate();
    answers["telemetry-silent"] = 0;
    expect(await evaluate(4)).toEqual({ "agent-silent": "unknown 0", "telemetry-silent": "firing 1" });
    answers["agent-silent"] = 1;
    expect(await evaluate(2)).toEqual({ "agent-silent": "firing 1" });
  });

  it.each([
    ["has an error", new QueryError("no")],
    ["returns too many rows", 1001],
    ["alone meets a fault of the server", new UnavailableError("no")],
  ])("that %s is unknown, keeps its alerts, and raises a ticket the second time", async (_, answer) => {
    const { answers, alerts, evaluate } = setUp();
    answers["success-burn-fast"] = 1;
    await evaluate();
    answers["success-burn-fast"] = answer;
    expect(await evaluate()).toEqual({ "success-burn-fast": "unknown 1" });
    expect(await evaluate(10)).toEqual({ "success-burn-fast": "unknown 1", "rule-failing": "firing 1" });
    expect(alerts.episodes[1].labels).toEqual({
      alertname: "rule-failing",
      rule: "success-burn-fast",
      severity: "ticket",
    });
    answers["success-burn-fast"] = 0;
    expect(await evaluate(5)).toEqual({});
    expect(alerts.events.map(({ state }) => state)).toEqual(["firing", "firing", "resolved", "resolved"]);
  });

  it.each([
    ["ClickHouse is down", { others: new UnavailableError("down") }],
    ["every rule fails", { others: new QueryError("no grant"), "SELECT 1": 1 }],
  ])("is not blamed when %s, which counts as blindness", async (_, given) => {
    const { answers, evaluator, evaluate } = setUp();
    Object.assign(answers, given);
    expect(Object.values(await evaluate(5))).toEqual(["unknown 0", "unknown 0", "unknown 0"]);
    expect(evaluator.failingSince).toBe(NOW + MINUTE);
  });

  it("of tickets that hangs delays no page, and is unknown once its result is old", async () => {
    const { answers, evaluator, evaluate, shown } = setUp();
    await evaluate();
    answers["cost-spike"] = new Promise(() => {});
    for (const minutes of [61, 62]) {
      answers["success-burn-fast"] = minutes - 60;
      void evaluator.evaluate(NOW + minutes * MINUTE);
      await new Promise(setImmediate);
    }
    expect(shown(NOW + 62 * MINUTE)).toEqual({ "success-burn-fast": "firing 2", "cost-spike": "unknown 0" });
  });

  it("of the user's that hangs delays no built-in page, in this evaluation or the next", async () => {
    const { answers, alerts, evaluator } = setUp("mine");
    answers.mine = new Promise(() => {});
    for (const count of [1, 2]) {
      answers["success-burn-fast"] = count;
      void evaluator.evaluate(NOW + count * MINUTE);
      await new Promise(setImmediate);
      expect(alerts.episodes).toHaveLength(count);
    }
  });

  it("of pages that keeps failing stops the heartbeat, if it is built in", async () => {
    const { answers, evaluate, beats } = setUp("mine");
    const beatsAfter = (times) => evaluate(times).then(beats);
    answers.mine = new QueryError("no");
    expect(await beatsAfter(3)).toBe(true);
    answers["success-burn-fast"] = new QueryError("no");
    expect([await beatsAfter(1), await beatsAfter(1)]).toEqual([true, false]);
    answers["success-burn-fast"] = 0;
    expect(await beatsAfter(1)).toBe(true);
  });

  it("that has left the config has its alerts resolved", async () => {
    const { answers, alerts, evaluate } = setUp();
    answers["cost-spike"] = 1;
    await evaluate();
    alerts.prune([], [], NOW + 2 * MINUTE);
    expect(alerts.events.map(({ state }) => state)).toEqual(["firing", "resolved"]);
  });
});

describe("the lease", () => {
  const stored = (entry, write = (value) => value) => ({
    get: async () => entry,
    async set(_, value) {
      entry = { value: write(value), ageMs: 0 };
    },
  });
  const lease = () => new Lease("me", MINUTE);

  it("is taken when it is free, unless a later write wins", async () => {
    expect([await lease().hold(stored()), await lease().hold(stored(undefined, () => "other"))]).toEqual([true, false]);
  });

  it("is taken from another collector only after it was seen expired twice", async () => {
    const mine = lease();
    const held = [];
    for (const ageMs of [59_000, 61_000, 1000, 61_000, 76_000])
      held.push(await mine.hold(stored({ value: "other", ageMs })));
    expect(held).toEqual([false, false, false, false, true]);
  });

  it("stays with its holder while ClickHouse refuses writes", async () => {
    const refuse = () => {
      throw new Error("NOT_ENOUGH_SPACE");
    };
    expect(await lease().hold(stored({ value: "me", ageMs: 600_000 }, refuse))).toBe(true);
  });
});

describe("runlight-blind", () => {
  const states = ({ alerts }) => alerts.events.map(({ at, state }) => `${state} at ${(at - NOW) / MINUTE}`);
  function watch(role, silentFor, saved) {
    const blind = new BlindWatch(all, settings, saved);
    for (let minute = 0; minute <= 20; minute++) {
      const now = NOW + minute * MINUTE;
      blind.check({ role, silentSince: minute <= silentFor ? NOW : now }, now);
    }
    return blind;
  }

  it.each([
    ["evaluator", 2, []],
    ["evaluator", 5, ["firing at 3", "resolved at 7"]],
    ["follower", 5, []],
    ["follower", 10, ["firing at 6", "resolved at 12"]],
    ["unknown", 20, ["firing at 3"]],
  ])("on the %s, with no answer for %i minutes, is %j", (role, minutes, expected) => {
    expect(states(watch(role, minutes))).toEqual(expected);
  });

  it("neither ends nor starts again when the collector restarts during the outage", () => {
    expect(states(watch("unknown", 20, watch("evaluator", 20).alerts.save()))).toEqual(["firing at 3"]);
  });
});
