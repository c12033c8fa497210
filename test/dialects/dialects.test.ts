/** The suite that every dialect passes. A new one joins it with a recording or a written case. */
import { describe, expect, it } from "vitest";
import { dialectOf, LOG_DIALECTS, SPAN_DIALECTS } from "../../src/dialects/dialects.ts";
import { read } from "../../src/dialects/read.ts";
import { assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import { blankSpan } from "../../src/otlp/record.ts";
import { Prices } from "../../src/pricing/prices.ts";
import { assemble } from "../../src/runs/assemble.ts";
import { textsOf } from "../../src/search/run-texts.ts";
import { recordings, runsOf, stepsOf } from "../support/runs.ts";
import { writtenCases } from "./written-cases.ts";

const ENDINGS = { ratelimit: "error", overloaded: "error", limit: "error", interrupt: "waiting" };
const ERROR_CLASSES = { ratelimit: "rate_limit", overloaded: "overloaded", fallback: "rate_limit" };

// A request that a gateway refuses never reaches the provider, whose log is the truth here.
const cases = [...recordings(), ...writtenCases()].filter(({ scenario }) => scenario !== "refused");

describe.each(cases)("$name", ({ name, records, scenario, truth, visible = {} }) => {
  const runs = runsOf(records);
  const models = runs.flatMap((run) => stepsOf(run, "model"));
  const tools = runs.flatMap((run) => stepsOf(run, "tool"));
  const total = (count) => runs.reduce((sum, run) => sum + (run.usage[count] ?? 0), 0);

  it("counts the calls and tokens that were served", () => {
    expect(models).toHaveLength(truth.model_calls);
    expect(tools).toHaveLength(truth.tool_calls_requested);
    if (visible.usage === false || visible.usage_is_wrong) return;
    expect([total("input"), total("output")]).toEqual([truth.input_tokens, truth.output_tokens]);
    if (visible.cached_tokens !== false && "cached_input_tokens" in truth) {
      expect(total("cacheRead")).toBe(truth.cached_input_tokens);
    }
    const sourceOf = ({ gateway }) => (gateway === "litellm" ? "billed" : "list");
    for (const call of models) expect(call.cost?.source).toBe(call.error ? undefined : sourceOf(call));
  });

  it("tells how the run went", () => {
    expect(runs.at(-1).ending).toBe(ENDINGS[scenario] ?? "normal");
    expect(runs.flatMap((run) => run.flaws)).toEqual([]);
    const classes = new Set(models.flatMap((call) => call.error?.class ?? []));
    // Sentry's span says only "internal_error".
    const expected = name === "sentry-openai/ratelimit" ? "unknown" : ERROR_CLASSES[scenario];
    expect([...classes]).toEqual(expected ? [expected] : []);
    for (const use of tools) {
      expect(use.name).toBe(scenario === "unknowntool" ? "get_forecast" : "get_weather");
      if (visible.tool_arguments) expect(JSON.parse(use.arguments)).toEqual({ city: "Lisbon" });
      if (scenario === "toolerror") expect(use.error !== null || /unavailable/.test(use.result)).toBe(true);
      if (scenario === "ok") expect(use.error).toBeNull();
    }
    if (visible.tool_definitions) expect(models[0].tools.map((tool) => tool.name)).toEqual(["get_weather"]);
  });

  it("can be found by what was said, and not by the JSON around it", () => {
    const texts = runs.flatMap((run) => textsOf(run).texts);
    const said = models.flatMap(({ input, output }) => [input?.findLast(({ role }) => role === "user"), output]);
    for (const message of said) if (message?.text) expect(texts).toContain(message.text);
    if (visible.tool_arguments && tools.length > 0) expect(texts.join()).toMatch(/"city": ?"Lisbon"/);
    expect(texts.join()).not.toMatch(/"(role|parts|toolCalls)":/);
  });

  it("loses nothing by reading only the recent messages", () => {
    const fromWhole = runs.flatMap(({ traceId }) => {
      const observations = records
        .filter((record) => assignTraceId(record) === traceId)
        .map((one) => read(one, "whole"));
      return assemble(traceId, observations, { prices: new Prices(), quiet: true });
    });
    expect(runs).toEqual(fromWhole);
  });
});

it("has a case for every emitter's dialect", () => {
  const met = new Set(cases.flatMap(({ records }) => records.map((record) => read(record, "recent").dialect)));
  const unmet = [...SPAN_DIALECTS, ...LOG_DIALECTS].map(({ name }) => name).filter((name) => !met.has(name));
  // These report no tool call or no agent, so they have tests of their own.
  expect(new Set(unmet)).toEqual(new Set(["runlight", "evaluation", "transcript", "vllm"]));
});

describe("spans with the same attribute keys", () => {
  const spans = cases.flatMap(({ records }) => records.filter(({ signal }) => signal === "span"));

  it.each(SPAN_DIALECTS.filter((dialect) => !dialect.matchesByValue))(
    "can share the answer of $name, which reads only the keys and the scope's name",
    (dialect) => {
      const only = (allowed) => new Proxy(allowed, { get: (target, key) => target[key] ?? expect.unreachable(key) });
      for (const span of spans) {
        const attributes = only({ has: (key) => span.attributes.has(key) });
        const visible = only({ signal: "span", scope: only({ name: span.scope.name }), attributes });
        expect(dialect.matches(visible)).toBe(dialect.matches(span));
      }
    },
  );

  it("still get their dialect from their own scope, name and values", () => {
    const dialectName = (scope, name, op) => {
      const span = blankSpan(new Attributes(), { name: scope, version: "" });
      return dialectOf({ ...span, name, attributes: Attributes.of({ "sentry.op": op }) }).name;
    };
    expect(dialectName("app", "chat", "http")).toBe("genai");
    expect(dialectName("app", "chat", "gen_ai.chat")).toBe("sentry");
    expect(dialectName("app", "litellm_request", "http")).toBe("litellm");
    expect(dialectName("pipecat", "chat", "gen_ai.chat")).toBe("pipecat");
    expect(dialectName("app", "chat", "http")).toBe("genai");
  });
});
