import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { describe, expect, it } from "vitest";
import { Prices, pricesSchema } from "../../src/pricing/prices.ts";
import { usageFrom } from "../../src/runs/model-steps.ts";

const MILLION = { input: 1_000_000, output: 0 };
const NOW = Date.UTC(2026, 5, 1);

const cost = ({ own = [], usage = MILLION, model = "gpt-4o", ...fields } = {}) =>
  new Prices(pricesSchema.parse(own)).cost({
    provider: "openai",
    host: "",
    model,
    requestModel: model,
    startedAt: NOW,
    usage: usageFrom(usage),
    ...fields,
  });

describe("the first known price is used", () => {
  const own = [{ model: "gpt-4o", input: 1, output: 2 }];
  const said = { billedUsd: 7, estimatedUsd: 9 };

  it.each([
    ["the operator's price", { own, ...said }, { usd: 1, source: "operator" }],
    ["the bill", said, { usd: 7, source: "billed" }],
    ["a bill of nothing", { billedUsd: 0 }, { usd: 0, source: "billed" }],
    ["the list", { estimatedUsd: 9 }, { usd: 2.5, source: "list" }],
    ["the emitter's estimate", { model: "house-7b", estimatedUsd: 9 }, { usd: 9, source: "emitter" }],
  ])("%s", (_, call, expected) => expect(cost(call)).toEqual(expected));

  it.each([
    ["an unknown model", { model: "house-7b" }],
    ["an estimate of nothing", { model: "house-7b", estimatedUsd: 0 }],
    ["a stream without usage", { own, usage: {} }],
    ["a stream that broke before its output was counted", { usage: { input: 100 } }],
    ["a model on the operator's own machine", { provider: "ollama", model: "mistral-small-latest" }],
  ])("and %s has no cost", (_, call) => expect(cost(call)).toBeNull());
});

describe("the price list", () => {
  const claude = (usage) => cost({ provider: "anthropic", model: "claude-sonnet-4-5", usage }).usd;

  it("prices cache reads, five-minute writes and one-hour writes each at their own rate", () => {
    const usage = { input: 100_000, cacheRead: 40_000, cacheWrite: 30_000, cacheWriteHour: 10_000, output: 1000 };
    expect(claude(usage)).toBeCloseTo((30 * 3 + 40 * 0.3 + 20 * 3.75 + 10 * 6 + 15) / 1000, 9);
  });

  it("prices a long input at the higher tier", () => {
    expect(claude({ input: 300_000, output: 1000 })).toBeCloseTo((300 * 6 + 22.5) / 1000, 9);
  });

  it("prices a call at its date", () => {
    expect([Date.UTC(2025, 4), NOW].map((startedAt) => cost({ model: "o3", startedAt }).usd)).toEqual([10, 2]);
  });

  it.each([
    ["a compatible server by its host", { host: "api.groq.com", model: "llama-3.3-70b-versatile" }],
    ["another maker's model behind the OpenAI client", { model: "claude-sonnet-4-5" }],
    ["a model with its provider in front", { provider: "", model: "mistral/mistral-small-latest" }],
    ["a model on Bedrock", { provider: "aws.bedrock", model: "us.anthropic.claude-haiku-4-5-20251001-v1:0" }],
    ["a model on Azure", { provider: "azure.ai.openai" }],
    ["a Grok model", { provider: "x_ai", model: "grok-3" }],
  ])("finds %s", (_, call) => expect(cost(call)?.source).toBe("list"));

  it("gives what the library's own arithmetic gives, for every model priced by tokens", async () => {
    const usage = {
      input: 250_000,
      cacheRead: 9000,
      cacheWrite: 700,
      cacheWriteHour: 300,
      output: 500,
      reasoning: 200,
    };
    const theirs = {
      input_tokens: 250_000,
      cache_read_tokens: 9000,
      cache_write_tokens: 700,
      cache_write_1h_tokens: 300,
      output_tokens: 500,
      output_reasoning_tokens: 200,
    };
    let compared = 0;
    for (const { id: provider, models } of await waitForUpdate()) {
      for (const [index, { id: model }] of models.entries()) {
        const startedAt = NOW + index * 5 * 3_600_000;
        const expected = calcPrice(theirs, model, { providerId: provider, timestamp: new Date(startedAt) });
        const ours = cost({ provider, model, usage, startedAt });
        if (!expected || !ours) continue;
        expect(ours.usd, `${provider} ${model}`).toBeCloseTo(expected.total_price, 9);
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(1000);
  });
});

describe("the operator's prices", () => {
  const price = (model, fields = {}) => ({ model, input: 1, output: 2, ...fields });

  it("match a prefix, and the dated version of a requested model", () => {
    expect(cost({ own: [price("House-*")], model: "house-7b" }).usd).toBe(1);
    expect(cost({ own: [price("gpt-4o")], model: "gpt-4o-2024-08-06", requestModel: "gpt-4o" }).usd).toBe(1);
  });

  it("do not match another model that a gateway fell back to", () => {
    expect(cost({ own: [price("gpt-4o")], model: "gpt-4o-mini", requestModel: "gpt-4o" }).source).toBe("list");
  });

  it("can be limited to a provider and start on a date", () => {
    const own = [price("*", { provider: "groq", input: 5 }), price("*", { from: "2026-07-01", input: 4 }), price("*")];
    expect([NOW, Date.UTC(2026, 6, 2)].map((startedAt) => cost({ own, startedAt }).usd)).toEqual([1, 4]);
  });

  it("price the cache as other input unless they say otherwise", () => {
    const usage = { ...MILLION, cacheRead: 500_000, cacheWrite: 500_000 };
    expect(cost({ own: [price("*", { cache_read: 0.2 })], usage }).usd).toBe(0.6);
  });

  it.each([
    [price("a", { input: -1 }), [0, "input"]],
    [{ model: "a", input: 1 }, [0, "output"]],
    [price("a*b"), [0, "model"]],
    [price("a", { from: "July" }), [0, "from"]],
  ])("name the key that is wrong in %j", (entry, path) => {
    expect(pricesSchema.safeParse([entry]).error.issues.map((issue) => issue.path)).toEqual([path]);
  });

  it("refuse a misspelt key", () => {
    expect(() => pricesSchema.parse([price("a", { cache_reads: 1 })])).toThrow(/cache_reads/);
  });
});
