import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { context, trace } from "@opentelemetry/api";
import { VERSION } from "openai/version";
import { describe, expect, test } from "vitest";
import { flush } from "../../sdk/src/index.ts";
import { CLIENTS } from "./support/clients.ts";
import { API_KEY, user, useSdk } from "./support/recording.ts";
import {
  APPROVING_APP,
  BACKGROUND_APPS,
  CANCELLING_APP,
  COMPACTING_APP,
  FAILING_SHELL,
  runAgainstServer,
  TOOL_APPS,
} from "./support/responses-apps.ts";
import { say } from "./support/script.ts";

const sdk = useSdk();
const totals = (run) => [run.model_calls, run.tool_calls, run.input_tokens, run.ending];
const messagesOf = (span, side) => JSON.parse(span.attributes[`gen_ai.${side}.messages`]);

test("the clients under test are of the major that was asked for", () => {
  expect(VERSION).toMatch(process.env.TEST_CLIENTS ? /^7\./ : /^6\./);
});

describe.concurrent.each(Object.entries(CLIENTS))("%s", (name, { agent, provider }) => {
  test("gives one whole run for each of two concurrent tool loops, one plain and one streamed", async () => {
    const { value, runs, calls, tools, spans, wire } = await sdk.record(
      () => Promise.all([agent(sdk.provider.url, "lookup 100", false), agent(sdk.provider.url, "lookup 300", true)]),
      { close: false },
    );
    // A call that names its predecessor repeats no prompt, so it gets the default of 100 tokens.
    const streamedInput = ["OpenAI Responses", "Gemini Interactions"].includes(name) ? 400 : 600;
    expect(value).toEqual(["Hello.", "Hello."]);
    expect(runs.map(totals)).toEqual([
      [2, 1, 200, "normal"],
      [2, 1, streamedInput, "normal"],
    ]);
    for (const run of runs) {
      expect(run).toMatchObject({ cached_input_tokens: 80, output_tokens: 40, labels: [], has_tool_definitions: true });
      expect(run.cost_usd).toBeGreaterThan(0);
    }
    expect(calls.map((call) => call.provider)).toEqual(Array(4).fill(provider));
    expect(tools.map((step) => [step.name, step.outcome])).toEqual(Array(2).fill(["lookup", "ok"]));
    expect(calls.filter((call) => call.time_to_first_token_ms > 0).length).toBe(2);

    const outputs = spans.filter((span) => span.attributes["runlight.api"]).map((span) => messagesOf(span, "output"));
    const said = outputs.map(
      ([{ parts }]) => parts[0].content ?? JSON.stringify(parts[0].arguments).replace(/\W/g, ""),
    );
    expect(said.sort()).toEqual(["Hello.", "Hello.", "querylookup100", "querylookup300"]);
    expect(wire).not.toContain(API_KEY);
  });
});

