import { describe, expect, it } from "vitest";
import { read } from "../../src/dialects/read.ts";
import { needingFullRead } from "../../src/runs/full-reads.ts";
import { runOf, stepsOf } from "../support/runs.ts";
import {
  agent,
  assistant,
  chat,
  event,
  failedChat,
  NO_USAGE,
  plainSpan,
  root,
  system,
  tool,
  toolCalls,
  toolResult,
  user,
} from "../support/trace-builder.ts";

const callsOf = (...records) => stepsOf(runOf([root(), ...records]), "model");
const idsOf = (...records) => callsOf(...records).map((call) => call.id);
const TOTALS = { "gen_ai.usage.input_tokens": 200, "gen_ai.usage.output_tokens": 20 };

describe("nested model spans", () => {
  it("are one call, with the inner usage and the outer messages", () => {
    const outer = chat("outer", { input: [user("Hi")], output: assistant("Hello"), attributes: TOTALS });
    expect(callsOf(outer, plainSpan("http", { parent: "outer" }), chat("inner", { parent: "http" }))).toMatchObject([
      { id: "inner", parentId: "root", usage: { input: 100 }, input: [{ text: "Hi" }], output: { text: "Hello" } },
    ]);
  });

  it("make a step of each attempt, and give the reply to the one that worked", () => {
    const outer = chat("outer", { ms: 900, output: assistant("Hello") });
    const attempts = [failedChat("first", { parent: "outer" }), chat("second", { parent: "outer", at: 500 })];
    expect(callsOf(outer, ...attempts)).toMatchObject([
      { error: { class: "rate_limit" }, output: null, usage: { input: null }, cost: null },
      { error: null, output: { text: "Hello" } },
    ]);
  });

  it("keep the outer call where only its failed attempts have spans", () => {
    const calls = callsOf(chat("outer", { ms: 900 }), failedChat("first", { parent: "outer" }));
    expect(calls).toMatchObject([{ id: "first" }, { id: "outer", error: null, durationMs: 800 }]);
  });

  it("do not pass a wrapper's later failure on to a call that worked", () => {
    const loop = chat("loop", { ms: 900, error: "too many turns", attributes: TOTALS });
    const calls = callsOf(loop, chat("a", { parent: "loop" }), chat("b", { parent: "loop", at: 200 }));
    expect(calls.map((call) => [call.error, call.usage.input])).toEqual([
      [null, 100],
      [null, 100],
    ]);
  });

  it("are two calls with a tool in between", () => {
    const inner = [tool("use", "research", { parent: "outer", at: 50 }), chat("inner", { parent: "use", at: 51 })];
    expect(idsOf(chat("outer"), ...inner)).toEqual(["outer", "inner"]);
  });
});

describe("model spans side by side", () => {
  const theirs = (fields = {}) => chat("theirs", { scope: "other", at: 1, ms: 100, ...fields });

  it("are one call when two instrumentations agree on its time, model and usage", () => {
    const dated = theirs({ attributes: { "gen_ai.request.model": "gpt-4o-2024-08-06" } });
    expect(callsOf(chat("ours"), dated)).toMatchObject([{ model: "gpt-4o-2024-08-06", usage: { input: 100 } }]);
  });

  it("are one call when they share a response id, whatever their clocks say", () => {
    const attributes = { "gen_ai.response.id": "r1" };
    expect(callsOf(chat("ours", { attributes }), theirs({ at: 5000, attributes }))).toHaveLength(1);
  });

  it("keep the count that includes the cache", () => {
    const inclusive = { "gen_ai.usage.input_tokens": 140, "gen_ai.usage.cache_read.input_tokens": 40 };
    expect(callsOf(chat("ours", { ms: 200, attributes: inclusive }), theirs())).toMatchObject([
      { usage: { input: 140 } },
    ]);
  });

  it.each([
    ["come from one instrumentation", { scope: "test" }],
    ["only overlap", { at: 50 }],
    ["differ in usage", { attributes: TOTALS }],
    ["differ in model", { attributes: { "gen_ai.request.model": "gpt-4o-mini" } }],
    ["differ in outcome", { error: "boom", attributes: NO_USAGE }],
  ])("are two calls when they %s", (_, fields) => expect(callsOf(chat("ours"), theirs(fields))).toHaveLength(2));

  it("are two calls when one instrumentation sees the same response id twice", () => {
    const attributes = { "gen_ai.response.id": "cached" };
    expect(idsOf(chat("a", { attributes }), chat("b", { at: 500, attributes }), theirs({ at: 900 }))).toHaveLength(3);
  });

  it("pair off when equal calls run in parallel", () => {
    const pairs = [0, 1, 2].flatMap((n) => [
      chat(`a${n}`, { at: n }),
      chat(`b${n}`, { at: n, ms: 99, scope: "other" }),
    ]);
    expect(callsOf(...pairs)).toHaveLength(3);
  });
});

