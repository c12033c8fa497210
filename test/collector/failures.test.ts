import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Client, credentials, status } from "@grpc/grpc-js";
import { pino } from "pino";
import { expect, it, onTestFinished, vi } from "vitest";
import { createApp } from "../../collector/app.ts";
import { Keys } from "../../collector/auth/keys.ts";
import { FailureLog } from "../../collector/http/failure-log.ts";
import { MemoryBudget } from "../../collector/http/memory-budget.ts";
import { listen } from "../../collector/http/server.ts";
import { listenGrpc } from "../../collector/ingest/grpc.ts";
import { createMetrics } from "../../collector/runtime/metrics.ts";
import { Database } from "../../src/store/database.ts";
import { newDatabase, startCollector } from "../support/collector.ts";
import { faultyProxy } from "../support/faulty-link.ts";
import { runSpans } from "../support/records.ts";

const POLLING = { timeout: 30_000, interval: 100 };

it("keeps the spool, answers 503 and calls no alert ok while ClickHouse's results are empty or cut", async () => {
  const proxy = await faultyProxy(newDatabase());
  const collector = await startCollector({ address: proxy.address });
  await collector.flush();
  await collector.get("/api/v1/alerts");
  await collector.sql("SELECT count() FROM runs");

  for (const share of [0, 0.5]) {
    proxy.rewrite = ({ body }) => ({ body: body.subarray(0, body.length * share) });
    await collector.send(runSpans());
    const replies = [
      await collector.post("/api/v1/flush", {}),
      await collector.post("/api/v1/sql", { sql: "SELECT count() FROM runs" }),
      await collector.request(`/api/v1/alerts?at=${Date.now()}`),
    ];
    for (const reply of replies)
      expect([reply.status, (await reply.json()).message]).toEqual([503, expect.stringContaining("incomplete")]);
    expect(readdirSync(join(collector.data, "spool")).filter((name) => name.endsWith(".spool"))).not.toEqual([]);
  }

  proxy.rewrite = (_, query) =>
    query.includes("FROM runs") && {
      status: 500,
      body: "Code: 243. DB::Exception: Cannot reserve 1.00 MiB for a private query. (NOT_ENOUGH_SPACE)",
    };
  const full = await collector.post("/api/v1/sql", { sql: "SELECT count() FROM runs" });
  expect([full.status, (await full.json()).message]).toEqual([503, expect.stringContaining("NOT_ENOUGH_SPACE")]);

  proxy.rewrite = () => {};
  await collector.flush();
  expect(await collector.sql("SELECT model_calls FROM runs")).toEqual([{ model_calls: 2 }, { model_calls: 2 }]);
  const metrics = await (await collector.request("/metrics")).text();
  expect(metrics).toContain('runlight_failed_requests_total{cause="outage"} 7');
  expect(metrics).not.toMatch(/^runlight_(analysis_faults|set_aside_records)_total\S* [1-9]/m);
  expect(collector.output().match(/POST \/api\/v1\/sql failed: ClickHouse's reply was incomplete/g)).toHaveLength(1);
  expect(collector.output()).not.toContain("private query");
});

it("runs at most eight queries at once beside ingest and alerts, and stops them when their callers leave", async () => {
  const collector = await startCollector();
  const database = new Database(collector.address);
  onTestFinished(() => database.close());
  await collector.flush();
  // A table that sleeps keeps these queries running without using the processor.
  await database.command("CREATE VIEW slow AS SELECT sleepEachRow(0.1) FROM numbers(300) SETTINGS max_block_size = 1");
  const RUNNING = `
    SELECT count() AS n FROM system.processes
    WHERE current_database = currentDatabase() AND query = 'SELECT * FROM slow' AND NOT is_cancelled`;
  const running = async () => (await database.rows(RUNNING))[0].n;

  const callers = new AbortController();
  const init = { method: "POST", headers: { "content-type": "application/json" }, signal: callers.signal };
  for (let i = 0; i < 20; i++)
    collector.request("/api/v1/sql", { ...init, body: '{"sql":"SELECT * FROM slow"}' }).catch(() => {});
  await expect.poll(running, POLLING).toBe(8);
  await collector.send(runSpans());
  await Promise.all([collector.flush(), collector.get("/api/v1/alerts")]);
  expect(await collector.sql("SELECT model_calls FROM runs")).toEqual([{ model_calls: 2 }]);
  expect(await running()).toBeGreaterThanOrEqual(4);

  callers.abort();
  await expect.poll(running, { ...POLLING, timeout: 10_000 }).toBe(0);
  expect(collector.output()).not.toContain("failed");
});

it("calls a bug a bug over HTTP and gRPC, counts it, and logs it once a minute without its message", async () => {
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const metrics = createMetrics({ bytes: 0, limit: 0, sealed: [] });
  const settings = { host: "127.0.0.1", port: 0, requestTimeoutMs: 10_000, allowHosts: [] };
  const receive = async () => {
    throw new TypeError("cannot read a private prompt\n    at a private line");
  };
  const collector = {
    metrics,
    budget: new MemoryBudget(),
    pipeline: { receiver: { admit() {}, receive } },
    failures: new FailureLog(log, metrics),
  };
  const keys = new Keys({ ingest: [], read: [], write: [], admin: [] });
  const installation = { settings, keys, projects: new Map([["default", collector]]) };
  const http = await listen(settings, Promise.resolve(createApp(installation)));
  const grpc = await listenGrpc(installation, 0);
  const client = new Client(grpc.address, credentials.createInsecure());
  onTestFinished(() => Promise.all([client.close(), http.close(), grpc.close(), vi.useRealTimers()]));
  const post = () =>
    fetch(`${http.url}/v1/traces`, { method: "POST", headers: { "content-type": "application/json" } });
  const path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
  const message = expect.stringMatching(/a bug in Runlight threw TypeError\. This is not an outage/);

  for (const reply of [await post(), await post()])
    expect([reply.status, await reply.json()]).toEqual([503, { code: 14, message }]);
  const error = await new Promise((done) => client.makeUnaryRequest(path, Buffer.from, Buffer.from, "", done));
  expect(error).toMatchObject({ code: status.UNAVAILABLE, details: message });
  vi.setSystemTime(Date.now() + 60_000);
  await post();

  expect(lines.map(({ msg }) => msg.split(":")[0])).toEqual([
    "POST /v1/traces failed",
    "a gRPC export failed",
    "POST /v1/traces failed (and 1 more since the last such line)",
  ]);
  expect(lines[0].stack[0]).toContain("failures.test.ts");
  expect(JSON.stringify(lines)).not.toContain("private");
  expect(await metrics.registry.metrics()).toContain('runlight_failed_requests_total{cause="bug"} 4');
});
