import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Compressor, compressSync } from "snappy";
import { describe, expect, it } from "vitest";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { useCollector } from "../../support/collector.ts";
import { fromProtobuf, toProtobuf } from "../../support/protobuf.ts";
import { chatSpan, log, newTraceId, span } from "../../support/records.ts";
import { zstdFrame, zstdOfZeros } from "../../support/zstd.ts";

const collector = useCollector({ args: ["--request-timeout", "3s"] });
const PROTOBUF = { "content-type": "application/x-protobuf" };
const GZIP = { "content-encoding": "gzip" };
const encoded = (encoding) => ({ "content-encoding": encoding });
async function framedSnappy(bytes) {
  const compressor = new Compressor();
  return Buffer.concat([compressor.update(bytes), await compressor.finish()]);
}
const stored = async (traceId, columns = "count() AS n", view = "spans") => {
  await collector.flush();
  return collector.sql(`SELECT ${columns} FROM ${view} WHERE trace_id = '${traceId}'`);
};

it("takes traces and logs as protobuf or JSON, plain or gzipped, and replies in kind", async () => {
  const traceId = newTraceId();
  for (const [path, signal, make] of [
    ["/v1/traces", "span", span],
    ["/api/public/otel/v1/traces", "span", span],
    ["/v1/logs", "log", log],
  ]) {
    const json = (name) => encodeJson(signal, [make({ traceId, attributes: { name } })]);
    const replies = [
      await collector.post(path, json("a"), { "content-type": "Application/JSON; charset=utf-8" }),
      await collector.post(path, gzipSync(json("b")), GZIP),
      await collector.post(path, toProtobuf(json("c")), PROTOBUF),
      await collector.post(path, gzipSync(toProtobuf(json("d"))), { ...PROTOBUF, ...GZIP }),
    ];
    const seen = await Promise.all(
      replies.map(async (reply) => `${reply.status} ${reply.headers.get("content-type")} ${await reply.text()}`),
    );
    expect(seen).toEqual([
      ...Array(2).fill("200 application/json {}"),
      ...Array(2).fill("200 application/x-protobuf "),
    ]);
  }
  expect([await stored(traceId), await stored(traceId, "count() AS n", "logs")]).toEqual([[{ n: 8 }], [{ n: 4 }]]);
});

it("takes zstd and snappy, as the OpenTelemetry Collector's libraries write them", async () => {
  for (const [file, encoding] of [
    ["request.zstd", "zstd"],
    ["request.snappy", "snappy"],
    ["request.snappy-framed", "x-snappy-framed"],
    ["request.snappy-framed", "snappy"],
  ]) {
    const reply = await collector.post(
      "/v1/traces",
      readFileSync(`test/fixtures/compressed/${file}`),
      encoded(encoding),
    );
    expect([file, reply.status, await reply.text()]).toEqual([file, 200, "{}"]);
  }
  expect(await stored("c0".repeat(16), "name, length(attributes['filler']) AS size")).toEqual(
    expect.arrayContaining(["zstd", "snappy", "x-snappy-framed"].map((name) => ({ name, size: 150_000 }))),
  );
});

it("shows in SQL what was sent", async () => {
  const sent = span({
    name: "GET /",
    kind: 2,
    startNs: 1700000000123456789n,
    endNs: 1700000000124956789n,
    error: "broke",
    service: "shop",
    droppedAttributes: 3,
    attributes: { "input.value": "it's \\ private", count: 2 },
    events: [{ name: "exception", time: 5, attributes: { "exception.type": "Oops" } }],
  });
  await collector.send([sent]);
  expect(await stored(sent.traceId, "* EXCEPT received_at")).toMatchObject([
    {
      span_id: sent.spanId,
      name: "GET /",
      kind: "server",
      started_at: "2023-11-14T22:13:20.123456789Z",
      duration_ms: 1.5,
      status: "error",
      status_message: "broke",
      service: "shop",
      dropped_attributes: 3,
      attributes: { "input.value": "it's \\ private", count: "2" },
      events: [{ name: "exception", time_unix_nano: 5_000_000, attributes: { "exception.type": "Oops" } }],
    },
  ]);
  expect(await stored(sent.traceId, "count() AS n", "runs")).toEqual([{ n: 0 }]);
});

it("stores a span or a log once, however often it is sent", async () => {
  const traceId = newTraceId();
  const records = [span({ traceId }), log({ traceId, body: "one" }), log({ traceId, body: "two" })];
  for (const _ of [1, 2]) await collector.send(records).then(() => collector.flush());
  expect([await stored(traceId), await stored(traceId, "count() AS n", "logs")]).toEqual([[{ n: 1 }], [{ n: 2 }]]);
});

it("counts a bad span in a partial success, and keeps the rest", async () => {
  const good = span();
  const json = encodeJson("span", [span({ traceId: "ab" }), good]);
  const message = "record 1: the trace id must be 16 bytes, not all zero";
  expect(await collector.api("/v1/traces", json)).toEqual({
    partialSuccess: { rejectedSpans: "1", errorMessage: message },
  });
  const reply = await collector.post("/v1/traces", toProtobuf(json), PROTOBUF);
  expect(fromProtobuf("Reply", await reply.arrayBuffer())).toEqual({
    partialSuccess: { rejected: "1", errorMessage: message },
  });
  expect(await stored(good.traceId)).toEqual([{ n: 1 }]);
});

it("tells the sender of metrics that they are not stored", async () => {
  expect((await collector.api("/v1/metrics", "{}")).partialSuccess.errorMessage).toMatch(/not stored/);
});