describe("totals", () => {
  it("ignore the sum that an agent repeats", () => {
    expect(runOf([root({ attributes: TOTALS }), chat("a"), chat("b", { at: 200 })]).usage.input).toBe(200);
  });

  it("take the innermost agents' own usage where no call is reported", () => {
    const attributes = { ...TOTALS, "gen_ai.request.model": "gpt-4o" };
    const run = runOf([root({ attributes }), agent("sub", { agent: "helper", attributes })]);
    expect(run.usage).toMatchObject({ input: 200, output: 20 });
    expect(run.costUsd).toBeCloseTo(0.0007, 9);
  });

  it("are unknown without usage, and count the answered calls that they leave out", () => {
    const stream = chat("stream", { attributes: NO_USAGE });
    expect(runOf([root(), stream, failedChat("failed", { at: 200 })])).toMatchObject({
      usage: { input: null, output: null },
      costUsd: null,
      unmeteredCalls: 1,
      unpricedCalls: 1,
    });
  });

  it("leave an unknown model unpriced beside one that has a price", () => {
    const run = runOf([root(), chat("a"), chat("b", { at: 200, attributes: { "gen_ai.request.model": "house-7b" } })]);
    expect(run).toMatchObject({ costUsd: 0.00035, unpricedCalls: 1, unmeteredCalls: 0 });
  });

  it("price embeddings, which have no output", () => {
    const attributes = {
      "gen_ai.operation.name": "embeddings",
      "gen_ai.request.model": "text-embedding-3-small",
      "gen_ai.usage.output_tokens": undefined,
    };
    expect(runOf([root(), chat("a", { attributes })])).toMatchObject({ costUsd: 0.000002, unmeteredCalls: 0 });
  });
});

describe("what a call saw", () => {
  const history = [
    system("Be brief"),
    user("Earlier"),
    toolCalls(["0", "search"]),
    toolResult("0", "Error"),
    assistant("Sorry"),
    user("Now"),
  ];
  const withTool = (name) => ({ "gen_ai.tool.definitions": [{ name, description: "x".repeat(300) }] });
  const records = [
    chat("first", { input: history, output: toolCalls(["1", "search"]), attributes: withTool("search") }),
    chat("second", {
      at: 200,
      input: [...history, toolCalls(["1", "search"]), toolResult("1", "ok")],
      attributes: withTool("search"),
    }),
    chat("third", { at: 400, input: [...history, assistant("Hm"), user("More")], attributes: withTool("book") }),
  ];

  it("is the whole input on an agent's first call, and what is new afterwards", () => {
    expect(callsOf(...records).map((call) => call.input.length)).toEqual([6, 1, 1]);
  });

  it("is read again only for the first call and for new tool definitions", () => {
    expect(needingFullRead(records.map((record) => read(record, "recent"))).map(({ id }) => id)).toEqual([
      "first",
      "third",
    ]);
  });

  it("shares one array of tools between calls with the same definitions", () => {
    const [first, second, third] = callsOf(...records);
    expect(second.tools).toBe(first.tools);
    expect(third.tools).toMatchObject([{ name: "book" }]);
  });

  it("makes no steps of the history before the run", () => {
    expect(stepsOf(runOf([root(), ...records]), "tool").map((use) => use.callId)).toEqual(["1"]);
  });

  it("is put back in order when its events share a millisecond", () => {
    const said = (spanId, at, role, body) => event(`gen_ai.${role}.message`, { spanId, at, body });
    const turn = (id) => [
      ["assistant", { tool_calls: [{ id, function: { name: "search", arguments: "{}" } }] }],
      ["tool", { id, content: `result ${id}` }],
    ];
    const inputs = [[], turn("1"), [...turn("1"), ...turn("2")], [...turn("1"), ...turn("2"), ...turn("3")]];
    const spans = inputs.flatMap((messages, n) => [
      chat(`call${n}`, { at: 200 * n }),
      ...[["user", { content: "Hi" }], ...messages].map(([role, body]) => said(`call${n}`, 200 * n, role, body)),
    ]);
    const results = stepsOf(runOf([root(), ...spans]), "tool").map((use) => use.result);
    expect(results).toEqual(["result 1", "result 2", "result 3"]);
  });
});
