/** The parts of the SDK that need no collector. */

import { readFileSync } from "node:fs";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { calcPrice } from "@pydantic/genai-prices";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { DONE, eventParser } from "../../sdk/src/calls/body-parsers.ts";
import { estimateUsd, loadPrices } from "../../sdk/src/calls/cost.ts";
import { encodeProtobuf } from "../../sdk/src/export/protobuf.ts";
import { ExportQueue } from "../../sdk/src/export/queue.ts";
import { resultOf } from "../../sdk/src/export/result.ts";
import { BoundedMultiMap } from "../../sdk/src/loops/bounded-multimap.ts";
import { settingsFromEnv } from "../../sdk/src/settings.ts";
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { decode } from "../../src/otlp/decode.ts";

const SEEDED = { seed: 1, numRuns: 60 };
afterEach(() => vi.useRealTimers().unstubAllEnvs());

function settingsOf(variables) {
  for (const name of Object.keys(process.env)) if (/^(RUNLIGHT|OTEL)_/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return settingsFromEnv();
}

test("the protobuf encoder says what OpenTelemetry's own does", () => {
  const long = fc.constantFrom(126, 127, 128, 16_383, 16_384, 70_000).map((length) => "é".repeat(length));
  const scalar = fc.oneof(fc.string({ unit: "grapheme" }), long, fc.boolean(), fc.maxSafeInteger(), fc.constant(0.25));
  const attributes = fc.dictionary(
    fc.stringMatching(/^[a-z.]{1,9}$/),
    fc.oneof(scalar, fc.array(scalar, { maxLength: 3 })),
  );
  const context = { traceId: "ab".repeat(16), spanId: "cd".repeat(8), traceFlags: 1 };
  const property = fc.property(attributes, fc.boolean(), (given, isRemote) => {
    const span = {
      ...{ name: "chat", kind: 2, spanContext: () => context, parentSpanContext: { ...context, isRemote } },
      ...{ startTime: [1_800_000_000, 123], endTime: [1_800_000_001, 999_999_999], status: { code: 2, message: "no" } },
      ...{
        attributes: given,
        events: [{ name: "e", time: [5, 6], attributes: given }],
        links: [{ context, attributes: given }],
      },
      ...{ resource: { attributes: given }, instrumentationScope: { name: "s", version: "1" } },
      ...{ droppedAttributesCount: 3, droppedEventsCount: 0, droppedLinksCount: 0 },
    };
    const read = (bytes) => decode("span", "protobuf", Buffer.from(bytes));
    const ours = read(encodeProtobuf([span, span]));
    const text = (batch) =>
      JSON.stringify(batch, (_, v) =>
        v?.entries && !Array.isArray(v) ? [...v].map(String) : typeof v === "bigint" ? String(v) : v,
      );
    expect(ours.records).toHaveLength(2);
    expect(text(ours)).toBe(text(read(ProtobufTraceSerializer.serializeRequest([span, span]))));
  });
  fc.assert(property, { ...SEEDED, numRuns: 25 });
});

test("events are read the same however the network cuts them", () => {
  const bytes = Buffer.from('event: a\r\ndata: {"a":\r\ndata: "ü"}\r\n\r\n: ping\n\ndata:{"b":2}\n\ndata: [DONE]');
  for (let cut = 0; cut <= bytes.length; cut++) {
    const payloads = [];
    const parser = eventParser((payload) => payloads.push(payload));
    for (const chunk of [bytes.subarray(0, cut), bytes.subarray(cut)]) parser.write(chunk);
    parser.end();
    expect(payloads).toEqual([{ a: "ü" }, { b: 2 }, DONE]);
  }
});

test("the estimate of a call's cost is the price list's, with cache and tier prices, and absent when unknown", async () => {
  await loadPrices();
  const estimate = (model, usage) =>
    estimateUsd({ provider: "openai", host: "localhost", model, requestModel: model }, { usage }, Date.now());
  for (const model of ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro"]) {
    for (const input of [1000, 200_000, 300_000]) {
      const counts = {
        input_tokens: input,
        cache_read_tokens: 300,
        cache_write_tokens: 200,
        cache_write_1h_tokens: 50,
      };
      const listed = calcPrice({ ...counts, output_tokens: 70 }, model).total_price;
      const usage = { input, cacheRead: 300, cacheWrite: 200, cacheWriteHour: 50, output: 70 };
      expect(estimate(model, usage)).toBeCloseTo(listed, 9);
    }
  }
  expect(estimate("a-model-of-our-own", { input: 1, output: 1 })).toBeUndefined();
  expect(estimate("gpt-4o", { input: 1 })).toBeUndefined();
  expect(estimate("gpt-4o", { input: 10, output: 1, audioInput: "many" })).toBeUndefined();
});

test("the memory for links is bounded: the oldest go first", () => {
  const map = new BoundedMultiMap(3);
  for (const [index, key] of ["a", "a", "b", "c", "d"].entries()) map.add(key, index);
  expect([map.size, map.get("a"), map.get("b"), map.get("d")]).toEqual([3, [], [2], [4]]);
});

describe("the queue", () => {
  function queueTo(collector, maxBytes = 6) {
    const sender = {
      encode: (spans) => Uint8Array.from(spans),
      send: async (body) => {
        collector.attempts++;
        const headers = collector.headers ?? {};
        const response = collector.resets?.(body) ? { error: "ECONNRESET" } : { status: collector.status };
        if (response.status === 200) collector.got.push(...body);
        return resultOf({ isGrpc: false }, { ...response, headers, chunks: [] });
      },
      report() {},
    };
    return new ExportQueue(sender, { batchSpans: 2, batchBytes: 99, delayMs: 10, maxSpans: 99, maxBytes });
  }

  test("keeps only the newest spans through an outage, tries less and less often, and then sends them by itself", async () => {
    vi.useFakeTimers();
    const collector = { status: 503, attempts: 0, got: [] };
    const queue = queueTo(collector);
    for (let span = 0; span < 100; span++) queue.add(span, 1);
    await vi.advanceTimersByTimeAsync(60_000);
    expect(collector.attempts).toBeLessThan(12);
    collector.status = 200;
    await vi.advanceTimersByTimeAsync(10_000);
    expect(collector.got).toEqual([94, 95, 96, 97, 98, 99]);
  });

  test("drops a batch that is refused for good, so that the next can pass", async () => {
    const collector = { status: 400, attempts: 0, got: [] };
    const queue = queueTo(collector);
    queue.add(1, 1);
    expect(await queue.flush()).toBe(false);
    collector.status = 200;
    queue.add(2, 1);
    expect([await queue.flush(), collector.got]).toEqual([true, [2]]);
  });

  test("lets later batches pass those that always lose their connection, and drops those in the end", async () => {
    vi.useFakeTimers();
    const collector = { status: 200, attempts: 0, got: [], resets: (body) => body[0] < 4 };
    const queue = queueTo(collector, 99);
    for (let span = 0; span < 8; span++) queue.add(span, 1);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(collector.got).toEqual([4, 5, 6, 7]);
    for (let span = 8; span < 50; span++) queue.add(span, 1);
    await vi.advanceTimersByTimeAsync(60_000);
    expect([collector.got.length, await queue.flush()]).toEqual([46, true]);
  });

  test("loses nothing and keeps the order through an outage in which no reply comes", async () => {
    vi.useFakeTimers();
    const collector = { status: 200, attempts: 0, got: [], resets: () => true };
    const queue = queueTo(collector);
    for (let span = 0; span < 6; span++) queue.add(span, 1);
    await vi.advanceTimersByTimeAsync(600_000);
    collector.resets = undefined;
    expect([await queue.flush(), collector.got]).toEqual([true, [0, 1, 2, 3, 4, 5]]);
  });

  test.each([
    ["seconds", () => "30"],
    ["a date", () => new Date(Date.now() + 30_000).toUTCString()],
  ])("waits for as long as Retry-After says in %s", async (_, retryAfter) => {
    vi.useFakeTimers();
    const collector = { status: 429, headers: { "retry-after": retryAfter() }, attempts: 0, got: [] };
    const queue = queueTo(collector);
    queue.add(1, 1);
    await queue.flush();
    collector.status = 200;
    await vi.advanceTimersByTimeAsync(28_000);
    expect(collector.got).toEqual([]);
    await vi.advanceTimersByTimeAsync(2000);
    expect(collector.got).toEqual([1]);
  });
});

test.each([
  [{}, "http://localhost:4318/v1/traces", true],
  [
    { RUNLIGHT_URL: "https://a.example/", OTEL_EXPORTER_OTLP_ENDPOINT: "https://b.example" },
    "https://a.example/v1/traces",
    true,
  ],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "https://b.example/otlp" }, "https://b.example/otlp/v1/traces", false],
  [
    { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "https://b.example/in", RUNLIGHT_CONTENT: "on" },
    "https://b.example/in",
    true,
  ],
  [{ RUNLIGHT_CONTENT: "OFF" }, "http://localhost:4318/v1/traces", false],
  [{ OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "false" }, "http://localhost:4318/v1/traces", false],
])("with %j, spans go to %s and content is %s", (env, url, content) => {
  expect(settingsOf(env)).toMatchObject({ destination: { url }, content });
});

