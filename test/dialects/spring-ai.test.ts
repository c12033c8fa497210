import { describe, expect, it } from "vitest";
import { runOf, stepsOf } from "../support/runs.ts";
import { plainSpan } from "../support/trace-builder.ts";

const scope = "org.springframework.boot";
const own = (id, kind, { attributes, ...fields } = {}) =>
  plainSpan(id, {
    scope,
    attributes: { "gen_ai.operation.name": "framework", "spring.ai.kind": kind, ...attributes },
    ...fields,
  });
const client = [
  own("client", "chat_client", { parent: "", ms: 900, attributes: { "spring.ai.chat.client.conversation.id": "c1" } }),
  own("root", "advisor", { parent: "client", ms: 900 }),
];
const request = plainSpan("root", { parent: "", ms: 900 });

const call = (at, input, output, { finish = "STOP", provider = "openai", ...fields } = {}) =>
  plainSpan(`call${at}`, {
    scope,
    at,
    ms: 50,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.system": provider,
      "gen_ai.request.model": "gpt-4o",
      "gen_ai.response.finish_reasons": [finish],
      "gen_ai.usage.input_tokens": input,
      "gen_ai.usage.output_tokens": output,
    },
    ...fields,
  });
const tool = (at, { attributes, ...fields } = {}) =>
  own(`tool${at}`, "tool_call", {
    at,
    ms: 10,
    attributes: { "spring.ai.tool.definition.name": "findOrder", ...attributes },
    ...fields,
  });
const countsOf = (spans) => stepsOf(runOf(spans), "model").map(({ usage }) => [usage.input, usage.output].join("/"));

it("reads the conversation, a tool and a vector search", () => {
  const run = runOf([
    ...client,
    own("search", "vector_store", { attributes: { "db.operation.name": "query" } }),
    tool(60, { error: "No database", attributes: { "spring.ai.tool.call.arguments": '{"id":1}' } }),
  ]);
  expect(run).toMatchObject({ conversationId: "c1", agent: "test" });
  expect(run.steps).toMatchObject([
    { kind: "agent" },
    { kind: "retrieval" },
    { kind: "tool", name: "findOrder", arguments: '{"id":1}', error: { message: "No database" } },
  ]);
});

describe("running totals", () => {
  const loop = [call(0, 1000, 50), tool(60), call(100, 2200, 130), tool(160), call(200, 3600, 150)];

  it("become each call's own usage, with or without a chat client", () => {
    expect(countsOf([...client, ...loop])).toEqual(["1000/50", "1200/80", "1400/20"]);
    expect(countsOf([request, ...loop])).toEqual(["1000/50", "1200/80", "1400/20"]);
  });

  it("are found by the finish reason when tools are not traced", () => {
    const spans = [...client, call(0, 1000, 50, { finish: "TOOL_CALLS" }), call(100, 2200, 130)];
    expect(countsOf(spans)).toEqual(["1000/50", "1200/80"]);
  });

  it("start again after an answer", () => {
    expect(countsOf([request, ...loop, call(300, 9000, 400)]).at(-1)).toBe("9000/400");
  });

  it("leave a call's usage unknown when the total did not grow", () => {
    expect(countsOf([...client, call(0, 1000, 50), tool(60), call(100, 1000, 50)])).toEqual(["1000/50", "/"]);
  });

  it("are counted once in a streamed loop, whose spans are nested", () => {
    const inside = { parent: "call0" };
    const run = runOf([...client, call(0, 2200, 130, { ms: 800 }), tool(60, inside), call(100, 2200, 130, inside)]);
    expect(run.usage).toMatchObject({ input: 2200, output: 130 });
    expect(stepsOf(run, "model")).toMatchObject([
      { durationMs: 60, finishReason: "tool_call" },
      { finishReason: "stop" },
    ]);
  });

  it.each([
    ["the application's own loop", [request, call(0, 1000, 50), tool(60), call(100, 1200, 80)], "1200/80"],
    [
      "version 2",
      [request, loop[0], tool(60, { attributes: { "gen_ai.operation.name": "execute_tool" } }), loop[2]],
      "2200/130",
    ],
    [
      "an advisor's loop, which calls the model anew",
      [...client, own("again", "advisor", { parent: "client" }), loop[0], call(100, 2200, 130, { parent: "again" })],
      "2200/130",
    ],
    [
      "a provider's client that has none",
      [...client, loop[0], loop[1], call(100, 2200, 130, { provider: "zhipuai" })],
      "2200/130",
    ],
  ])("are not assumed in %s", (_, spans, last) => {
    expect(countsOf(spans)).toEqual(["1000/50", last]);
  });
});
