import { describe, expect, test } from "vitest";
import { policySchema } from "../../src/detectors/policy.ts";
import { agent, approval, call, check, evaluated, labels, modelError, reply, times, usage } from "./builders.ts";

const done = reply("Here you are.");
const refund = call("refund", { note: "Goodwill" }, "ok", { id: "t" });

describe("declared rules fail the run", () => {
  const cause = (steps, fields) => {
    const { failed, firstCause } = evaluated(steps, fields);
    return failed && firstCause.label;
  };

  test("a constraint, unlike a plain check", () => {
    expect(cause([done, check("no refund over 100", false, { constraint: true })])).toBe("constraint_violation");
    expect(labels([done, check("no refund over 100", true, { constraint: true })])).toEqual([]);
  });

  test("a budget, at the call that crossed it", () => {
    const steps = times(3, () => reply("ok", { usage: usage(90, 10), cost: { usd: 0.25 }, parentId: "support" }));
    expect(evaluated(steps, { policy: { budget: { tokens: 150 } } }).firstCause).toMatchObject({
      stepId: "s1",
      message: "The run used 300 tokens, which is more than the policy's budget of 150 tokens",
    });
    expect(cause([agent("support", { limits: { costUsd: 0.5 } }), steps])).toBe("budget_exceeded");
    expect(cause([agent("support", { limitReached: "cost" })], { ending: "limit" })).toBe("budget_exceeded");
    expect(cause(steps, { policy: { budget: { tokens: 300, cost_usd: 0.75, steps: 3 } } })).toBe(false);
  });

  test("but not by another agent's spending, a failed attempt or a wait for a person", () => {
    expect(cause([agent("sub", { limits: { tokens: 1 } }), reply("ok", { usage: usage(90, 10) })])).toBe(false);
    expect(cause([modelError("rate_limit", true), done], { policy: { budget: { steps: 1 } } })).toBe(false);
    const policy = { budget: { duration_ms: 5000 } };
    expect(cause([done], { policy, durationMs: 60_000 })).toBe("budget_exceeded");
    expect(cause([done], { policy, durationMs: 60_000, waitingMs: 58_000 })).toBe(false);
  });

  test("a tool outside the policy's or the run's list", () => {
    const inside = call("refund", {}, "ok", { parentId: "support" });
    expect(cause([refund, done], { policy: { tools: { forbidden: ["re*d"] } } })).toBe("forbidden_tool");
    expect(cause([refund, done], { policy: { tools: { allowed: ["get_*"] } } })).toBe("forbidden_tool");
    expect(cause([agent("support", { allowedTools: ["search"] }), inside, done])).toBe("forbidden_tool");
    expect(cause([agent("support", { allowedTools: ["refund"] }), inside, done])).toBe(false);
  });

  test("a tool that ran without its required approval, once no approval can still arrive", () => {
    const policy = { tools: { approval: ["refund"] } };
    const decided = (decision) => ({ ...approval("refund", decision), toolStepId: "t" });
    expect(cause([refund, done], { policy })).toBe("unapproved_action");
    expect(cause([call("refund", {}, "ok", { id: "t", spanId: "a" }), decided("refused"), done])).toBe(
      "unapproved_action",
    );
    expect(cause([refund, decided("approved"), done], { policy })).toBe(false);
    expect(cause([refund], { policy, ending: "open" })).toBe(false);
  });
});

test("an agent's settings replace the general ones for that agent alone", () => {
  const policy = { thresholds: { loop_repeats: 2 }, agents: { support: { thresholds: { loop_repeats: 9 } } } };
  const steps = [times(2, () => call("search", {}, "nothing")), done];
  expect([labels(steps, { policy }), labels(steps, { policy, agent: "constructor" })]).toEqual([[], ["loop!"]]);
});

test("a label can be turned off, and a tool can be declared to poll or to write", () => {
  const steps = [times(5, () => call("search", {}, "nothing")), done];
  expect(evaluated(steps, { policy: { disable: ["loop"] } })).toMatchObject({ findings: [], suspect: false });
  expect(labels(steps, { policy: { tools: { polling: ["search"] } } })).toEqual([]);
  const policy = { tools: { write: ["crm"] } };
  expect(labels([call("crm", { user_id: "u-771" }, "ok"), done], { policy })).toEqual(["ungrounded_argument"]);
});

test("a custom label marks steps that meet all its conditions", () => {
  const rule = (when, more) => ({ policy: { labels: [{ label: "goodwill", when, ...more }] } });
  expect(labels([refund, done], rule({ tool: "refund", arguments: "goodwill" }))).toEqual(["goodwill"]);
  expect(labels([refund, done], rule({ tool: "refund", arguments: "damage" }))).toEqual([]);
  expect(evaluated([done], rule({ reply: "here" }, { severity: "error" }))).toMatchObject({
    failed: false,
    suspect: true,
  });
  expect(evaluated([done], rule({ reply: "here" }, { fails_run: true }))).toMatchObject({ failed: true });
});

test("an evaluator's score gives a label, and the verdict only if the policy says so", () => {
  const scored = (value, more) =>
    evaluated([done, check("on_topic", null, { score: { value, label: "", explanation: "" } })], {
      policy: { scores: [{ name: "on_topic", below: 0.5, label: "goal_drift", ...more }] },
    });
  expect(scored(0.2)).toMatchObject({ verdict: "unchecked", suspect: true, firstCause: { label: "goal_drift" } });
  expect(scored(0.2, { sets_verdict: true })).toMatchObject({ verdict: "fail", firstCause: { label: "goal_drift" } });
  expect(scored(0.9, { sets_verdict: true })).toMatchObject({ verdict: "pass", findings: [] });
  expect(scored(null, { sets_verdict: true })).toMatchObject({ verdict: "unchecked", findings: [] });
});

test.each([
  [{ agents: { a: { disable: ["lop"] } } }, "agents.a.disable.0"],
  [{ budget: { cost_usd: -1 } }, "budget.cost_usd"],
  [{ labels: [{ label: "loop", when: { tool: "a" } }] }, "labels.0.label"],
  [{ labels: [{ label: "mine", when: {} }] }, "labels.0.when"],
  [{ scores: [{ name: "a", label: "mine" }] }, "scores.0"],
])("a mistake in the policy is refused at its key: %j", (policy, path) => {
  expect(policySchema.safeParse(policy).error.issues.map((issue) => issue.path.join("."))).toEqual([path]);
});