describe("a gRPC endpoint", () => {
  const destinationOf = (endpoint, more) =>
    settingsOf({ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, ...more }).destination;

  test.each([
    ["otel:4317", "http://otel:4317", "https://otel:4317"],
    [" otel:4317/v1/traces ", "http://otel:4317", "https://otel:4317"],
    ["otel", "http://otel:443", "https://otel"],
    ["otel:80", "http://otel", "https://otel:80"],
    [":4317", "http://localhost:4317", "https://localhost:4317"],
    ["[::1]:4317", "http://[::1]:4317", "https://[::1]:4317"],
    ["::1", "http://[::1]:443", "https://[::1]"],
    ["dns:otel:4317", "http://otel:4317", "https://otel:4317"],
    ["dns:///otel", "http://otel:443", "https://otel"],
    ["dns://otel:4317", "http://otel:4317", "https://otel:4317"],
    ["passthrough:///otel:4317", "http://otel:4317", "https://otel:4317"],
    ["ipv4:10.0.0.1:4317,10.0.0.2:4317", "http://10.0.0.1:4317", "https://10.0.0.1:4317"],
    ["ipv6:[::1]:4317", "http://[::1]:4317", "https://[::1]:4317"],
    ["grpc://otel:4317", "http://otel:4317", "https://otel:4317"],
    ["grpcs://otel:4317", "https://otel:4317", "https://otel:4317"],
    ["http://otel:4317", "http://otel:4317", "http://otel:4317"],
    ["HTTPS://otel/path", "https://otel", "https://otel"],
  ])("given as %j is %s if it is marked insecure, and otherwise %s", (endpoint, insecure, secure) => {
    const origins = [{ OTEL_EXPORTER_OTLP_INSECURE: "TRUE" }, {}].map(
      (more) => new URL(destinationOf(endpoint, more).url).origin,
    );
    expect(origins).toEqual([insecure, secure]);
  });

  test.each([
    ["unix:///run/otel.sock", "/run/otel.sock"],
    ["unix:/run/otel.sock", "/run/otel.sock"],
    ["unix:otel.sock", "otel.sock"],
    ["unix-abstract:otel", "\0otel"],
  ])("given as %s is a Unix socket", (endpoint, socketPath) => {
    expect(destinationOf(endpoint).socketPath).toBe(socketPath);
  });

  test("takes the variables for traces before the general ones, unless they are blank", () => {
    const general = { OTEL_EXPORTER_OTLP_INSECURE: "true", OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: " " };
    const forTraces = { OTEL_EXPORTER_OTLP_TRACES_INSECURE: "false", OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "b:2" };
    expect(destinationOf("a:1", general).url).toBe("http://a:1");
    expect(destinationOf("a:1", { ...general, ...forTraces }).url).toBe("https://b:2");
  });

  test.each([
    ["otel:port", "has an invalid host or port"],
    ["otel:70000", "has an invalid host or port"],
    ["http://user:hunter2@", "has an invalid host or port"],
    ["dns:///", "has an invalid host or port"],
    ["dns://10.0.0.53/otel:4317", "names a DNS server"],
    ["xds:///otel", "has the scheme xds"],
    ["unix://", "names no socket"],
  ])("given as %s %s", (endpoint, reason) => {
    const { problem } = destinationOf(endpoint);
    expect(problem).toContain(`OTEL_EXPORTER_OTLP_ENDPOINT ${reason}`);
    expect(problem).not.toContain("hunter2");
  });

  test("is assumed without a protocol only if INSECURE is set, which no other protocol has", () => {
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: "otel:4317" };
    expect(settingsOf({ ...env, OTEL_EXPORTER_OTLP_INSECURE: "true" }).destination.protocol).toBe("grpc");
    expect(settingsOf(env).destination.problem).toMatch(/must start with http.*OTEL_EXPORTER_OTLP_PROTOCOL=grpc/);
  });
});

