import { expect, test } from "vitest";
import { lengthened } from "../../bench/input/conversation.ts";
import { generated } from "../../bench/input/generated.ts";
import { buildLoad, bytesOf, repeatForever, sumCounts } from "../../bench/input/load.ts";
import { Random } from "../../bench/input/random.ts";
import { varied } from "../../bench/input/recorded.ts";
import { decode } from "../../src/otlp/decode.ts";

const load = (changes = {}) =>
  buildLoad({ source: generated, seed: 1, spans: 600, content: true, openRuns: 10, requestSpans: 50, ...changes });
const LOAD = load();
const spansOf = (requests) => requests.flatMap(({ body }) => decode("span", "protobuf", body).records);
const traceIdsOf = (requests) => spansOf(requests).map((span) => span.traceId);

test("a load has exactly the spans asked for, and each run's root comes last", () => {
  const requests = LOAD;
  const lastOfTrace = new Map(spansOf(requests).map((span) => [span.traceId, span]));
  expect(spansOf(requests)).toHaveLength(600);
  expect(sumCounts(requests)).toMatchObject({ spans: 600, runs: lastOfTrace.size });
  for (const span of lastOfTrace.values()) expect(span.parentSpanId).toBe("");
});

test("runs are interleaved and split across requests", () => {
  const [, , third, fourth] = LOAD.map((request) => new Set(traceIdsOf([request])));
  expect([...third].filter((traceId) => fourth.has(traceId)).length).toBeGreaterThan(3);
});

test("the seed decides the input", () => {
  expect(traceIdsOf(load())).toEqual(traceIdsOf(LOAD));
  expect(traceIdsOf(load({ seed: 2, spans: 100 }))).not.toContain(traceIdsOf(LOAD)[0]);
});

test("a span is about 16 KB with content, and small without", () => {
  expect(bytesOf(LOAD) / 600).toBeGreaterThan(13_000);
  expect(bytesOf(LOAD) / 600).toBeLessThan(20_000);
  expect(bytesOf(load({ content: false })) / 600).toBeLessThan(500);
});

test("lengthened runs have about one system prompt and the turns of several runs of one agent", () => {
  function* source() {
    for (let i = 0; ; i++)
      yield { agent: i % 2 ? "odd" : "even", messages: [{ role: "system" }, { role: "user", content: `${i}` }] };
  }
  const { messages } = lengthened(source, 3)(new Random(1)).next().value;
  expect(messages.map(({ role, content }) => content ?? role)).toEqual(["system", "0", "2", "4"]);
});

test("each pass of an endless load has new traces, and names the ones that end", () => {
  const requests = load({ content: false });
  const endless = repeatForever(requests);
  const twoPasses = Array.from({ length: requests.length * 2 }, () => endless.next().value);
  const sent = new Set(traceIdsOf(twoPasses));
  expect(sent.size).toBe(sumCounts(requests).runs * 2);
  expect(new Set(twoPasses.flatMap(({ ends }) => ends.map((end) => end.traceId)))).toEqual(sent);
});

test("a varied transcript has other numbers, which still match each other and stay valid JSON", () => {
  const messages = [
    { role: "system", content: "Rule 12" },
    { role: "user", content: "Order 1234567" },
    { role: "assistant", tool_calls: [{ id: "a", function: { name: "get", arguments: '{"order": 1234567}' } }] },
    { role: "tool", tool_call_id: "a", content: '{"total": 10.05, "note": "\\ud83d\\ude42"}' },
  ];
  const [system, user, assistant, tool] = varied({ agent: "shop", messages }, new Random(1)).messages;
  const [call] = assistant.tool_calls;
  expect(system.content).toBe("Rule 12");
  expect(user.content).not.toBe("Order 1234567");
  expect(user.content).toBe(`Order ${JSON.parse(call.function.arguments).order}`);
  expect(tool.tool_call_id).toBe(call.id);
  expect(JSON.parse(tool.content).note).toBe("🙂");
});
