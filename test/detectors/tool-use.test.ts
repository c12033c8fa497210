import { describe, expect, test } from "vitest";
import { toolSetOf } from "../../src/dialects/content/tool-definitions.ts";
import { approval, call, check, evaluated, failure, labels, model, reply, user } from "./builders.ts";

const done = reply("Here you are.");
const first = (steps, fields) => evaluated(steps, fields).findings[0];
const parameters = {
  type: "object",
  properties: { id: { type: "integer" }, lines: { type: "array", items: { $ref: "#/$defs/line" } } },
  required: ["id"],
  $defs: { line: { type: "object", properties: { unit: { enum: ["kg", "l"] } }, additionalProperties: false } },
};
const tools = [{ name: "get_order", parameters }, "send_email"];

describe("tool_error", () => {
  test.each([
    "Error: backend unavailable",
    "KeyError: 'email'",
    "Traceback (most recent call last):\n  File",
    "<tool_use_error>disk full</tool_use_error>",
    "Error executing tool get_order: boom",
    "503 Service Unavailable",
    '{"error": {"code": 7}}',
    '{"content": [], "isError": true}',
    '{"success": false}',
    '{"stdout": "", "exit_code": 2}',
    "{'error': 'boom'}",
  ])("is inferred from the result %j", (result) => {
    expect(first([call("get_order", {}, result), done])).toMatchObject({ label: "tool_error", basis: "inference" });
  });

  test.each([
    "Error handling in Go: a guide",
    "The build log has no errors.",
    "No orders found.",
    '{"error": null, "total": 3}',
    '{"errors": []}',
    '{"id": "job-7", "status": "failed", "error": "out of memory"}',
    '[{"level": "error", "message": "a log line"}]',
    '{"stdout": "ok", "exit_code": 0}',
  ])("is not raised by the result %j", (result) => {
    expect(labels([call("get_order", {}, result), done])).toEqual([]);
  });

  test("a write that answers with a one-line rejection failed, and a search that does so did not", () => {
    expect(labels([call("delete_event", {}, "Event not found."), done])).toEqual(["tool_error"]);
    expect(labels([call("search_events", {}, "Event not found."), done])).toEqual([]);
  });

  test("is a warning once the tool has worked, and an error if the run ended on it", () => {
    const failing = call("get_order", {}, null, { error: failure("ECONNRESET") });
    expect(labels([failing, call("get_order", {}, "ok"), done])).toEqual(["tool_error"]);
    expect(labels([failing, done])).toEqual(["tool_error!"]);
    expect(labels([failing], { ending: "open" })).toEqual(["tool_error"]);
  });

  test.each([
    "Error: order not found",
    "Error: the text to replace did not appear in the file",
    "Error: /srv/orders is a directory",
    "Error: 400 Client Error for url /orders?day=never",
  ])("blames the agent when a working tool says %j", (result) => {
    expect(first([call("get_order", {}, result), done])).toMatchObject({ blame: "agent" });
  });

  test("a call that a person refused, or an interrupt paused, has not failed", () => {
    const refused = [
      call("refund", {}, "Error: no", { id: "t" }),
      { ...approval("refund", "refused"), toolStepId: "t" },
    ];
    expect(labels([refused, done])).toEqual([]);
    expect(labels([call("ask", {}, null, { error: failure("", "GraphInterrupt") })], { ending: "waiting" })).toEqual(
      [],
    );
  });
});