test("Runlight gets its own key, and not the headers that are meant for another vendor", () => {
  const env = {
    RUNLIGHT_URL: "https://a.example",
    RUNLIGHT_API_KEY: "k",
    OTEL_EXPORTER_OTLP_HEADERS: "x-vendor-key=v",
  };
  expect(settingsOf(env).destination.headers).toEqual({ authorization: "Bearer k" });
  expect(settingsOf({ ...env, RUNLIGHT_PROJECT: "search" }).destination.headers["runlight-project"]).toBe("search");
});

test.each([
  [{}, false, 10_000],
  [{ OTEL_EXPORTER_OTLP_COMPRESSION: "gzip", OTEL_EXPORTER_OTLP_TIMEOUT: "-1" }, true, 10_000],
  [{ OTEL_EXPORTER_OTLP_TIMEOUT: "5", OTEL_EXPORTER_OTLP_TRACES_TIMEOUT: "7" }, false, 7],
])("with %j, gzip is %s and the timeout is %d ms", (env, gzip, timeoutMs) => {
  expect(settingsOf(env).destination).toMatchObject({ gzip, timeoutMs });
});

test("every attribute of our own is documented", () => {
  const page = readFileSync(new URL("../../docs/attributes.md", import.meta.url), "utf8");
  expect(Object.values(RUNLIGHT).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
