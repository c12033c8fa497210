import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { describe, expect, it } from "vitest";
import { estimateUsd, loadPrices } from "../../sdk/src/calls/cost.ts";
import { Prices, pricesSchema } from "../../src/pricing/prices.ts";

const MILLION = { input: 1_000_000, output: 0 };
const NOW = Date.UTC(2026, 5, 1);

const cost = ({ own = [], usage = MILLION, model = "gpt-4o", ...fields } = {}) =>
  new Prices(pricesSchema.parse(own)).cost({
    provider: "openai",
    host: "",
    model,
    requestModel: model,
    startedAt: NOW,
    usage,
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
  ])("%s", (_, call, expected) => expect(cost(call)).toMatchObject(expected));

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
        // The list has no fee for the search that this model always makes.
        if (!expected || !ours || ours.parts.some(({ name }) => name === "web_search")) continue;
        expect(ours.usd, `${provider} ${model}`).toBeCloseTo(expected.total_price, 9);
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(1000);
  });
});

const SMALL = { input: 1000, output: 100 };
const priced = (usd, missing = []) => ({ usd: expect.closeTo(usd, 9), missing });

describe("media tokens", () => {
  const realtime = (usage) => cost({ model: "gpt-realtime", usage });

  it("are priced apart from text, in the cache too", () => {
    const usage = {
      input: 5000,
      cacheRead: 1500,
      audioInput: 3000,
      audioCacheRead: 1000,
      output: 300,
      audioOutput: 200,
    };
    expect(realtime(usage).parts.map(({ name, count, rate }) => [name, count, rate])).toEqual([
      ["input", 1500, 4],
      ["cache_read", 500, 0.4],
      ["audio_input", 2000, 32],
      ["audio_cache_read", 1000, 0.4],
      ["output", 100, 16],
      ["audio_output", 200, 64],
    ]);
  });

  it.each([
    { input: 1000, cacheRead: 900, audioInput: 800, output: 10 },
    { input: 1000, audioInput: 5000, imageInput: 5000, output: 10, audioOutput: 99, reasoning: 5 },
    { input: 1000, audioCacheRead: 400, cacheWriteHour: 70, output: 10 },
  ])("never make a token count twice or not at all, even in %j", (usage) => {
    const counts = realtime(usage).parts.map(({ count }) => count);
    expect([counts.reduce((a, b) => a + b), Math.min(...counts) > 0]).toEqual([1010, true]);
  });

  it.each([
    ["gpt-4o", { imageInput: 800 }, priced(0.0035)],
    ["gemini-2.5-pro", { audioInput: 800 }, priced(0.00225)],
    ["gpt-image-1", { imageOutput: 100 }, priced(0.009)],
    ["gpt-4o-audio-preview", { audioInput: 1000, audioOutput: 100 }, priced(0.048)],
    ["gpt-realtime", { audioInput: 0 }, priced(0.0056)],
    ["gpt-4o", { audioOutput: 100 }, priced(0.0035, ["audio_output"])],
    ["gpt-realtime", {}, priced(0.0056, ["media_tokens"])],
    ["gemini-2.5-flash-image", {}, priced(0.00055, ["media_tokens"])],
  ])("of %s with %j are priced in full or named as missing", (model, media, expected) => {
    expect(cost({ model, usage: { ...SMALL, ...media } })).toMatchObject(expected);
  });
});

