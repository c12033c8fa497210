import { expect, test } from "vitest";
import { judgementSpan } from "../../src/judge/record.ts";
import { call, check, evaluated, failure, reply } from "../detectors/builders.ts";
import { runSpans } from "../support/records.ts";
import { runOf } from "../support/runs.ts";

const judged = (label, stepId, fields = {}) => ({
  label,
  stepId,
  severity: "error",
  quote: "Your refund is on its way",
  reason: "No tool made a refund.",
  question: "",
  model: "gpt-5-mini",
  ...fields,
});
const steps = [call("get_order", {}, "shipped"), reply("It has been shipped.")];
const failing = [...steps, check("refunded", false)];

test("a judgement comes back from its record, and changes nothing else in its run", () => {
  const spans = runSpans();
  const run = runOf(spans);
  const judgement = judged("goal_drift", run.steps[1].id);
  const records = [1, 2].map((later) => judgementSpan(run, judgement, Date.now() + later));
  expect(runOf([...records, ...spans])).toEqual({ ...run, judgements: [judgement] });
});

test("the judge's error makes a run suspect and never failed", () => {
  expect(evaluated(steps, { judgements: [judged("goal_drift", "s2")] })).toMatchObject({
    failed: false,
    suspect: true,
    firstCause: {
      label: "goal_drift",
      cluster: "long_horizon",
      basis: "judge",
      stepId: "s2",
      message: "No tool made a refund.",
      evidence: { quote: "Your refund is on its way", judge_model: "gpt-5-mini" },
      problem: { title: "support: goal drift" },
    },
  });
});

test("differently worded findings of one question are one problem", () => {
  const causeOf = (reason) => evaluated(steps, { judgements: [judged("promised", "s2", { reason })] }).firstCause;
  expect(causeOf("One wording.")).toMatchObject({ cluster: "custom", problem: causeOf("Another wording.").problem });
});

test("a passed check lowers a built-in question's error to a warning", () => {
  const result = evaluated([...steps, check("refunded", true)], { judgements: [judged("incomplete_task", "s2")] });
  expect(result).toMatchObject({ suspect: false, findings: [{ severity: "warning", basis: "judge" }] });
});

test("the first mistake replaces a symptom as the first cause, unless another label names the same step", () => {
  const cause = (...judgements) => evaluated(failing, { judgements }).firstCause.label;
  expect(cause()).toBe("false_success");
  expect(cause(judged("first_mistake", "s1"), judged("goal_drift", "s0"))).toBe("first_mistake");
  expect(cause(judged("first_mistake", "s1"), judged("goal_drift", "s1"))).toBe("goal_drift");
});

test("a rule's cause and the error that a run ended with stay first", () => {
  const judgements = [judged("first_mistake", "s0")];
  const broken = [call("refund", {}, null, { error: failure("timeout") }), check("refunded", false)];
  expect(evaluated(broken, { judgements }).firstCause.label).toBe("tool_error");
  const crashed = evaluated(steps, { judgements, ending: "error", error: failure("no key", "KeyError") });
  expect(crashed.findings.map(({ label }) => label)).toEqual(["unexplained_failure", "first_mistake"]);
  expect(crashed.firstCause.label).toBe("unexplained_failure");
});

test.each([
  ["its step is gone", judged("goal_drift", "s9"), {}],
  ["the run no longer counts as failed", judged("first_mistake", "s1"), {}],
  ["it claims a rule's label", judged("forbidden_tool", "s1"), {}],
  ["the policy turns its label off", judged("goal_drift", "s1"), { disable: ["goal_drift"] }],
])("a judgement gives no finding if %s", (_, judgement, policy) => {
  expect(evaluated(steps, { judgements: [judgement], policy })).toMatchObject({ findings: [], failed: false });
});

test("a policy's own label with the name of a built-in question keeps its meaning", () => {
  const policy = { labels: [{ label: "goal_drift", when: { tool: "get_order" }, fails_run: true }] };
  expect(evaluated(steps, { policy })).toMatchObject({
    failed: true,
    firstCause: { cluster: "custom", basis: "fact" },
  });
});
