import { expect, it } from "vitest";
import { fingerprintOf, matches, samplesOf } from "../../../collector/alerting/labels.ts";
import { advance } from "../../../collector/alerting/state-machine.ts";

const MINUTE = 60_000;
const sample = (agent, value = 1) => ({ labels: { agent }, row: { agent, value } });

/** Each character is a minute: `x` has the row, `.` has none and `?` is unknown. Returns the states in the same way. */
function states(results, { wait = 0, keep = 0 } = {}) {
  let alerts = [];
  const timing = { forMs: wait * MINUTE, keepFiringMs: keep * MINUTE };
  const letters = [...results].map((result, minute) => {
    const samples = { x: [sample("support")], ".": [], "?": "unknown" }[result];
    const next = advance(alerts, samples, timing, minute * MINUTE - (minute % 2) * 20);
    alerts = next.alerts;
    return next.started.length > 0 ? "S" : next.ended.length > 0 ? "E" : (alerts[0]?.state[0] ?? ".");
  });
  return letters.join("");
}

it.each([
  ["fires at once and ends at once", ".xx.x", {}, ".SfES"],
  ["waits out its `for`, which a break starts again", "xx.xxx.", { wait: 2 }, "pp.ppSE"],
  ["takes no extra interval when an evaluation is a little early", "xx", { wait: 1 }, "pS"],
  ["does not flap", "x.x..x...", { keep: 3 }, "SfffffffE"],
  ["neither starts nor ends while its rule is unknown", "x??x???.", { wait: 1 }, "pppSfffE"],
  ["does not count unknown time as time without the row", "x????..", { keep: 2 }, "SfffffE"],
])("an alert %s", (_, results, timing, expected) => {
  expect(states(results, timing)).toBe(expected);
});

it("keeps an alert's start while its value changes, and takes the first of rows with the same labels", () => {
  const timing = { forMs: 0, keepFiringMs: 0 };
  const first = advance([], [sample("a", 1), sample("a", 9), sample("b")], timing, 1000);
  const second = advance(first.alerts, [sample("a", 2)], timing, 2000);
  expect(first.started.map(({ row }) => row.value)).toEqual([1, 1]);
  expect(second).toMatchObject({ alerts: [{ since: 1000, row: { value: 2 } }], ended: [{ labels: { agent: "b" } }] });
});

it("takes labels from the text columns that are not empty, and not from times, numbers or the value", () => {
  const types = {
    agent: "LowCardinality(String)",
    user: "Nullable(String)",
    last: "DateTime",
    n: "UInt8",
    value: "String",
  };
  const columns = Object.entries(types).map(([name, type]) => ({ name, type }));
  const rows = [{ agent: "a", user: "", last: "2026-03-01T00:00:00Z", n: 1, value: "high" }];
  const [{ labels }] = samplesOf({ id: "mine", severity: "page" }, { columns, rows });
  expect(labels).toEqual({ agent: "a", alertname: "mine", severity: "page" });
  expect(fingerprintOf(labels)).toBe(fingerprintOf({ severity: "page", alertname: "mine", agent: "a" }));
  expect([matches(labels, { agent: "a", user: "", constructor: "" }), matches(labels, { user: "u" })]).toEqual([
    true,
    false,
  ]);
});
