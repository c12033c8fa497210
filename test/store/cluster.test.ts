import { expect, inject, it, onTestFinished } from "vitest";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { Database } from "../../src/store/database.ts";
import { freePort, startEmbedded } from "../../src/store/embedded/server.ts";
import { migrationStatements } from "../../src/store/migrate.ts";
import { DEFAULT_RETENTION, retentionStatements } from "../../src/store/retention.ts";
import { scratch, startCollector, urlOf } from "../support/collector.ts";
import { runSpans } from "../support/records.ts";

async function twoShards() {
  const ports = [await freePort(), await freePort()];
  const shards = ports.map((port) => `<shard><replica><host>127.0.0.1</host><port>${port}</port></replica></shard>`);
  const extraXml = `<remote_servers><pair><secret>shared</secret>${shards.join("")}</pair></remote_servers>`;
  const servers = await Promise.all(
    ports.map((tcpPort) =>
      startEmbedded({
        folder: scratch(),
        engineScript: builtFile("engine.js"),
        tcpPort,
        extraXml: `${extraXml}<tcp_port>${tcpPort}</tcp_port>`,
      }),
    ),
  );
  onTestFinished(() => Promise.all(servers.map((server) => server.stop())));
  return servers.map((server) => server.writer);
}

it("shards by trace id over two servers, and reads, checks and erases across them", async () => {
  const nodes = await twoShards();
  const collector = await startCollector({ args: ["--cluster", "pair", "--clickhouse", nodes.map(urlOf).join(",")] });
  const runs = Array.from({ length: 24 }, (_, i) => runSpans({ attributes: { "user.id": `user-${i % 2}` } }));
  for (const part of [0, 1, 2, 1])
    await collector.send(runs.map((spans) => spans[part])).then(() => collector.flush(false));
  for (const [{ traceId }] of runs)
    await collector.api("/api/v1/checks", { run_id: traceId, name: "done", passed: false });
  await collector.flush();

  const totals = "SELECT count() AS runs, sum(model_calls) AS calls, countIf(verdict = 'fail') AS checked FROM runs";
  expect(await collector.sql(totals)).toEqual([{ runs: 24, calls: 48, checked: 24 }]);
  expect(
    await collector.sql("SELECT count() AS n FROM steps WHERE trace_id IN (SELECT trace_id FROM findings)"),
  ).toEqual([{ n: 96 }]);
  expect((await collector.get("/api/v1/runs?cluster=outcome&provider=openai")).total).toBe(24);

  const tracesOn = async (node, table) => {
    const database = new Database(node);
    const rows = await database.rows(`SELECT DISTINCT trace_id FROM ${table}_local FINAL ORDER BY trace_id`);
    await database.close();
    return rows.map((row) => row.trace_id);
  };
  const held = await Promise.all(nodes.map((node) => tracesOn(node, "stored_records")));
  expect(held.map((ids) => ids.length > 0)).toEqual([true, true]);
  expect(held.flat().sort()).toEqual(runs.map(([{ traceId }]) => traceId).sort());
  expect(await Promise.all(nodes.map((node) => tracesOn(node, "stored_runs")))).toEqual(held);

  const { conditions } = await collector.get("/api/v1/health");
  expect(conditions.filter(({ kind }) => kind !== "warning")).toEqual([]);
  const metrics = await (await collector.request("/metrics")).text();
  expect(metrics.match(/^runlight_disk_free_bytes\{owner="clickhouse",disk=".+:\d+\/default"\} [1-9]/gm)).toHaveLength(
    2,
  );

  await collector.api("/api/v1/delete", { user: "user-0" });
  expect(await collector.sql(totals)).toEqual([{ runs: 12, calls: 24, checked: 12 }]);
  await collector.stop();
}, 120_000);

it("writes DDL for a replicated cluster that ClickHouse can parse", async () => {
  const layout = { cluster: "main", replicated: true };
  const database = new Database({ ...inject("clickhouse"), database: "system" });
  const parsed = [];
  for (const statement of [...migrationStatements(0, layout), ...retentionStatements(DEFAULT_RETENTION, layout)]) {
    const [{ text }] = await database.rows("SELECT formatQuerySingleLine({statement:String}) AS text", { statement });
    parsed.push(text);
  }
  await database.close();
  expect(parsed.filter((text) => !text.includes("ON CLUSTER main"))).toEqual([]);
  expect(
    parsed.filter((text) =>
      /ENGINE = ReplicatedReplacingMergeTree\('.*\{shard\}.*', '\{replica\}', version/.test(text),
    ),
  ).toHaveLength(2);
});
