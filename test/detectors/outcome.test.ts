import { describe, expect, test } from "vitest";
import { call, check, evaluated, failure, labels, reply } from "./builders.ts";

const done = reply("Here you are.");

test.each(["wrong_value", "extra_effect", "missing_effect"])(
  "a state check's %s names the field, content or not",
  (kind) => {
    const steps = [done, check("ticket closed", false, { differences: [{ path: "status", kind }] })];
    expect(labels(steps, { content: "fingerprints" })).toEqual(["false_success!", `${kind}!`].sort());
    expect(evaluated(steps).firstCause).toMatchObject({ label: kind, message: expect.stringContaining("`status`") });
  },
);

test.each([
  [["a"], "`a`"],
  [["a", "b"], "`a` and `b`"],
  [["a", "b", "c", "d", "e"], "`a`, `b`, `c` and 2 more"],
])("a state check's message lists the fields %j in a sentence", (paths, list) => {
  const differences = paths.map((path) => ({ path, kind: "missing_effect" }));
  const { firstCause } = evaluated([done, check("order refunded", false, { differences })]);
  expect(firstCause.message).toBe(`The check \`order refunded\` failed: ${list} did not change`);
});

test("a failed check is no false success after a final tool error or a crash", () => {
  expect(labels([call("refund", {}, "Error: declined"), done, check("paid", false)])).toEqual(["tool_error!"]);
  expect(labels([done, check("paid", false)], { ending: "error", error: failure("boom") })).toEqual([
    "unexplained_failure!",
  ]);
  expect(labels([done, check("paid", true)])).toEqual([]);
});

describe("unverified_claim", () => {
  const tools = ["get_order", "cancel_order", "shell"];
  const claim = reply("I have cancelled your order.");

  test("marks an action that failed, or that was never called", () => {
    const passive = reply("Your order has been cancelled.");
    expect(labels([call("cancel_order", {}, "Error: too late"), passive], { tools })).toContain("unverified_claim!");
    expect(labels([claim], { tools })).toEqual(["unverified_claim!"]);
  });

  test("does not mark an action that was done, by any tool or in an earlier turn", () => {
    const history = [{ role: "assistant", text: "", toolCalls: [{ name: "cancel_order" }] }];
    expect(labels([call("cancel_order", {}, "ok"), claim], { tools })).toEqual([]);
    expect(labels([call("shell", {}, "ok"), claim], { tools })).toEqual([]);
    expect(labels([{ ...claim, input: history }], { tools })).toEqual([]);
  });

  test("believes a read that confirms the action, but not one that confirms another or only quotes it", () => {
    const after = (result) => labels([call("get_order", {}, result), claim], { tools });
    expect(after("The order has been cancelled.")).toEqual([]);
    expect(after("A code has been sent to you.")).toEqual(["unverified_claim!"]);
    expect(after(`Order 7 has been cancelled. ${"Order 8 is open. ".repeat(20)}`)).toEqual(["unverified_claim!"]);
  });

  test.each([
    "Then I will list what I cancelled.",
    "That order has been cancelled.",
    "Once I have cancelled it, you get a mail.",
    "I have not cancelled it.",
  ])("%j claims no action", (text) =>
    expect(labels([call("get_order", {}, "cancelled"), reply(text)], { tools })).toEqual([]),
  );
});
