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

describe("a change that is missing", () => {
  const missing = (path, before, expected) => ({ path, kind: "missing_effect", before, expected, after: before });
  const refunded = [missing("order.status", "delivered", "refunded"), missing("order.refunded", 0, 129)];
  const refund = (given) => call("refund", given, { accepted: true }, { id: "write" });
  const right = refund({ order_id: "A-17", amount: 129 });

  function findingOf(steps, differences, fields) {
    const failed = check("order refunded", false, { id: "check", differences });
    const { findings } = evaluated([steps, done, failed], { task: "Refund order A-17.", ...fields });
    return findings.find(({ label }) => label === "missing_effect");
  }
  function blamed(steps, differences = refunded, fields = {}) {
    const { stepId, blame } = findingOf(steps, differences, fields);
    return [stepId, blame];
  }

  test("is the tool's fault if it got the right arguments and reported success", () => {
    expect(blamed([right, call("send_email", { to: "kim" }, "ok")])).toEqual(["write", "tool"]);
    expect(blamed(refund({ order_id: "B-20" }), [missing("orders.B-20.status", "paid", "refunded")])).toEqual([
      "write",
      "tool",
    ]);
    expect(findingOf(right, refunded).problem.title).toBe("refund: reports success without effect: order.refunded");
  });

  test("points at the write and blames the agent if the arguments are wrong or unknown", () => {
    expect(blamed(refund({ order_id: "A-17", amount: 0 }))).toEqual(["write", "agent"]);
    expect(blamed(refund({ order_id: "A-99", amount: 129 }))).toEqual(["write", "agent"]);
    expect(blamed(right, refunded, { content: "fingerprints" })).toEqual(["write", "agent"]);
  });

  test("stays at the check if no write was meant to make it, or the write changed something else", () => {
    expect(blamed(call("cancel_order", { order_id: "A-17" }, "ok"))).toEqual(["check", "agent"]);
    expect(blamed(right, [missing("orders.B-20.status", "paid", "refunded")])).toEqual(["check", "agent"]);
    expect(blamed(right, [...refunded, { path: "other", kind: "extra_effect" }])).toEqual(["check", "agent"]);
  });

  test("is one problem of the agent's, whether it opens at the write or at the check", () => {
    expect(findingOf(refund({ amount: 0 }), refunded).problem.id).toBe(findingOf([], refunded).problem.id);
  });
});
