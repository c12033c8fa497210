import fc from "fast-check";
import { expect, test } from "vitest";
import { Baseline } from "../../src/detectors/baseline.ts";
import { call, check, evaluated, labels, reply, run, times } from "./builders.ts";

const MINUTE = 60_000;
const ORDER = { id: 1, total: 9, lines: [{ sku: "a", count: 1 }] };
const RENAMED = { id: 1, sum: 9, lines: [{ sku: "a", count: 1 }] };
const steps = (result, fields) => [call("get_order", {}, result, fields), reply("Here you are.")];
const at = (minute, result) => run(steps(result), { startedAt: minute * MINUTE });
const steady = times(25, (minute) => at(minute, ORDER));

function missingFields(result, history, minute = 30) {
  const baseline = new Baseline();
  for (const past of history) baseline.learn(past);
  return evaluated(steps(result), { baseline, startedAt: minute * MINUTE }).findings.flatMap(
    ({ evidence }) => evidence.fields,
  );
}

test("a result that breaks its declared schema has drifted", () => {
  const tools = [{ name: "get_order", returns: { type: "object", required: ["total"] } }];
  expect(labels(steps(RENAMED), { tools })).toEqual(["tool_schema_drift"]);
  expect(labels(steps(ORDER), { tools })).toEqual([]);
  expect(labels(steps("a1", { invalidResult: ["total"] }), { content: "fingerprints" })).toEqual(["tool_schema_drift"]);
});

test("a field that was always there is reported as missing, also inside a list", () => {
  expect(missingFields(RENAMED, steady)).toEqual(["total"]);
  expect(missingFields({ ...ORDER, lines: [{ sku: "a" }] }, steady)).toEqual(["lines.count"]);
});

test("a new field, an empty list or a status message is no drift", () => {
  for (const result of [{ ...ORDER, note: "x" }, { ...ORDER, lines: [] }, [], { message: "no such order" }]) {
    expect(missingFields(result, steady)).toEqual([]);
  }
});

test("a short history, or one in which the field comes and goes, proves nothing", () => {
  expect(missingFields(RENAMED, steady.slice(0, 19))).toEqual([]);
  expect(missingFields(RENAMED, [...steady, at(3.5, RENAMED)])).toEqual([]);
  expect(missingFields(RENAMED, [...steady, at(26, RENAMED), at(60, ORDER)], 70)).toEqual([]);
});

test("the drift is reported for a day, and then it is the norm", () => {
  const history = [...steady, ...times(50, (index) => at(26 + index, RENAMED))];
  expect(missingFields(RENAMED, history, 600)).toEqual(["total"]);
  expect(missingFields(RENAMED, history, 26 + 24 * 60)).toEqual([]);
});

test("the order and repetition of the history do not matter", () => {
  const history = [...steady, ...times(10, (index) => at(26 + index, RENAMED))];
  const twice = [...history, ...history];
  const shuffled = fc.shuffledSubarray(twice, { minLength: twice.length });
  fc.assert(
    fc.property(shuffled, (order) => void expect(missingFields(RENAMED, order)).toEqual(["total"])),
    { seed: 1, numRuns: 20 },
  );
});

test("a burst of runs, such as the trials of one task, establishes no field", () => {
  expect(
    missingFields(
      RENAMED,
      times(25, (index) => at(25 + index / 5, ORDER)),
    ),
  ).toEqual([]);
});

test("a new shape is the first cause of a failed live run, and not of a trial", () => {
  const baseline = new Baseline();
  const causes = ["live", "trial"].map((source) => {
    for (const past of steady) baseline.learn({ ...past, source });
    const failed = [steps(RENAMED), check("booked", false)];
    return evaluated(failed, { baseline, source, startedAt: 30 * MINUTE }).firstCause.label;
  });
  expect(causes).toEqual(["tool_schema_drift", "false_success"]);
});
