import { expect, it } from "vitest";
import { SPAN_KIND } from "../../src/otlp/record.ts";
import { runOf, stepsOf } from "../support/runs.ts";
import {
  agent,
  chat,
  failedChat,
  plainSpan,
  root,
  tool,
  toolCalls,
  toolResult,
  user,
} from "../support/trace-builder.ts";

const usesOf = (...records) => stepsOf(runOf([root(), ...records]), "tool");

it("makes one step of a request, its span and its result", () => {
  const request = toolCalls(["c1", "search", { q: "a" }]);
  const uses = usesOf(
    chat("ask", { output: request }),
    tool("use", "search", { at: 150, callId: "c1", result: "raw", attributes: { "runlight.tool.effect": "write" } }),
    chat("next", { at: 200, input: [user("Hi"), request, toolResult("c1", "as told")] }),
  );
  expect(uses).toMatchObject([
    { spanId: "use", requestedBy: "ask", arguments: '{"q":"a"}', result: "as told", answered: true, effect: "write" },
  ]);
});

it("infers a step between two calls where there is no span", () => {
  const run = runOf([
    root(),
    chat("ask", { output: toolCalls(["c1", "search"]) }),
    chat("next", { at: 99, input: [toolResult("c1", "")] }),
  ]);
  expect(run.steps.map((step) => step.id)).toEqual(["root", "ask", "ask.0", "next"]);
  expect(run.steps[2]).toMatchObject({ spanId: "", parentId: "root", durationMs: null, result: "" });
});

it("leaves a request that nothing follows unanswered", () => {
  expect(usesOf(chat("ask", { output: toolCalls(["c1", "search"]) }))).toMatchObject([
    { answered: false, result: null },
  ]);
});

it("finds a request in the next call's history where replies are not reported", () => {
  const next = chat("next", { at: 200, input: [user("Hi"), toolCalls(["c1", "search"]), toolResult("c1", "found")] });
  expect(usesOf(chat("ask", { input: [user("Hi")] }), next)).toMatchObject([{ requestedBy: "ask", result: "found" }]);
});

it("finds no request in a history that two calls merely share", () => {
  const input = [user("Hi"), toolCalls(["c1", "search"]), toolResult("c1", "found")];
  expect(usesOf(chat("a", { input }), chat("b", { at: 200, input }))).toEqual([]);
});

it("pairs a reused call id with its latest request", () => {
  const turn = (n) => [
    chat(`ask${n}`, { at: 200 * n, output: toolCalls(["call_0", "search", { n }]) }),
    tool(`use${n}`, "search", { at: 200 * n + 150, callId: "call_0" }),
  ];
  expect(usesOf(turn(0)[0], ...turn(1), ...turn(2)).map((use) => [use.requestedBy, use.spanId])).toEqual([
    ["ask0", ""],
    ["ask1", "use1"],
    ["ask2", "use2"],
  ]);
});

it("pairs spans without ids by their arguments, and then by their order", () => {
  const uses = usesOf(
    chat("ask", { output: toolCalls(["1", "get", { n: 1 }], ["2", "get", { n: 2 }], ["3", "get", { n: 3 }]) }),
    tool("a", "get", { at: 110, args: '{"n": 2}' }),
    tool("b", "get", { at: 120 }),
    tool("c", "get", { at: 130 }),
  );
  expect(uses.map((use) => use.callId)).toEqual(["2", "1", "3"]);
});

it("pairs by id even where the tool's clock is behind", () => {
  const uses = usesOf(
    chat("ask", { at: 500, output: toolCalls(["c1", "get"]) }),
    tool("use", "get", { at: 400, callId: "c1" }),
  );
  expect(uses).toMatchObject([{ spanId: "use", requestedBy: "ask" }]);
});

it("does not give one agent's span to another agent's request", () => {
  const worker = (name, at) => [
    agent(name, { agent: name, ms: 900 }),
    chat(`ask-${name}`, { parent: name, at, output: toolCalls(["", "search"]) }),
    tool(`use-${name}`, "search", { parent: name, at: at + 200 }),
  ];
  const uses = usesOf(...worker("a", 10), ...worker("b", 20));
  expect(uses.map((use) => [use.agent, use.requestedBy])).toEqual([
    ["a", "ask-a"],
    ["b", "ask-b"],
  ]);
});

it("reads a result once when a retry sends it again", () => {
  const input = [toolCalls(["", "search"]), toolResult("", "found")];
  const calls = [failedChat("failed", { at: 200, input }), chat("retry", { at: 400, input })];
  expect(usesOf(chat("ask", { output: toolCalls(["", "search"]) }), ...calls)).toMatchObject([{ result: "found" }]);
});

it("finds every result of parallel calls that the history lists one by one", () => {
  const input = [
    user("Hi"),
    toolCalls(["1", "get"]),
    toolResult("1", "one"),
    toolCalls(["2", "get"]),
    toolResult("2", "two"),
  ];
  const uses = usesOf(chat("ask", { output: toolCalls(["1", "get"], ["2", "get"]) }), chat("next", { at: 200, input }));
  expect(uses.map((use) => use.result)).toEqual(["one", "two"]);
});

it("makes one step of a framework's span and the MCP spans inside it, with the inner error", () => {
  const attributes = { "mcp.method.name": "tools/call", "error.type": "tool_error" };
  const uses = usesOf(tool("outer", "files_read"), tool("client", "read", { parent: "outer", attributes }));
  expect(uses).toMatchObject([{ id: "outer", name: "files_read", error: { type: "tool_error" } }]);
});

it("makes one step of two instrumentations' spans, and two of one's", () => {
  expect(usesOf(tool("a", "get"), tool("b", "get", { scope: "other" }))).toHaveLength(1);
  expect(usesOf(tool("a", "get"), tool("b", "get"))).toHaveLength(2);
});

it("keeps a tool that another tool calls", () => {
  expect(usesOf(tool("a", "book"), tool("b", "pay", { parent: "a" }))).toMatchObject([{ id: "a" }, { parentId: "a" }]);
});

it("reads the fields that the sender found invalid", () => {
  const attributes = { "runlight.tool.invalid_arguments": ["id"], "runlight.tool.invalid_result": [""] };
  expect(usesOf(tool("a", "get", { attributes }))).toMatchObject([{ invalidArguments: ["id"], invalidResult: [""] }]);
});

it("gives a tool the server below it that failed, or else the slowest", () => {
  const request = (id, address, fields) =>
    plainSpan(id, { parent: "use", kind: SPAN_KIND.client, attributes: { "server.address": address }, ...fields });
  const dependencyWith = (...requests) => usesOf(tool("use", "search"), ...requests)[0].dependency;
  const queries = [request("a", "db", { at: 10, ms: 30 }), request("b", "db", { at: 20, ms: 30 })];
  expect(dependencyWith(request("c", "cache", { ms: 35 }), ...queries)).toEqual({
    address: "db",
    durationMs: 40,
    failed: false,
  });
  const refused = request("c", "", { ms: 1, error: "refused", attributes: { "url.full": "https://cache:8/a?b" } });
  expect(dependencyWith(refused, ...queries)).toMatchObject({ address: "cache", failed: true });
  expect(dependencyWith(request("d", "localhost", { kind: SPAN_KIND.server }))).toBeUndefined();
});
