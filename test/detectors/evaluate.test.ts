import { expect, test } from "vitest";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";
import { call, check, evaluated, failure, labels, modelError, reply, run, times } from "./builders.ts";

const lookup = call("get_order", { id: 1 }, "shipped");
const looping = times(5, () => lookup);
const answer = reply("It has shipped.");
const outcome = ({ ending, verdict, failed, suspect, firstCause }) => [
  ending,
  verdict,
  failed,
  suspect,
  firstCause?.label,
];

test("a healthy run has no label, and unchecked is not a pass", () => {
  expect(labels([lookup, answer])).toEqual([]);
  expect(outcome(evaluated([lookup, answer]))).toEqual(["normal", "unchecked", false, false, undefined]);
});

test("an inferred error makes a run suspect and spends no error budget", () => {
  expect(outcome(evaluated([looping, answer]))).toEqual(["normal", "unchecked", false, true, "loop"]);
});

test("a reported error after which the run still answered makes it suspect, not failed", () => {
  const result = evaluated([call("get_order", {}, null, { error: failure("database is down") }), answer]);
  expect(outcome(result)).toEqual(["normal", "unchecked", false, true, "tool_error"]);
  expect(result.firstCause).toMatchObject({ basis: "inference", blame: "tool" });
});

test("one failed check fails the verdict, whatever the others say", () => {
  const result = evaluated([answer, check("a", true), check("b", false)]);
  expect(outcome(result)).toEqual(["normal", "fail", true, false, "false_success"]);
});

test("checks that passed turn an inferred error into a warning", () => {
  expect(outcome(evaluated([looping, answer, check("done", true)]))).toEqual([
    "normal",
    "pass",
    false,
    false,
    undefined,
  ]);
});

test("the first cause is the loop, not the limit that ended it", () => {
  const result = evaluated([looping, reply("Agent stopped due to iteration limit or time limit.")]);
  expect(outcome(result)).toEqual(["limit", "unchecked", true, false, "loop"]);
});

test("an error that the run recovered from is not its first cause", () => {
  const steps = [modelError("rate_limit", true), lookup, modelError("auth", false)];
  expect(evaluated(steps, { ending: "error" }).firstCause).toMatchObject({ label: "model_error", blame: "agent" });
});

test("a failure that no detector explains still has a cause", () => {
  const { firstCause } = evaluated([lookup], { ending: "error", error: failure("x is undefined", "TypeError") });
  expect(firstCause.message).toBe("The run ended with TypeError: x is undefined");
});

test("a cancelled run has not failed", () => {
  const result = evaluated([modelError("rate_limit", true)], { ending: "cancelled" });
  expect(outcome(result)).toEqual(["cancelled", "unchecked", false, false, undefined]);
});

test("a detector that throws loses only its own findings", () => {
  const broken = [];
  const steps = [looping, answer, check("done", false, { differences: null })];
  const { findings } = evaluateRun(run(steps), {
    policy: policySchema.parse({}),
    onError: (name) => broken.push(name),
  });
  expect(broken).toEqual(["stateDifferences"]);
  expect(findings.map(({ label }) => label)).toEqual(["loop", "false_success"]);
});

test("thousands of failing steps give a bounded list of findings", () => {
  const { findings } = evaluated([times(3000, (id) => call("get_order", { id }, "Error: boom")), answer]);
  expect(findings).toHaveLength(100);
});