describe.concurrent("failures", () => {
  const RETRYING = [
    "OpenAI chat",
    "Anthropic",
    "Gemini Interactions",
    "Bedrock",
    "Vercel AI SDK on Responses",
    "LangChain",
  ];
  test.each(RETRYING)("a retry by %s is a second attempt in the same run", async (name) => {
    const { runs, calls } = await sdk.record(() => CLIENTS[name].agent(sdk.provider.url, `busy ${name}`, false));
    expect(calls.map((call) => [call.attempt, call.error_class])).toEqual([
      [1, "rate_limit"],
      [2, ""],
    ]);
    expect(runs).toMatchObject([{ ending: "normal", labels: ["capacity_error"] }]);
  });

  test("an error inside a 200 stream fails the call, in every API", async () => {
    const names = ["OpenAI chat", "OpenAI Responses", "Anthropic", "Gemini", "Gemini Interactions", "Bedrock"];
    const { runs, calls } = await sdk.record(() =>
      Promise.allSettled(names.map((name) => CLIENTS[name].agent(sdk.provider.url, "midstream", true))),
    );
    expect(calls.map((call) => [call.error_class, call.output_tokens])).toEqual(names.map(() => ["overloaded", null]));
    expect(runs.map((run) => run.ending)).toEqual(names.map(() => "error"));
  });

  test("a gateway's error in a plain 200 reply fails the call", async () => {
    const { calls } = await sdk.record(() => sdk.ask(say({ body: { error: { code: 429, message: "Slow down" } } })));
    expect(calls).toMatchObject([{ error_class: "rate_limit", error_message: "Slow down" }]);
  });

  test("an error as plain JSON in place of a stream fails the call, although Gemini's client reads no further", async () => {
    const body = { error: { code: 503, status: "UNAVAILABLE", message: "The model is overloaded." } };
    const { runs, calls } = await sdk.record(() => CLIENTS.Gemini.agent(sdk.provider.url, say({ body }), true));
    expect(calls).toMatchObject([{ error_class: "overloaded", error_message: body.error.message }]);
    expect(runs).toMatchObject([{ ending: "error" }]);
  });

  test("a refusal keeps the provider's code, the wait and the headroom, and flush ends its run", async () => {
    const headers = {
      "retry-after": "7",
      "x-ratelimit-limit-requests": "200",
      "x-ratelimit-remaining-requests": "0",
      "anthropic-ratelimit-tokens-limit": "1000",
      "anthropic-ratelimit-tokens-remaining": "250",
    };
    const body = { error: { code: "rate_limit_exceeded", message: "Too many" } };
    const { runs, calls } = await sdk.record(
      () => sdk.ask(say({ status: 429, headers, body }), {}, { maxRetries: 0 }),
      {
        close: false,
      },
    );
    expect(calls).toMatchObject([
      {
        error_type: "rate_limit_exceeded",
        http_status: 429,
        retry_after_ms: 7000,
        requests_headroom: 0,
        tokens_headroom: 0.25,
      },
    ]);
    expect(runs).toMatchObject([{ ending: "error" }]);
  });

  test("Gemini's daily quota is told from a rate limit by the error's details", async () => {
    const details = [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProject" }] }, { retryDelay: "59s" }];
    const body = { error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "Resource exhausted", details } };
    const { calls } = await sdk.record(() => CLIENTS.Gemini.agent(sdk.provider.url, say({ status: 429, body })));
    expect(calls).toMatchObject([{ error_class: "quota_exhausted", retry_after_ms: 59_000 }]);
  });

  test("a stream that closes early, and one that loses its connection, are connection errors", async () => {
    const drain = async (prompt) => {
      for await (const _ of await sdk.ask(prompt, { stream: true }));
    };
    const { calls } = await sdk.record(() => Promise.allSettled([drain("cut"), drain("reset")]));
    expect(calls.map((call) => call.error_class)).toEqual(["connection", "connection"]);
  });

  test("the client's own deadline is a timeout, and its caller's abort is no error", async () => {
    const ask = (signal) => sdk.ask("slow", {}, { timeout: 50, maxRetries: 0, signal });
    const timedOut = await sdk.record(() => Promise.allSettled([ask(), ask(new AbortController().signal)]));
    expect(timedOut.calls).toMatchObject([{ error_class: "timeout" }, { error_class: "timeout" }]);

    const aborted = await sdk.record(() => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), 50);
      return sdk.ask("slow", {}, { signal: controller.signal });
    });
    expect(aborted.calls).toMatchObject([{ error_class: "" }]);
    expect(aborted.runs).toMatchObject([{ ending: "cancelled", failed: false }]);
  });
});

