import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { encodeJson } from "../../src/otlp/encode-json.ts";
import { Database } from "../../src/store/database.ts";
import { newDatabase, scratch, startCollector } from "../support/collector.ts";
import { faultyLink } from "../support/faulty-link.ts";
import { chatSpan, runSpans } from "../support/records.ts";

const segmentsIn = (folder) => readdirSync(folder).filter((name) => name.endsWith(".spool"));
const metric = async (collector, name) =>
  Number(
    new RegExp(`^runlight_${name.replace("{", "\\{")} (.*)`, "m").exec(
      await (await collector.request("/metrics")).text(),
    )[1],
  );
const POLLING = { timeout: 30_000, interval: 200 };

it("stores every acknowledged run once, through outages, lost replies, a full spool, kills and torn files", async () => {
  const link = await faultyLink(newDatabase());
  const options = { data: scratch(), address: link.address, args: ["--spool-limit", "300KB"] };
  let collector = await startCollector(options);

  const acknowledged = new Set();
  const replies = new Set();
  let sending = true;
  // As an exporter does: whatever got no 200 is sent again.
  const senders = Array.from({ length: 3 }, async () => {
    for (let spans = runSpans({ calls: 5 }); sending; await sleep(25)) {
      const reply = await collector.post("/v1/traces", encodeJson("span", spans)).catch(() => null);
      await reply?.arrayBuffer().catch(() => {});
      replies.add(reply ? `${reply.status} ${reply.headers.get("retry-after")}` : "none");
      if (reply?.status !== 200) continue;
      acknowledged.add(spans[0].traceId);
      spans = runSpans({ calls: 5 });
    }
  });
  const moreAcknowledged = () => expect.poll(() => acknowledged.size, POLLING).toBeGreaterThan(acknowledged.size + 15);
  const crash = async () => {
    await collector.stop("SIGKILL");
    const spool = join(options.data, "spool");
    for (const name of segmentsIn(spool).slice(-1))
      appendFileSync(join(spool, name), Buffer.from([0xff, 0x52, 0x4c, 0xfe, 9, 9]));
    collector = await startCollector(options);
  };

  await moreAcknowledged();
  await crash();
  await moreAcknowledged();
  link.set("deaf from the next insert");
  await expect.poll(link.lostInserts, POLLING).toBeGreaterThan(0);
  link.set("down");
  await expect.poll(() => replies.has("503 2"), POLLING).toBe(true);
  await crash();
  link.set("up");
  await moreAcknowledged();
  await crash();
  await moreAcknowledged();
  sending = false;
  await Promise.all(senders);
  await collector.flush(false);

  expect([...replies].sort()).toEqual(["200 null", "503 2", "none"]);
  const rows = await collector.sql(`
    SELECT trace_id, model_calls, input_tokens, ending, spans
    FROM runs JOIN (SELECT trace_id, count() AS spans FROM spans GROUP BY trace_id) AS counts USING trace_id
    ORDER BY trace_id`);
  const whole = (trace_id) => ({ trace_id, model_calls: 5, input_tokens: 500, ending: "normal", spans: 6 });
  expect(rows.filter((row) => acknowledged.has(row.trace_id))).toEqual([...acknowledged].sort().map(whole));
  expect(segmentsIn(join(options.data, "spool"))).toEqual([]);
}, 120_000);

it("starts without ClickHouse, says so, stays ready while the spool has room, and catches up", async () => {
  const link = await faultyLink(newDatabase());
  link.set("down");
  const collector = await startCollector({ address: link.address, args: ["--spool-limit", "20KB"] });
  await collector.send(runSpans());
  expect((await collector.request("/readyz")).status).toBe(200);
  expect((await collector.post("/api/v1/sql", { sql: "SELECT 1" })).status).toBe(503);
  await expect.poll(collector.output).toMatch(/will be retried: cannot use ClickHouse at http:\/\/127/);
  expect(collector.output()).not.toContain(link.address.password);
  expect(await metric(collector, "lag_seconds")).toBeGreaterThan(0);

  await expect(collector.send(runSpans({ calls: 40 }))).rejects.toThrow(/^503.*the spool is full/);
  expect((await collector.request("/readyz")).status).toBe(503);
  expect((await collector.request("/healthz")).status).toBe(200);

  link.set("up");
  await expect.poll(() => metric(collector, "spool_bytes"), POLLING).toBe(0);
  expect(await collector.sql("SELECT model_calls FROM runs")).toEqual([{ model_calls: 2 }]);
  expect((await collector.request("/readyz")).status).toBe(200);
});

it("sets aside a request that ClickHouse refuses for good, and stores those around it", async () => {
  const collector = await startCollector();
  await collector.flush();
  const database = new Database(collector.address);
  await database.command("ALTER TABLE stored_records ADD CONSTRAINT picky CHECK name != 'poison'");
  await database.close();

  for (const name of ["first", "poison", "last"]) await collector.send([chatSpan({ name })]);
  await collector.flush();
  expect(await collector.sql("SELECT name FROM spans ORDER BY name")).toEqual([{ name: "first" }, { name: "last" }]);
  expect(await metric(collector, "set_aside_records_total")).toBe(1);
  const refused = join(collector.data, "spool", "refused");
  expect(readFileSync(join(refused, segmentsIn(refused)[0]), "latin1")).toContain("poison");
});

it("drains on SIGTERM", async () => {
  const collector = await startCollector();
  await collector.send(runSpans());
  expect(await collector.stop("SIGTERM")).toBe(0);
  const database = new Database(collector.address);
  expect(await database.rows("SELECT model_calls FROM runs")).toEqual([{ model_calls: 2 }]);
  await database.close();
  expect([segmentsIn(join(collector.data, "spool")), existsSync(join(collector.data, "lock"))]).toEqual([[], false]);
});

it("analyses the runs beside one that ClickHouse refuses, and tries that one again, even after a restart", async () => {
  const collector = await startCollector();
  await collector.flush();
  const database = new Database(collector.address);
  await database.command("ALTER TABLE stored_runs ADD CONSTRAINT picky CHECK agent != 'poison'");

  await collector.send(["first", "poison", "last"].flatMap((agent) => runSpans({ agent })));
  await collector.flush();
  expect(await collector.sql("SELECT agent FROM runs ORDER BY agent")).toEqual([{ agent: "first" }, { agent: "last" }]);
  expect([
    await metric(collector, 'analysis_faults_total{source="analysis"}'),
    await metric(collector, "spool_bytes"),
  ]).toEqual([1, 0]);

  await collector.stop("SIGKILL");
  await database.command("ALTER TABLE stored_runs DROP CONSTRAINT picky");
  await startCollector({ address: collector.address, args: ["--quiet-period", "1s"] });
  const state = "SELECT (SELECT count() FROM runs) AS runs, (SELECT count() FROM failed_analyses FINAL) AS failed";
  await expect.poll(() => database.rows(state), POLLING).toEqual([{ runs: 3, failed: 0 }]);
  await database.close();
});
