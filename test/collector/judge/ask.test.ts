import { afterAll, describe, expect, test } from "vitest";
import { ask } from "../../../collector/judge/ask.ts";
import { Backoff } from "../../../collector/judge/backoff.ts";
import { JudgeCosts } from "../../../src/judge/cost.ts";
import { buildPrompt } from "../../../src/judge/prompt.ts";
import { judgeSchema } from "../../../src/judge/settings.ts";
import { Prices } from "../../../src/pricing/prices.ts";
import { reply, run } from "../../detectors/builders.ts";
import { startProvider } from "../../support/provider.ts";

let scripted;
const provider = await startProvider(() => scripted);
afterAll(() => provider.stop());

const settings = judgeSchema.parse({ url: `${provider.url}/v1/?api-version=1`, model: "judge", api_key: "sk-secret" });
const costs = new JudgeCosts(settings, new Prices([{ model: "judge", input: 1, cache_read: 0, output: 10 }]));
const prompt = buildPrompt(run([reply("Hi")]), [{ label: "rude", ask: "Rude?", severity: "error" }], settings);
const RESERVED = costs.estimate(prompt, 0).max_usd;
const content = JSON.stringify({ rude: { reason: "It is polite.", yes: false, step: null, quote: null } });
const completion = (choice, usage) => ({
  body: { choices: [{ message: { content }, finish_reason: "stop", ...choice }], usage },
});
const refusal = (status, error, headers) => ({
  status,
  headers,
  body: { error: { message: "Key sk-secret", ...error } },
});
const USAGE = { prompt_tokens: 1000, completion_tokens: 100 };

function asking(script, own = {}, stop = undefined) {
  scripted = script;
  return ask(prompt, { ...settings, ...own }, costs, stop);
}

test("a call goes to chat/completions with the key, and costs what its usage says", async () => {
  const result = await asking(
    completion({}, { ...USAGE, total_tokens: 1300, prompt_tokens_details: { cached_tokens: 500 } }),
  );
  expect(provider.requests.at(-1)).toMatchObject({
    path: "/v1/chat/completions?api-version=1",
    headers: { authorization: "Bearer sk-secret" },
  });
  const usd = expect.closeTo(0.0035, 9);
  expect(result).toMatchObject({
    outcome: "answered",
    inputTokens: 1000,
    outputTokens: 300,
    costUsd: usd,
    chargedUsd: usd,
  });
});

test.each([
  ["no usage", completion({}), "answered", ""],
  ["a usage of zero", completion({}, { prompt_tokens: 0, completion_tokens: 0 }), "answered", ""],
  ["a negative usage", completion({}, { ...USAGE, completion_tokens: -9e6 }), "answered", ""],
  ["a web page", { body: "<html>Sign in</html>" }, "failed", "the reply is not a chat completion"],
  [
    "no end",
    { body: { ...completion({}, USAGE).body, pad: "x".repeat(2 ** 21) } },
    "failed",
    "the reply is not a chat completion",
  ],
  ["a lost connection", { interruption: "reset" }, "failed", expect.stringContaining("the connection failed")],
  ["a gateway's timeout", { status: 504, body: "" }, "failed", "HTTP 504 (Gateway Timeout)"],
])("a reply with %s has an unknown cost, and is charged all that was reserved", async (_, script, outcome, error) => {
  expect(await asking(script)).toMatchObject({ outcome, error, costUsd: null, chargedUsd: RESERVED });
});

test.each([
  [{ finish_reason: "length" }, "the answer was cut off at max_output_tokens"],
  [{ message: { content: null, refusal: "I cannot help." } }, "the model refused to answer"],
  [{ message: { content: null, tool_calls: [{ id: "1" }] } }, "the answer does not match the schema"],
])("the choice %j is invalid, and is paid for", async (choice, error) => {
  expect(await asking(completion(choice, USAGE))).toMatchObject({
    outcome: "invalid",
    error,
    costUsd: expect.closeTo(0.002, 9),
  });
});

test.each([
  [
    refusal(400, { code: "context_length_exceeded", param: "messages" }),
    { outcome: "rejected", error: "HTTP 400 (context_length_exceeded: messages)" },
  ],
  [refusal(401, { code: "invalid_api_key", param: null }), { outcome: "failed", error: "HTTP 401 (invalid_api_key)" }],
  [refusal(429, { code: "rate_limit_exceeded" }, { "retry-after": "7" }), { outcome: "failed", retryAfterMs: 7000 }],
  [refusal(500, { code: "Key sk-secret" }), { outcome: "failed", error: "HTTP 500 (Internal Server Error)" }],
  [
    refusal(307, {}, { location: "/v2/chat/completions" }),
    { outcome: "failed", error: "HTTP 307 (Temporary Redirect)" },
  ],
])("an error status is free, and its text is not quoted (%#)", async (script, expected) => {
  expect(await asking(script)).toMatchObject({ ...expected, costUsd: 0, chargedUsd: 0 });
});

test("a call that gets no reply ends at the timeout or when the collector stops", async () => {
  const never = new Promise(() => {});
  expect(await asking(never, { timeout: 50 })).toMatchObject({ error: "no reply in 0.05 s", chargedUsd: RESERVED });
  expect(await asking(never, {}, AbortSignal.abort())).toMatchObject({
    outcome: "failed",
    error: "the collector stopped",
  });
});

describe("the pause after a call", () => {
  const pauses = (...results) => {
    const backoff = new Backoff(60_000);
    return results.map((result) => {
      backoff.note({ error: "why", ...(typeof result === "string" ? { outcome: result } : result) }, 0);
      return backoff.pausedUntil / 60_000;
    });
  };

  test("doubles with each failure up to half an hour, and ends with an answer", () => {
    expect(pauses(...Array(7).fill("failed"), "answered", "failed")).toEqual([1, 2, 4, 8, 16, 30, 30, 0, 1]);
  });
  test("comes with a lasting error from the third call without an answer, until the next answer", () => {
    const backoff = new Backoff(0);
    const errors = ["failed", "invalid", "rejected", "answered"].map((outcome) => {
      backoff.note({ outcome, error: outcome }, 0);
      return backoff.lastingError;
    });
    expect(errors).toEqual([undefined, undefined, "rejected", undefined]);
  });
  test("is at least what the server asks for", () => {
    expect(pauses({ outcome: "failed", retryAfterMs: 300_000 })).toEqual([5]);
  });
  test("begins only with the third bad answer in a row, because one run can cause a bad answer", () => {
    expect(pauses("invalid", "rejected", "invalid", "invalid")).toEqual([0, 0, 1, 2]);
  });
});