it("keeps a key off the disk, and an inline image out of the row", async () => {
  const key = `sk-proj-${newTraceId()}`;
  const sent = span({
    attributes: { "input.value": `use ${key} on data:image/png;base64,${"AbC1".repeat(1_000_000)}` },
  });
  await collector.send([sent]);
  const spool = join(collector.data, "spool");
  const onDisk = readdirSync(spool)
    .map((name) => readFileSync(join(spool, name), "latin1"))
    .join();
  expect([onDisk.includes("use [masked:key]"), onDisk.includes(key)]).toEqual([true, false]);
  const [{ text }] = await stored(sent.traceId, "attributes['input.value'] AS text");
  expect(text).toMatch(/^use \[masked:key\] on \[blob: image\/png, 3000000 bytes/);
});

it("flags absurd times and counts, and keeps them out of the totals", async () => {
  const odd = {
    zero: [chatSpan({ startNs: 0n, endNs: 0n }), "bad_time"],
    reversed: [chatSpan({ endNs: 1n }), "bad_time"],
    future: [chatSpan({ startNs: 2n ** 64n - 2n, endNs: 2n ** 64n - 1n }), "bad_time"],
    nextYear: [chatSpan({ start: Date.now() + 365 * 86_400_000 }), "bad_time"],
    negative: [chatSpan({ attributes: { "gen_ai.usage.output_tokens": -3 } }), "bad_usage"],
    absurd: [chatSpan({ attributes: { "gen_ai.usage.output_tokens": 1e15 } }), "bad_usage"],
  };
  await collector.send(Object.values(odd).map(([record]) => record));
  for (const [record, flaw] of Object.values(odd)) {
    const columns = "flaws, duration_ms, output_tokens, abs(dateDiff('hour', started_at, now())) < 2 AS near";
    const figures =
      flaw === "bad_time" ? { duration_ms: null, output_tokens: 10 } : { duration_ms: 100, output_tokens: null };
    expect(await stored(record.traceId, columns, "runs")).toEqual([{ flaws: [flaw], near: 1, ...figures }]);
  }
});

describe("refuses with a Status", async () => {
  const good = toProtobuf(encodeJson("span", [span()]));
  const logs = toProtobuf(encodeJson("log", [log()]));
  const bomb = Buffer.concat(Array(20).fill(gzipSync(Buffer.alloc(4 << 20))));
  const snappyBomb = Buffer.concat(Array(17).fill(await framedSnappy(Buffer.alloc(4 << 20))));
  const damagedZstd = readFileSync("test/fixtures/compressed/request.zstd").fill(0, 40, 44);

  it.each([
    ["protobuf that is cut off", good.subarray(0, -9), {}, 400, /not valid OTLP protobuf/],
    ["logs on the route for traces", logs, {}, 400, /post it to \/v1\/logs/],
    ["broken gzip", good, GZIP, 400, /not valid gzip/],
    ["what is not zstd", good, encoded("zstd"), 400, /not valid zstd: the frame header/],
    ["zstd that is cut off", zstdFrame(good).subarray(0, -9), encoded("zstd"), 400, /not valid zstd: .*cut short/],
    ["damaged zstd", damagedZstd, encoded("zstd"), 400, /not valid zstd: .*damaged/],
    ["snappy that is cut off", compressSync(good).subarray(0, -9), encoded("snappy"), 400, /not valid snappy/],
    ["cut-off framed snappy", (await framedSnappy(good)).subarray(0, -9), encoded("x-snappy-framed"), 400, /not valid/],
    ["more than 64 MiB of zstd", zstdOfZeros(65 << 20), encoded("zstd"), 413, /larger than 64 MiB/],
    ["snappy that states 1 GiB", Buffer.from([128, 128, 128, 128, 4, 0]), encoded("snappy"), 413, /larger than 64/],
    ["more than 64 MiB of framed snappy", snappyBomb, encoded("x-snappy-framed"), 413, /larger than 64 MiB/],
    ["an unknown compression", good, { "content-encoding": "br" }, 415, /gzip/],
    ["more than 64 MiB once decompressed", bomb, GZIP, 413, /larger than 64 MiB/],
  ])("%s", async (_, body, headers, status, message) => {
    const reply = await collector.post("/v1/traces", body, { ...PROTOBUF, ...headers });
    expect(reply.status).toBe(status);
    expect(fromProtobuf("Status", await reply.arrayBuffer()).message).toMatch(message);
  });

  it("another content type, method or route", async () => {
    const replies = [
      collector.post("/v1/traces", "a,b", { "content-type": "text/csv" }),
      collector.request("/v1/traces"),
      collector.post("/v2", {}),
    ];
    expect(
      await Promise.all(replies.map(async (reply) => [(await reply).status, (await (await reply).json()).message])),
    ).toEqual([
      [415, expect.stringContaining("application/x-protobuf")],
      [405, "use POST here"],
      [404, expect.stringContaining("/v1/traces")],
    ]);
  });
});

describe("a request that is only announced", () => {
  function announce(length, sent = 0) {
    const socket = connect(Number(new URL(collector.url).port), "127.0.0.1").on("error", () => {});
    socket.write(
      `POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`,
    );
    socket.write(Buffer.alloc(sent, " "));
    return once(socket, "data").then(([reply]) => socket.destroy() && String(reply).split(" ")[1]);
  }

  it("is refused at once if it is too large", async () => {
    expect(await announce(65 << 20)).toBe("413");
  });

  it("is given up on, and holds only its share of the memory meanwhile", async () => {
    const replies = await Promise.all([announce(60 << 20, 50 << 20), announce(60 << 20, 50 << 20)]);
    expect(replies.sort()).toEqual(["408", "503"]);
    expect((await collector.post("/v1/traces", Buffer.alloc(50 << 20, " "))).status).toBe(200);
  });
});
