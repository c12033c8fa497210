import { describe, expect, it } from "vitest";
import { chartOf, stacked } from "../../console/dashboard/series.ts";
import { format, levelOf } from "../../console/format.ts";
import { buildStepTree, expandedRows } from "../../console/run/step-tree.ts";
import { costOf, tokensOf } from "../../console/run/totals.ts";
import { csvOf } from "../../src/output/csv.ts";

describe("a figure", () => {
  it.each([
    [null, "usd", "–"],
    [0, "usd", "$0"],
    [0.000012, "usd", "$0.000012"],
    [12.5, "usd", "$12.50"],
    [0.9999, "ratio", "99.99%"],
    [1, "ratio", "100%"],
    [-0.273, "ratio", "-27.3%"],
    [1 - 0.02 / (1 - 0.98), "ratio", "0%"],
    [999.7, "ms", "1 s"],
    [119_900, "ms", "2 min"],
    [5_430_000, "ms", "1 h 31 min"],
    [99_999, "count", "99,999"],
    [2_150_000, "count", "2.15M"],
    ["", "text", "(none)"],
  ])("of %s in %s reads %s", (value, unit, text) => expect(format(value, unit)).toBe(text));

  it("takes the colour of the worst level that it has reached, and none when unknown", () => {
    const budget = { worse: "below", warning: 0.25, critical: 0 };
    expect([0.5, 0.25, 0, null].map((value) => levelOf(value, budget))).toEqual(["", "warning", "critical", ""]);
  });

  it("is a lower bound when it leaves calls out", () => {
    expect(costOf({ cost_usd: 0.5, unpriced_calls: 1 })).toBe("≥ $0.50");
    expect(tokensOf({ input_tokens: 10, output_tokens: null, unmetered_calls: 0 })).toBe("≥ 10");
  });
});

describe("a chart", () => {
  const row = (minute, series, value) => ({ time: new Date(minute * 60_000).toISOString(), series, value });
  const rows = [row(0, "b", 1), row(0, "a", 2), row(2, "b", 4), row(3, "b", null)];
  const columns = Object.keys(rows[0]).map((name) => ({ name }));
  const { series } = chartOf({ columns, rows, interval_ms: 60_000, from: 30_000, to: 200_000 });

  it("leaves a gap where a bucket is missing or unknown", () => {
    expect(series.map(({ name, values }) => [name, ...values])).toEqual([
      ["a", 2, null, null, null],
      ["b", 1, null, 4, null],
    ]);
  });

  it("stacks bars of different colours", () => {
    expect(stacked(series).at(-1)).toEqual([3, null, 4, null]);
    expect(series[0].colour).not.toBe(series[1].colour);
  });
});

describe("a run's step tree", () => {
  const step = (step_id, parent_step_id, more) => ({ step_id, parent_step_id, offset_ms: 0, duration_ms: 9, ...more });
  const treeOf = (steps, open) => buildStepTree({ steps, findings: [], dismissed_findings: [] }, open).nodes;
  const drawn = (nodes) => nodes.map(({ step, depth }) => " ".repeat(depth) + step.step_id);

  it("puts steps under their parents, also when they ran side by side, and collapses them", () => {
    const nodes = treeOf([step("a", ""), step("b", ""), step("b1", "b"), step("a1", "a"), step("lost", "gone")]);
    expect(drawn(nodes)).toEqual(["a", " a1", "b", " b1", "lost"]);
    expect(drawn(expandedRows(nodes, new Set(["a"])))).toEqual(["a", "b", " b1", "lost"]);
  });

  it("loses no step to a cycle of parents", () => {
    expect(drawn(treeOf([step("a", "b"), step("b", "a")]))).toEqual(["a", " b"]);
  });

  it("leaves out a route that did nothing, unless a link names it", () => {
    const steps = [step("route", "", { outcome: "first_choice" }), step("call", "route")];
    expect(drawn(treeOf(steps))).toEqual(["call"]);
    expect(drawn(treeOf(steps, "route"))).toEqual(["route", " call"]);
  });

  it("does not take a call beside a failed one for its retry", () => {
    const calls = [step("a", "", { kind: "model", outcome: "error" }), step("b", "", { kind: "model", offset_ms: 2 })];
    expect(treeOf(calls).map(({ recovery }) => recovery)).toEqual(["", ""]);
  });
});

describe("a CSV export", () => {
  const cell = (value) => csvOf(["a"], [[value]]).slice(6, -2);

  it.each(["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t1", "\r=1", "＝1"])("escapes %j", (text) =>
    expect(cell(text)).toBe(`"'${text}"`),
  );

  it("escapes a column's name too", () => {
    expect(csvOf(["=1"], [])).toBe(`\ufeff"'=1"\r\n`);
  });

  it("keeps numbers, quotes, line ends and arrays, and tells NULL from an empty string", () => {
    expect([-1.5, 'a,"b"\nc', ["x"], null, ""].map(cell)).toEqual(["-1.5", '"a,""b""\nc"', '"[""x""]"', "", '""']);
  });
});