describe.concurrent("what a span records", () => {
  test("the requested and the answering model, reasoning tokens, the finish reason and the cost", async () => {
    const { spans, calls } = await sdk.record(() => sdk.ask(say({ model: "gpt-4o-2024-08-06" }), { max_tokens: 9 }));
    expect(calls).toMatchObject([{ request_model: "gpt-4o", model: "gpt-4o-2024-08-06", reasoning_tokens: 5 }]);
    expect(spans).toMatchObject([
      { attributes: { "gen_ai.response.finish_reasons": '["stop"]', "gen_ai.request.max_tokens": "9" } },
    ]);
    expect(Number(spans[0].attributes["runlight.cost.usd"])).toBeCloseTo(calls[0].cost_usd, 10);
  });

  test("an embedding's tokens, but neither its text nor its vector", async () => {
    const request = { model: "text-embedding-3-small", input: "a document", encoding_format: "float" };
    const { value, calls, wire } = await sdk.record(() => sdk.openai.embeddings.create(request));
    expect(value.data[0].embedding).toHaveLength(1536);
    expect(calls).toMatchObject([{ model: "text-embedding-3-small", input_tokens: 100, output_tokens: 0 }]);
    expect(wire).not.toMatch(/a document|0\.125/);
  });

  test("a chat call on a path of the gateway's own, and one whose body is a Request or bytes", async () => {
    const init = { method: "POST", body: JSON.stringify({ model: "gpt-4o", messages: user("hi") }) };
    const chat = `${sdk.provider.url}/v1/chat/completions`;
    const { calls } = await sdk.record(async () => {
      await (await fetch(`${sdk.provider.url}/llm`, init)).json();
      await (await fetch(new Request(chat, init))).json();
      await (await fetch(new URL(chat), { ...init, body: Buffer.from(init.body) })).json();
    });
    expect(calls.map((call) => [call.request_model, call.input_tokens])).toEqual(Array(3).fill(["gpt-4o", 100]));
  });
});

describe.concurrent("more than a function loop", () => {
  const record = (app) => sdk.record(() => runAgainstServer(app), { close: false });

  test.each(Object.keys(TOOL_APPS))("the tool %s is a step of one run, and is no unknown tool", async (name) => {
    const { error, runs, tools } = await record(TOOL_APPS[name]);
    expect(error).toBeUndefined();
    expect(runs).toMatchObject([{ model_calls: 2, ending: "normal", labels: [] }]);
    expect(tools).toMatchObject([{ name, outcome: "ok" }]);
  });

  test("a shell command that exits with an error is a failed tool call", async () => {
    expect((await record(FAILING_SHELL)).tools).toMatchObject([{ name: "shell", outcome: "error" }]);
  });

  test.each(Object.keys(BACKGROUND_APPS))("%s counts once, with its final usage", async (name) => {
    const { value, runs } = await record(BACKGROUND_APPS[name]);
    expect(value).toBe("Done.");
    expect(runs).toMatchObject([
      { model_calls: 1, input_tokens: 100, output_tokens: 20, ending: "normal", labels: [] },
    ]);
  });

  test("a background response that is cancelled keeps its usage", async () => {
    const { runs } = await record(CANCELLING_APP);
    expect(runs).toMatchObject([{ model_calls: 1, input_tokens: 100, ending: "cancelled", failed: false }]);
  });

  test("a compaction in the middle of a loop is a call of that run, and the loop goes on after it", async () => {
    const { value, runs } = await record(COMPACTING_APP);
    expect(value).toBe("Done.");
    expect(runs).toMatchObject([{ model_calls: 3, tool_calls: 1, input_tokens: 300, ending: "normal", labels: [] }]);
    expect(runs[0].cost_usd).toBeGreaterThan(0);
  });

  test("the approval of a hosted MCP call continues the run that asked for it", async () => {
    expect((await record(APPROVING_APP)).runs).toMatchObject([{ model_calls: 2, ending: "normal", labels: [] }]);
  });

  test("the tokens of Anthropic's compaction are counted", async () => {
    const answer = { input_tokens: 23_000, output_tokens: 1000 };
    const compaction = { type: "compaction", input_tokens: 180_000, output_tokens: 3500 };
    const usage = { ...answer, iterations: [compaction, { type: "message", ...answer }] };
    const body = { type: "message", content: [{ type: "text", text: "Done." }], stop_reason: "end_turn", usage };
    const { beta } = new Anthropic({ baseURL: sdk.provider.url, apiKey: API_KEY });
    const request = { model: "claude-sonnet-4-6", max_tokens: 50, messages: user(say({ body })) };
    const { calls } = await sdk.record(() => beta.messages.create(request));
    expect(calls).toMatchObject([{ input_tokens: 203_000, output_tokens: 4500 }]);
  });
});

