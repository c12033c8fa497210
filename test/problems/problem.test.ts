import { describe, expect, it } from "vitest";
import { policySchema } from "../../src/detectors/policy.ts";
import { withoutErrorText } from "../../src/problems/problem.ts";
import { call, check, evaluated, failure, modelError, reply, times } from "../detectors/builders.ts";

const problemOf = (steps, fields) => evaluated(steps, { ending: "error", ...fields }).findings[0].problem;
/** One letter for each problem. */
const groups = (...problems) =>
  problems.map(({ id }) => "ABCDEF"[[...new Set(problems.map((each) => each.id))].indexOf(id)]).join("");
const failed = (message, { tool = "lookup_order", args = {}, type = "Error", stack, agent, ...fields } = {}) => {
  const error = { ...failure(message, type), ...(stack && { exception: { type, stack } }) };
  return problemOf([call(tool, args, null, { error, ...(agent && { agent }) })], fields);
};
const stackIn = (name, line, folder = "/app") =>
  `Error\n    at query (${folder}/node_modules/pg/index.js:4:1)\n    at ${name} (${folder}/ledger.js:${line}:3)`;

describe("a tool's errors", () => {
  it("keep their id between releases of Runlight, since statuses are stored under it", () => {
    expect(failed("order A-1093 not found")).toEqual({
      id: "2458dc4e861e71db",
      title: "lookup_order: order <id> not found",
      name: "lookup_order: failed",
      template: "order <id> not found",
      components: [
        { name: "label", value: "tool_error" },
        { name: "tool", value: "lookup_order" },
        { name: "agent", value: "support" },
        { name: "wording", value: "order <id> not found" },
      ],
    });
  });

  it("are apart by tool and by wording, and by agent only where the agent is to blame", () => {
    const other = { agent: "billing" };
    expect(
      groups(failed("order 1 not found"), failed("Order B-7 not found."), failed("order 1 not found", other)),
    ).toBe("AAB");
    expect(
      groups(
        failed("disk full"),
        failed("disk full", other),
        failed("disk full", { tool: "pay" }),
        failed("disk gone"),
      ),
    ).toBe("AABC");
  });

  it("are the same whether the class is an attribute or the start of the text, and whatever argument they repeat", () => {
    expect(groups(failed("ValueError: no seats"), failed("no seats", { type: "builtins.ValueError" }))).toBe("AA");
    expect(groups(...["the lake", "home"].map((to) => failed(`no route to ${to}`, { args: { trip: { to } } })))).toBe(
      "AA",
    );
  });

  it("go by type and frames if they are exceptions, and by wording too if the type is a plain Error", () => {
    const thrown = (type, message, ...place) => failed(message, { type, stack: stackIn(...place) });
    const first = thrown("Deadlock", "on entry one", "post", 12);
    expect(first).toMatchObject({
      title: "lookup_order: Deadlock in post: on entry one",
      name: "lookup_order: Deadlock",
    });
    const others = [
      thrown("Deadlock", "other words", "post", 40, "/srv/v2"),
      thrown("Deadlock", "", "undo", 12),
      thrown("Overflow", "", "post", 12),
    ];
    expect(groups(first, ...others)).toBe("AABC");
    expect(groups(thrown("Error", "disk full", "post", 1), thrown("Error", "disk gone", "post", 2))).toBe("AB");
  });
});

it("groups a model's errors by their class, and by wording only where the class says too little", () => {
  const refused = (errorClass, message, model = "gpt-4o") => {
    const step = modelError(errorClass, true, { model });
    return problemOf([{ ...step, error: { ...step.error, message } }]);
  };
  expect(
    groups(
      refused("overloaded", "529"),
      refused("overloaded", "Busy"),
      refused("rate_limit", ""),
      refused("overloaded", "", "o3"),
    ),
  ).toBe("AABC");
  expect(
    groups(
      ...["messages.3 is empty", "messages.9 is empty", "temperature is too high"].map((text) =>
        refused("bad_request", text),
      ),
    ),
  ).toBe("AAB");
});

it.each([
  ["support: loops on search", times(5, () => call("search", { q: 1 }, "nothing"))],
  ["support: calls a tool that does not exist", [call("made_up", {}, "Unknown tool made_up")]],
  ["pay: arguments are not valid JSON", [call("pay", "{oops", null, { error: failure("no") })]],
  ["pay: invalid arguments: items.*.price", [call("pay", {}, null, { invalidArguments: ["items.3.price"] })]],
  ["gpt-4o: reply cut off at the token limit", [reply("It is", { finishReason: "length" })]],
  [
    "paid: missing change: orders.*.status",
    [check("paid", false, { differences: [{ kind: "missing_effect", path: "orders.A-17.status" }] })],
  ],
  [
    "support: TypeError: x is not a function",
    [reply("")].map((step) => ({ ...step, output: null })),
    { error: failure("x is not a function", "TypeError") },
  ],
  [
    "refund: gave refund",
    [call("refund", {}, "ok")],
    { policy: { labels: [{ label: "gave_refund", when: { tool: "refund" } }] } },
  ],
])("titles a problem %j", (title, steps, fields) => expect(problemOf(steps, fields).title).toBe(title));

describe("a rule in the policy", () => {
  it("merges the findings that it matches, across tools and wordings", () => {
    const policy = { problems: [{ when: { tool: "billing_*", error: "REFUSED" }, merge: "Billing is down" }] };
    const of = (tool, message) => failed(message, { tool, policy });
    const problems = [
      of("billing_get", "connection refused"),
      of("billing_pay", "ECONNREFUSED"),
      of("billing_pay", "full"),
      of("mail", "refused"),
    ];
    expect([groups(...problems), problems[0].title]).toEqual(["AABC", "Billing is down"]);
  });

  it("splits by an attribute or by the values, and keeps values out of the name that outlives content", () => {
    const split = (key, message, region) =>
      failed(message, {
        attributes: { region },
        policy: { problems: [{ when: { label: "tool_*" }, split_by: [key] }] },
      });
    const byRegion = ["eu", "eu", "us"].map((region, row) =>
      split("attributes.region", `row ${row} is locked`, region),
    );
    expect([groups(...byRegion), byRegion[0].title]).toEqual(["AAB", "lookup_order: row <id> is locked (eu)"]);
    const byValues = ["a", "b"].map((table) => split("values", `table '${table}' is locked`));
    expect([groups(...byValues), byValues[0].name]).toEqual(["AB", "lookup_order: failed"]);
    expect(byValues[0].title).toBe(`${withoutErrorText(byValues[1].title)} (“table 'a' is locked”)`);
  });

  it.each([
    [{ when: {}, merge: "x" }, "needs at least one condition"],
    [{ when: { tool: "x" } }, "needs merge or split_by"],
    [{ when: { tool: "x" }, split_by: ["region"] }, "attributes.KEY"],
  ])("is refused if it is %j", (rule, message) =>
    expect(() => policySchema.parse({ problems: [rule] })).toThrow(message),
  );
});
