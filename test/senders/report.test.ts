import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import { senderReport } from "../../src/senders/report.ts";
import { isCachedTokenCount, isModelName, isTokenCount } from "../../src/senders/signs.ts";

/** One trace with one run of one call. */
const trace = (call = {}, run = {}, record = {}) => ({
  calls: [{ id: "a", isSpan: true, isParentless: false, ...record }],
  callKeys: [],
  droppedAttributes: false,
  runs: [
    {
      ...{ startedAt: 0, ending: "normal", hasRoot: true, hasAgent: false, hasTokens: true, content: "text" },
      key: randomUUID(),
      dialects: [],
      calls: [{ id: "a", model: "m", outcome: "stop", input: 2000, cached: 0, output: 9, costSource: "list", ...call }],
      ...run,
    },
  ],
});

const sender = (traces, fields = {}) => ({
  ...{ service: "shop", scope: "unknown", version: "1", firstSeen: 0, lastSeen: 0, spans: 1, logs: 0 },
  ...{ model: traces.length, tool: 0, agent: 0, other: 0, unclassified: 0, unreadKeys: [], suspectedCalls: [] },
  traces,
  ...fields,
});

const report = (senders, { isShortened = false, dropsContent = false } = {}) =>
  senderReport({ from: 0, to: 1, isShortened, hasMoreSenders: false, senders }, { dropsContent, refusals: [] });
const describeOne = (traces, fields, options) => report([sender(traces, fields)], options).senders[0];
const kinds = (...given) => describeOne(...given).missing.map(({ kind }) => kind);

describe("cached tokens", () => {
  const uncounted = [trace({ cached: null })];
  const openaiV2 = { scope: "opentelemetry.util.genai.handler", version: "0.4b0" };

  it("are missing from an instrumentation that never sends them", () => {
    expect(describeOne(uncounted, openaiV2).missing).toMatchObject([
      { message: "`openai-v2` sends no cached tokens, so cost may be too high." },
    ]);
  });

  it("are not missing if any call has a count, or if the gateway's bill is the cost", () => {
    expect(kinds([...uncounted, trace({ cached: 7 })], openaiV2)).toEqual([]);
    expect(kinds([trace({ cached: null, costSource: "billed" })], openaiV2)).toEqual([]);
  });

  it("are not mentioned for an instrumentation that sends them when there are some", () => {
    expect(describeOne(uncounted, { scope: "pydantic-ai" })).toMatchObject({ status: "ok", missing: [], notes: [] });
  });

  it("get only a note for an unknown instrumentation or a newer version, and only if a prompt could be cached", () => {
    const newer = { scope: "@opentelemetry/instrumentation-openai", version: "0.100.0" };
    for (const fields of [{}, newer])
      expect(describeOne(uncounted, fields)).toMatchObject({ missing: [], notes: [expect.stringMatching(/cache/)] });
    expect(describeOne([trace({ cached: null, input: 500 })]).notes).toEqual([]);
  });
});

describe("content", () => {
  const without = trace({}, { content: "none" });

  it("comes with the instrumentation's own setting, and says when the latest runs have it", () => {
    const [gap] = describeOne([without, trace({}, { startedAt: 1 })], { scope: "com.anthropic.sdk.python" }).missing;
    expect(gap.message).toMatch(/^There is no content in 1 of the 2 runs checked.*does not affect the latest run\.$/);
    expect(gap.fix).toContain("ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE");
  });

  it("is not the sender's fault if the collector drops it, and is not expected of embeddings", () => {
    expect(describeOne([without], {}, { dropsContent: true })).toMatchObject({
      missing: [],
      notes: [expect.stringContaining("redaction.content")],
    });
    expect(kinds([trace({ output: null }, { content: "none" })])).toEqual([]);
  });
});

it.each([
  ["vllm.llm_engine", /^vLLM has no setting/],
  ["org.springframework.boot", /spring\.ai\.tools\.observations\.include-content/],
  ["@sentry/node", /recordInputs/],
  ["langsmith", /LANGSMITH_HIDE_INPUTS/],
  ["livekit-agents", /LIVEKIT_TELEMETRY_ALLOW_PII/],
  ["openrouter", /Privacy Mode/],
  ["opentelemetry.instrumentation.bedrock", /TRACELOOP_TRACE_CONTENT/],
])("gives %s its own advice on content", (scope, fix) => {
  expect(describeOne([trace({}, { content: "none" })], { scope }).missing[0].fix).toMatch(fix);
});

