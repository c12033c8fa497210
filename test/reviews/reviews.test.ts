import { describe, expect, it } from "vitest";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";
import { precisionOf } from "../../src/reviews/precision.ts";
import { truthOf } from "../../src/reviews/truth.ts";
import { call, check, failure, reply, run, times } from "../detectors/builders.ts";

const evaluate = (given, reviews = undefined, policy = {}) =>
  evaluateRun(given, { policy: policySchema.parse(policy), reviews });
const labelsOf = ({ findings }) => findings.map(({ label }) => label);

/** A review of the run's first finding with this label. */
function review(given, label, fields = {}, policy = {}) {
  const { stepId } = evaluate(given, undefined, policy).findings.find((finding) => finding.label === label);
  return { traceId: "", runId: "run", stepId, label, correct: false, comment: "", by: "on-call", at: 1, ...fields };
}

const loop = (name = "track", count = 8) => times(count, () => call(name, { id: 7 }, { found: false }));
const looping = run(loop());

describe("a finding that is marked wrong", () => {
  it("no longer makes its run suspect, and is kept apart from the run's findings", () => {
    expect(evaluate(looping)).toMatchObject({ suspect: true, firstCause: { label: "loop" } });
    expect(evaluate(looping, [review(looping, "loop")])).toMatchObject({
      suspect: false,
      firstCause: null,
      findings: [],
      reviewed: [{ finding: { label: "loop", severity: "error" }, review: { correct: false } }],
    });
  });

  it("leaves a failed run failed, with another cause", () => {
    const failed = run(loop(), { ending: "error", error: failure("out of memory") });
    expect(evaluate(failed, [review(failed, "loop")])).toMatchObject({
      failed: true,
      firstCause: { label: "unexplained_failure" },
    });
  });

  it("leaves a run with a failed check failed, even if no finding is left", () => {
    const failed = run([reply("Done."), check("paid", false)]);
    const first = review(failed, "false_success");
    const { stepId } = evaluate(failed, [first]).firstCause;
    expect(evaluate(failed, [first, { ...first, stepId, label: "unexplained_failure" }])).toMatchObject({
      failed: true,
      findings: [],
    });
  });

  it("does not fail a run that failed only by that finding", () => {
    const [given, policy] = [run([call("merge", {}, "ok"), reply("Done.")]), { tools: { forbidden: ["merge"] } }];
    expect(evaluate(given, undefined, policy).failed).toBe(true);
    const reviews = [review(given, "forbidden_tool", {}, policy)];
    expect(evaluate(given, reviews, policy)).toMatchObject({ failed: false, suspect: false, findings: [] });
  });

  it("clears an abandoned run, also once a late span has moved its last step", () => {
    const steps = [call("search", { q: 1 }, "found")];
    const abandoned = run(steps, { ending: "abandoned" });
    const reviews = [review(abandoned, "abandoned", { onlyStepName: "search" })];
    const longer = run([...steps, call("read", { page: 1 }, "text")], { ending: "abandoned" });
    expect([abandoned, longer].map((each) => evaluate(each, reviews).suspect)).toEqual([false, false]);
  });

  it("does not cover the same label on another step", () => {
    const broken = (name) => call(name, {}, null, { error: failure("503 Service Unavailable") });
    const given = run([broken("a"), broken("b"), reply("Sorry, it failed.")]);
    const { findings } = evaluate(given, [review(given, "tool_error")]);
    expect(findings.map(({ label, stepId }) => [label, stepId])).toEqual([["tool_error", "s3"]]);
  });
});

describe("a review whose finding has moved", () => {
  const name = looping.steps.find(({ id }) => id === review(looping, "loop").stepId).name;
  const moved = (fields) => [review(looping, "loop", { stepId: "gone", onlyStepName: name, ...fields })];

  it("follows it to a step of the same name", () => {
    expect(labelsOf(evaluate(looping, moved({})))).toEqual([]);
  });

  it.each([
    ["a step of another name", { onlyStepName: "other" }],
    ["another run of the trace", { runId: "other" }],
    ["a finding that may have been there all along", { onlyStepName: undefined }],
  ])("does not pass to %s", (_, fields) => {
    expect(labelsOf(evaluate(looping, moved(fields)))).toEqual(["loop"]);
  });
});

it("changes nothing but the list of reviews when a finding is marked right", () => {
  const { reviewed, ...result } = evaluate(looping, [review(looping, "loop", { correct: true })]);
  expect({ ...result, reviewed: [] }).toEqual(evaluate(looping));
  expect(reviewed).toMatchObject([{ review: { correct: true } }]);
});

describe("a label's precision", () => {
  const near = (value) => expect.closeTo(value, 3);

  it("is unknown without a review", () => {
    expect(precisionOf({ right: 0, reviewed: 0, squares: 0 })).toEqual({ precision: null, interval: null });
  });

  it("has Wilson's interval when each finding is from another run", () => {
    expect(precisionOf({ right: 8, reviewed: 10, squares: 10 })).toEqual({
      precision: 0.8,
      interval: [near(0.4902), near(0.9433)],
    });
  });

  it("is no more certain after fifty findings of one run than after one", () => {
    const [one, fifty] = [1, 50].map((count) => precisionOf({ right: count, reviewed: count, squares: count ** 2 }));
    expect(fifty).toEqual(one);
    expect(one.interval).toEqual([near(0.2065), near(1)]);
  });
});

describe("a run's truth", () => {
  const truth = (fields) => truthOf({ failed: false, verdict: "unchecked", labels: [], reviews: [], ...fields });

  it("has a success only if the run failed or passed a check", () => {
    const runs = [{}, { verdict: "pass" }, { failed: true }, { failed: true, verdict: "pass" }];
    expect(runs.map((each) => truth(each).success)).toEqual([undefined, true, false, false]);
  });

  it("has a label only if the reviews settle it", () => {
    const reviews = [
      { label: "loop", correct: false },
      { label: "tool_error", correct: false },
      { label: "refusal", correct: false },
      { label: "refusal", correct: true },
    ];
    expect(truth({ labels: ["tool_error", "refusal", "step_limit"], reviews }).labels).toEqual({
      loop: false,
      refusal: true,
    });
  });
});