describe("unknown_tool", () => {
  test("names a tool that is not among the tool definitions, with or without content", () => {
    for (const content of ["text", "fingerprints"]) {
      expect(labels([call("get_orders", {}, "a1b2"), done], { tools, content })).toEqual(["unknown_tool!"]);
    }
  });

  test.each([
    "lookup is not a valid tool, try one of [a]",
    "Error: No such tool available: lookup",
    "Tool lookup not found",
  ])("trusts a runtime that says %j", (result) =>
    expect(labels([call("lookup", {}, result), done])).toEqual(["unknown_tool!"]),
  );

  test("does not mark a tool that ran although the definitions left it out, and any tool when no definitions are known", () => {
    expect(labels([call("web_search", {}, "3 pages", { spanId: "a" }), done], { tools })).toEqual([]);
    expect(labels([call("anything", {}, "fine"), done])).toEqual([]);
  });

  const labelsWith = (entries, name, args = {}) =>
    labels([call(name, args, "fine"), done], { tools: toolSetOf(JSON.stringify(entries), true).tools });
  const namespace = (name, schema) => ({
    type: "namespace",
    name,
    tools: [{ type: "function", name: "find", parameters: schema }],
  });

  test.each([
    [namespace("crm"), "find"],
    [namespace("crm"), "crm.find"],
    [{ type: "function", name: "find", namespace: "crm" }, "crm.find"],
    [{ type: "computer_use_preview", display_width: 1024 }, "computer_call"],
    [{ type: "computer_use_preview" }, "computer"],
    [{ type: "computer" }, "computer_use_preview"],
    [{ type: "web_search_preview_2025_03_11" }, "web_search"],
    [{ type: "local_shell" }, "local_shell_call"],
    [{ type: "computer_toolset_20260801" }, "left_click"],
    [{ type: "browser_toolset_20260801" }, "navigate"],
    [{ type: "provider", id: "anthropic.computer_toolset_20260801", name: "desktop" }, "desktop"],
  ])("knows that %j offers %s, and not any tool", (entry, name) => {
    expect([labelsWith([entry], name), labelsWith([entry], "refund")]).toEqual([[], ["unknown_tool!"]]);
  });

  test.each([
    { type: "mcp_toolset", mcp_server_name: "shop" },
    { type: "mcp", server_label: "shop" },
    { type: "computer_toolset_20990101" },
    { type: "namespace", name: "crm" },
    { computerUse: { environment: "ENVIRONMENT_BROWSER" } },
  ])("cannot know which tools %j offers", (entry) => expect(labelsWith([entry, "lookup"], "refund")).toEqual([]));

  test("names a member of a toolset that the request turned off", () => {
    const toolset = { type: "computer_toolset_20260801", configs: { zoom: { enabled: false } } };
    expect(labelsWith([toolset], "zoom")).toEqual(["unknown_tool!"]);
  });

  test("checks no arguments against the schema of another namespace's tool", () => {
    const failed = [call("find", {}, null, { error: failure("") }), done];
    const found = (...entries) => labels(failed, { tools: toolSetOf(JSON.stringify(entries), true).tools });
    expect(found(namespace("orders", parameters))).toEqual(["invalid_arguments!"]);
    expect(found(namespace("crm", {}), namespace("orders", parameters))).not.toContain("invalid_arguments!");
  });
});

describe("invalid_arguments", () => {
  const rejected = (args) => call("get_order", args, null, { error: failure("") });

  test("names each field that breaks the schema, through references", () => {
    const { evidence } = first([rejected({ lines: [{ unit: "oz", extra: 1 }] }), done], { tools });
    expect(evidence.fields.map(({ path }) => path)).toEqual(["lines.0.unit", "lines.0.extra", "id"]);
  });

  test("trusts the tool's validation error without a schema", () => {
    const result = "ValidationError: 1 validation error for Input\nquery\n  Field required";
    expect(labels([call("search", {}, result), done])).toEqual(["invalid_arguments!"]);
  });

  test("reads the error's message when no content was captured", () => {
    const steps = [call("search", null, null, { error: failure("1 validation error for Input") }), done];
    expect(labels(steps, { content: "none" })).toEqual(["invalid_arguments!"]);
  });

  test("trusts the sender's own check when content is off", () => {
    const steps = [call("get_order", "a1", "b2", { invalidArguments: ["id"] }), done];
    expect(labels(steps, { content: "fingerprints" })).toEqual(["invalid_arguments"]);
  });

  test("does not mark what the runtime coerced, even if the tool then failed for another reason", () => {
    expect(labels([call("get_order", { id: "7" }, "shipped"), done], { tools })).toEqual([]);
    expect(labels([call("get_order", { id: "7" }, "Error: the ledger is invalid"), done], { tools })).toEqual([
      "tool_error",
    ]);
  });

  test("a schema built to be costly is skipped, and the arguments are not blamed", () => {
    const costly = { anyOf: [{ $ref: "#" }, { $ref: "#" }], allOf: [{ $ref: "#" }, { $ref: "#" }], pattern: "^(a+)+$" };
    const definitions = [{ name: "get_order", parameters: costly }];
    expect(labels([rejected({ id: `${"a".repeat(50)}!` }), done], { tools: definitions })).toEqual(["tool_error!"]);
  });
});