it("does not ask for an attribute on the spans of a server that the user cannot change", () => {
  const { missing } = describeOne([trace({ model: "", costSource: "" })], { scope: "vllm.llm_engine" });
  expect(missing).toMatchObject([{ kind: "price", fix: expect.stringContaining("traceparent") }]);
});

it("names the models whose cost is only a lower bound", () => {
  const { missing } = describeOne([trace({ model: "gpt-4o-audio", isCostPartial: true }), trace({})]);
  expect(missing).toMatchObject([{ kind: "price", message: expect.stringMatching(/1 of the 2 .*`gpt-4o-audio`/) }]);
});

describe("a root", () => {
  const rootless = (record) => trace({}, { hasRoot: false }, record);

  it("is missing only from a majority of ended runs that came as spans", () => {
    expect(kinds([rootless(), rootless(), trace()])).toEqual(["root"]);
    expect(kinds([rootless(), trace()])).toEqual([]);
    expect(kinds([trace({}, { hasRoot: false, ending: "open" })])).toEqual([]);
    expect(kinds([rootless({ isSpan: false })])).toEqual([]);
  });

  it("is not expected above single calls, even if they use a tool for structured output", () => {
    for (const outcome of ["stop", "tool_call"])
      expect(kinds([trace({ outcome }, {}, { isParentless: true })])).toEqual([]);
  });
});

describe("records that look like calls, in a service that also has calls which are understood", () => {
  const suspected = {
    sign: "tokens",
    signal: "span",
    hasTrace: true,
    isSettled: true,
    records: 2,
    names: [],
    keys: [],
  };
  const kindsWith = (fields) => kinds([trace()], { suspectedCalls: [{ ...suspected, traces: [[]], ...fields }] });

  it("are reported if they have token counts and their trace has stayed without a call", () => {
    expect(kindsWith({})).toEqual(["run"]);
  });

  it("are not reported for a known instrumentation, whose dialect ignores them on purpose", () => {
    expect(kinds([trace()], { scope: "gemini-cli", suspectedCalls: [{ ...suspected, traces: [[]] }] })).toEqual([]);
  });

  it.each([{ isSettled: false }, { sign: "request" }, { hasTrace: false }, { traces: [trace().runs] }])(
    "are not reported with %j",
    (fields) => expect(kindsWith(fields)).toEqual([]),
  );
});

it("does not blame the set-up for the usage of a stream that was cut short", () => {
  const unmetered = (outcome) => trace({ outcome, input: null, output: null });
  expect(kinds([trace(), trace(), unmetered("")])).toEqual([]);
  expect(kinds([trace(), trace(), unmetered("stop")])).toEqual(["usage"]);
});

it("counts a run with two traces once", () => {
  const joined = trace();
  expect(describeOne([joined, { ...joined, calls: [] }]).sample).toMatchObject({ runs: 1, model_calls: 1 });
});

it("says that nothing is about AI only if it has read everything", () => {
  expect(report([sender([])]).missing).toMatchObject([{ kind: "run" }]);
  expect(report([sender([])], { isShortened: true })).toMatchObject({ missing: [], truncated: true });
  expect(report([sender([], { unclassified: 1 })]).missing).toEqual([]);
});

it.each([
  [
    isTokenCount,
    "promptTokens mlflow.chat.tokenUsage llm.tokens.in input_token_count",
    "auth.token_id max_output_tokens",
  ],
  [isModelName, "model x.model_name ai.model.id", "device.model.name db.model remodel"],
  [isCachedTokenCount, "cache_hit_tokens usage.tokens.cached", "cache.hit cache_creation_tokens cache_miss_tokens"],
])("recognises keys by their names (%#)", (test, yes, no) => {
  expect(`${yes} ${no}`.split(" ").filter(test).join(" ")).toBe(yes);
});