describe.concurrent("runs without a helper", () => {
  test("loops stay apart when a server gives every tool call the same id", async () => {
    const { runs } = await sdk.record(() =>
      Promise.all([60, 10, 30].map((ms, i) => sdk.agent(`samecallid ${i + 1}00`, () => sleep(ms, "nothing")))),
    );
    expect(runs.map(totals)).toEqual([200, 400, 600].map((input) => [2, 1, input, "normal"]));
  });

  test("a retry in the middle of a loop stays in it", async () => {
    const { runs } = await sdk.record(() => sdk.agent("busymidway"));
    expect(runs.map(totals)).toEqual([[3, 1, 200, "normal"]]);
  });

  test("the same request again is a new run when the client says that it is no retry", async () => {
    const { runs } = await sdk.record(async () => {
      await sdk.ask("busy twice", {}, { maxRetries: 0 }).catch(() => {});
      await sdk.ask("busy twice", {}, { maxRetries: 0 });
    });
    expect(runs.map((run) => run.ending).sort()).toEqual(["error", "normal"]);
  });

  test("a flush between two attempts does not fail the run", async () => {
    const init = { method: "POST", body: JSON.stringify({ model: "gpt-4o", messages: user("busy flushing") }) };
    const { runs } = await sdk.record(async () => {
      for (const _ of [1, 2])
        await fetch(`${sdk.provider.url}/v1/chat/completions`, init)
          .then((reply) => reply.text())
          .then(() => flush());
    });
    expect(runs.map(totals)).toEqual([[2, 0, 100, "normal"]]);
  });

  test("the next turn of a conversation is a new run, although it repeats the tool's result", async () => {
    const { runs } = await sdk.record(async () => {
      await sdk.agent("lookup again");
      const messages = [...sdk.provider.requests.at(-1).body.messages, { role: "assistant", content: "Hello." }];
      await sdk.ask("", { messages: [...messages, ...user("Thanks")] });
    });
    expect(runs.map(totals)).toEqual([
      [1, 0, 100, "normal"],
      [2, 1, 200, "normal"],
    ]);
  });

  test("a run stays open while its tool is at work", async () => {
    const { runs } = await sdk.record(() => sdk.ask("lookup and wait"), { close: false });
    expect(runs).toMatchObject([{ ending: "open", model_calls: 1 }]);
  });

  const under = (name, work) =>
    trace.getTracer("app").startActiveSpan(name, { root: true }, (span) => work().finally(() => span.end()));

  test("calls under one of the application's spans share its run", async () => {
    const { runs, spans } = await sdk.record(() =>
      under("request", () => Promise.all([sdk.ask("a"), sdk.agent("lookup")])),
    );
    expect(runs.map(totals)).toEqual([[3, 1, 300, "normal"]]);
    const request = spans.find((span) => span.name === "request");
    expect(spans.filter((span) => span.parent_span_id === request.span_id)).toHaveLength(3);
  });

  test("a loop that goes on in another request stays one run", async () => {
    const { runs } = await sdk.record(async () => {
      const { message } = (await under("first", () => sdk.ask("lookup later"))).choices[0];
      const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: "nothing" };
      await under("second", () => sdk.ask("", { messages: [...user("lookup later"), message, result] }));
    });
    expect(runs.map(totals)).toEqual([[2, 1, 200, "normal"]]);
  });

  test("under a span that Runlight never gets, a call that makes up for a failed one ends the run well", async () => {
    const parent = { traceId: "ab".repeat(16), spanId: "cd".repeat(8), traceFlags: 0 };
    const { runs, spans } = await sdk.record(
      () =>
        context.with(trace.setSpanContext(context.active(), parent), () =>
          sdk.ask("outage", {}, { maxRetries: 0 }).catch(() => sdk.ask("outage", { model: "gpt-4o-mini" })),
        ),
      { close: false },
    );
    expect(runs).toMatchObject([{ run_id: parent.traceId, model_calls: 2, ending: "normal" }]);
    expect(new Set(spans.map((span) => span.parent_span_id))).toEqual(new Set([parent.spanId]));
  });
});
