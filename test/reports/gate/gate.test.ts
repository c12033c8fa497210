import { describe, expect, test } from "vitest";
import { policySchema } from "../../../src/detectors/policy.ts";
import { evaluateRelease } from "../../../src/reports/gate/gate.ts";
import { assertKnownLabels } from "../../../src/reports/gate/known-labels.ts";
import { trials } from "../trials/build.ts";

const evaluate = (candidate, limits, baseline = undefined) =>
  evaluateRelease({ release: "new", trials: candidate }, baseline && { release: "old", trials: baseline }, limits);
const GOOD = "ppppp ppppp ppppp ppppp";

describe("a limit", () => {
  test.each([
    ["that is met exactly passes", trials("pppppppppf"), { min_pass_rate: 0.9 }, "pass"],
    ["that is missed fails", trials("ppppppppff"), { min_pass_rate: 0.9 }, "fail"],
    ["on a few trials is undecided", trials("pp pp"), { min_pass_rate: 0.5 }, "insufficient"],
    ["on a few trials is decided if that is asked for", trials("pp"), { min_pass_rate: 1, min_trials: 2 }, "pass"],
    ["on too few tasks is undecided", trials(GOOD), { min_pass_rate: 0.5, min_tasks: 5 }, "insufficient"],
    ["that unchecked trials decide is undecided", trials("pppppppp??"), { min_pass_rate: 0.9 }, "insufficient"],
    ["that holds without the unchecked passes", trials("ppppppppp?"), { min_pass_rate: 0.9 }, "pass"],
    ["that fails even with the unchecked fails", trials("pppppp??ff"), { min_pass_rate: 0.9 }, "fail"],
    ["on pass^k fails a flaky agent", trials("ppppf ppppf"), { min_pass_hat_k: { 4: 0.5 } }, "fail"],
    ["on pass^k needs k trials", trials(GOOD), { min_pass_hat_k: { 8: 0.5 } }, "insufficient"],
    ["on a label fails", trials(GOOD, { labels: ["loop"] }), { max_label_rate: { loop: 0.1 } }, "fail"],
    ["on a label needs model calls", trials(GOOD, { models: [] }), { max_label_rate: { loop: 0 } }, "insufficient"],
    ["on cost passes", trials(GOOD), { max_cost_usd: 0.01 }, "pass"],
    ["on cost is undecided by unpriced calls", trials(GOOD, { unpriced: 1 }), { max_cost_usd: 1 }, "insufficient"],
    ["on cost fails on the known part", trials(GOOD, { unpriced: 1, usd: 2 }), { max_cost_usd: 1 }, "fail"],
    ["on cost needs a cost", trials(GOOD, { usd: null }), { max_cost_usd: 1 }, "insufficient"],
    ["on latency fails", trials(GOOD), { max_p95_seconds: 0.5 }, "fail"],
    ["on latency needs durations", trials(GOOD, { ms: null }), { max_p95_seconds: 5 }, "insufficient"],
    ["respects sampling", [...trials("pp", { weight: 50 }), ...trials("ffffffff")], { min_pass_rate: 0.9 }, "pass"],
    [
      "that fails wins over one that is undecided",
      trials(GOOD),
      { max_cost_usd: 0.001, min_pass_hat_k: { 9: 1 } },
      "fail",
    ],
  ])("%s", (_, candidate, limits, status) => {
    expect(evaluate(candidate, limits).status).toBe(status);
  });

  test("or a baseline is needed", () => {
    expect(() => evaluate(trials(GOOD), {})).toThrow("nothing to check");
  });

  test("on a label that is misspelt or turned off is refused", () => {
    const policy = policySchema.parse({ disable: ["loop"], labels: [{ label: "rude", when: { reply: "no" } }] });
    const limited = (label) => () => assertKnownLabels({ max_label_rate: { [label]: 0 } }, policy, undefined);
    expect(limited("lop")).toThrow("no label is named lop");
    expect(limited("loop")).toThrow("turns the label loop off");
    expect(limited("rude")).not.toThrow();
    expect(limited("goal_drift")).toThrow("a label of the judge, which reads no trials");
  });
});

describe("against a baseline", () => {
  test.each([
    ["one lost trial is not significant", trials("ppppf ppppp ppppp ppppp"), {}, "pass"],
    ["one task that broke is a regression", trials("fffff ppppp ppppp ppppp"), {}, "fail"],
    ["a task that lost its checks is undecided", trials("????? ppppp ppppp ppppp"), {}, "insufficient"],
    ["a few trials are undecided", trials("p p p"), {}, "insufficient"],
    ["trials that could never show a regression are undecided", trials("p"), { min_trials: 1 }, "insufficient"],
    ["other tasks are undecided", trials(GOOD, { task: "other" }), {}, "insufficient"],
    ["a higher cost counts only if asked", trials(GOOD, { usd: 1 }), {}, "pass"],
    ["a cost within its allowance passes", trials(GOOD, { usd: 0.012 }), { max_cost_increase: 0.2 }, "pass"],
    ["a cost beyond it fails", trials(GOOD, { usd: 0.013 }), { max_cost_increase: 0.2 }, "fail"],
    ["an unknown cost is undecided", trials(GOOD, { unpriced: 1 }), { max_cost_increase: 0.2 }, "insufficient"],
    ["a slower release fails", trials(GOOD, { ms: 2000 }), { max_latency_increase: 0.5 }, "fail"],
    ["a new label fails below its limit", trials(GOOD, { labels: ["loop"] }), { max_label_rate: { loop: 1 } }, "fail"],
    ["uneven sampling is undecided", [...trials(GOOD), ...trials("p", { weight: 4 })], {}, "insufficient"],
  ])("%s", (_, candidate, limits, status) => {
    expect(evaluate(candidate, limits, trials(GOOD)).status).toBe(status);
  });

  test("that has no trials, the gate is undecided", () => {
    expect(evaluate(trials(GOOD), { min_pass_rate: 0.5 }, []).status).toBe("insufficient");
  });

  test("tasks that only one release ran are named, and not compared", () => {
    const report = evaluate(trials(`${GOOD} fffff fffff`), {}, trials(GOOD));
    expect(report).toMatchObject({ status: "pass", notes: ["Not compared: 2 tasks that only the release ran."] });
  });

  test("the tasks that did worse come worst first", () => {
    const { worse_tasks } = evaluate(trials("ppppf fffff ppppp ppfff"), {}, trials(GOOD));
    expect(worse_tasks.map(({ task_id }) => task_id)).toEqual(["t1", "t3", "t0"]);
  });
});