describe("a service tier", () => {
  it.each([
    ["openai", "gpt-5", "flex", 0.5],
    ["openai", "gpt-5", "priority", 2],
    ["openai", "gpt-4o", "batch", 0.5],
    ["azure.ai.openai", "gpt-4.1", "priority", 1.75],
    ["anthropic", "claude-sonnet-4-5", "batch", 0.5],
    ["anthropic", "claude-3-5-haiku-latest", "batch", 0.5],
    ["gcp.gemini", "gemini-2.5-pro", "flex", 0.5],
    ["gcp.vertex_ai", "gemini-2.5-flash", "priority", 1.8],
    ["aws.bedrock", "amazon.nova-pro-v1:0", "priority", 1.75],
    ["groq", "llama-3.3-70b-versatile", "flex", 1],
  ])("of %s makes %s on %s cost %d times as much", (provider, model, serviceTier, factor) => {
    const call = { provider, model, usage: SMALL };
    expect(cost({ ...call, serviceTier })).toMatchObject(priced(cost(call).usd * factor));
  });

  it("keeps its ratio to the standard price from before a price cut", () => {
    expect(cost({ model: "o3", serviceTier: "flex", startedAt: Date.UTC(2025, 4) }).usd).toBe(5);
  });

  it("does not change the fee for a search", () => {
    const call = { provider: "anthropic", model: "claude-3-7-sonnet-latest", serviceTier: "batch", usage: SMALL };
    expect(cost({ ...call, hostedTools: { web_search: 1 } }).parts.at(-1)).toMatchObject({ usd: 0.01 });
  });

  it("with an unknown surcharge gives a lower bound, and with an unknown discount no cost", () => {
    const call = { provider: "mistral_ai", model: "mistral-small-latest" };
    expect(cost({ ...call, serviceTier: "priority" })).toMatchObject(priced(cost(call).usd, ["service_tier"]));
    expect(cost({ ...call, serviceTier: "flex" })).toBeNull();
  });

  it("and media cost what the library says, for every model that it has a tier's prices for", async () => {
    const usage = { input: 9000, cacheRead: 2000, audioInput: 3000, audioCacheRead: 500, imageInput: 700 };
    const theirs = {
      input_tokens: 9000,
      cache_read_tokens: 2000,
      input_audio_tokens: 3000,
      cache_audio_read_tokens: 500,
      input_image_tokens: 700,
      cache_image_read_tokens: 0,
      output_tokens: 400,
      output_image_tokens: 100,
    };
    const startedAt = Date.UTC(2026, 11, 1);
    let compared = 0;
    for (const { id: provider, models } of await waitForUpdate()) {
      for (const { id: model, price_variants = [] } of models) {
        for (const { when } of price_variants) {
          const serviceTier = when.service_tier ?? when.processing;
          const ours = cost({
            provider,
            model,
            startedAt,
            serviceTier,
            usage: { ...usage, output: 400, imageOutput: 100 },
          });
          const options = { providerId: provider, timestamp: new Date(startedAt), priceContext: when };
          const expected = calcPrice(theirs, model, options);
          if (!serviceTier || !ours || !expected) continue;
          expect(ours.usd, `${model} ${serviceTier}`).toBeCloseTo(expected.total_price, 9);
          compared++;
        }
      }
    }
    expect(compared).toBeGreaterThan(150);
  });
});

describe("hosted tools", () => {
  it.each([
    ["gpt-4o", { web_search: 2, file_search: 4 }, priced(0.0335)],
    ["gpt-4o", { code_interpreter: 1 }, priced(0.0035, ["code_interpreter"])],
    ["gpt-4o-search-preview", undefined, priced(0.0285)],
    ["gemini-2.5-flash", { web_search: 3 }, priced(0.03555)],
    ["gemini-3-flash-preview", { web_search: 3 }, priced(0.0428)],
  ])("of %s used %j times are priced or named as missing", (model, hostedTools, expected) => {
    expect(cost({ model, usage: SMALL, hostedTools })).toMatchObject(expected);
  });
});

it("the SDK's estimate is the collector's list price", async () => {
  await loadPrices();
  const usage = { input: 9000, cacheRead: 2000, audioInput: 3000, output: 400, reasoning: 100, audioOutput: 50 };
  for (const [provider, host, model] of [
    ["openai", "api.openai.com", "gpt-5"],
    ["openai", "localhost", "gpt-realtime"],
    ["openai", "gateway.internal", "anthropic/claude-sonnet-4-5"],
    ["gcp.vertex_ai", "aiplatform.googleapis.com", "gemini-2.5-flash"],
    ["deepseek", "api.deepseek.com", "deepseek-chat"],
  ]) {
    for (const serviceTier of ["", "priority", "batch"]) {
      const [called, reply] = [
        { provider, host, model, requestModel: model },
        { usage, serviceTier, hostedTools: { web_search: 2 } },
      ];
      const collected = cost({ ...called, ...reply });
      expect(estimateUsd(called, reply, NOW)).toBe(collected?.usd);
      if (serviceTier === "") expect(collected.usd).toBeGreaterThan(0);
    }
  }
});

describe("the operator's prices", () => {
  const price = (model, fields = {}) => ({ model, input: 1, output: 2, ...fields });

  it("state media, hosted tools and tiers", () => {
    const own = [
      price("*", { service_tier: "flex", input: 0.5, audio_input: 10, hosted_tools: { code_interpreter: 30 } }),
      price("*"),
    ];
    const call = { own, usage: { ...SMALL, audioInput: 400 }, hostedTools: { code_interpreter: 2 } };
    expect(cost({ ...call, serviceTier: "flex" })).toMatchObject(priced(0.0645));
    expect(cost({ ...call, serviceTier: "priority" })).toMatchObject(
      priced(0.0012, ["audio_input", "code_interpreter", "service_tier"]),
    );
  });

  it("give way to a bill if they cover only a part of the call", () => {
    expect(cost({ own: [price("*")], hostedTools: { web_search: 1 }, billedUsd: 7 })).toMatchObject(priced(7));
  });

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

it.each(["amazon.nova-pro-v1:0", "meta.llama3-70b-instruct-v1:0"])("prices %s also without its vendor", (id) => {
  const call = { provider: "aws.bedrock", usage: SMALL };
  const model = id.slice(id.indexOf(".") + 1);
  expect(cost({ ...call, model }).usd).toBe(cost({ ...call, model: id }).usd);
  expect(cost({ ...call, model, provider: "" })).toBeNull();
});