describe("invalid_format", () => {
  test("marks arguments that are not JSON, unless the tool took them", () => {
    expect(labels([call("get_order", '{"id": 1', "Error: bad"), done])).toEqual(["invalid_format!"]);
    expect(labels([call("get_order", '{"id": 1', "shipped"), done])).toEqual([]);
  });

  test("marks a reply that is not the JSON that was requested", () => {
    expect(labels([reply("Sure! {", { wantsJson: true })])).toEqual(["invalid_format!"]);
    expect(labels([reply('{"ok": true}', { wantsJson: true })])).toEqual([]);
    expect(labels([reply("a1b2", { wantsJson: true })], { content: "fingerprints" })).toEqual([]);
  });

  test("marks a tool call that was written as text, unless the framework ran it", () => {
    const callAsText = reply('<tool_call>{"name": "get_order", "arguments": {"id": 1}}</tool_call>');
    const [, ran] = call("get_order", { id: 1 }, "shipped");
    expect(labels([callAsText], { tools })).toEqual(["invalid_format!"]);
    expect(labels([callAsText, { ...ran, requestedBy: "" }, done], { tools })).toEqual([]);
    expect(labels([reply("I can use get_order for that.")], { tools })).toEqual([]);
  });

  test("trusts the provider and the framework's parser", () => {
    expect(labels([model({ finishReason: "error", rawFinishReason: "MALFORMED_FUNCTION_CALL" })])).toEqual([
      "invalid_format!",
    ]);
    const again = reply("Done.", { input: [user("Could not parse LLM output: hm")] });
    expect(labels([reply("hm"), again])).toEqual(["invalid_format"]);
  });
});

describe("ungrounded_argument", () => {
  const send = call("send_email", { to: "kim@example.com" }, "ok");

  test("marks an address, an id or an amount that came from nowhere", () => {
    for (const write of [send, call("cancel_order", { order_id: "A-991" }, "ok"), call("pay", { amount: 75 }, "ok")]) {
      expect(labels([write, done])).toEqual(["ungrounded_argument"]);
    }
  });

  test("is the first cause of a failed check", () => {
    expect(evaluated([send, done, check("sent", false)]).firstCause.label).toBe("ungrounded_argument");
  });

  test("does not mark what the user or a tool gave, a sum of known prices, and a read", () => {
    expect(labels([send, done], { task: "Write to Kim@example.com" })).toEqual([]);
    expect(labels([call("find_contact", {}, "kim@example.com"), send, done])).toEqual([]);
    expect(labels([call("get_cart", {}, "price 30, price 45"), call("pay", { amount: 75 }, "ok"), done])).toEqual([]);
    expect(labels([call("get_order", { order_id: "A-991" }, "ok"), done])).toEqual([]);
  });

  test("stays silent when part of the run cannot be seen", () => {
    expect(labels([call("find_contact", {}, null), send, done])).toEqual([]);
    expect(labels([send], { ending: "open" })).toEqual([]);
  });
});
