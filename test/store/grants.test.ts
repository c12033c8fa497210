/** Runs the collector as the users that `deploy/clickhouse/` defines, which have only the documented grants. */
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { Database } from "../../src/store/database.ts";
import { freePort, startEmbedded } from "../../src/store/embedded/server.ts";
import { runlight, scratch, startCollector, urlOf } from "../support/collector.ts";
import { runSpans } from "../support/records.ts";
import { createSchema2 } from "../support/schema-2.ts";

const PASSWORD = "documented";
/** The engine cannot run without the user that `users.xml` removes, so a later file puts a locked one back. */
const ENGINE_USER = `<clickhouse><users><default>
  <password></password><networks><ip>::1</ip></networks><profile>locked</profile>
  <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
</default></users></clickhouse>`;
/** An ordinary server has another name and has these on, whereas the embedded one has them off. */
const CHECK_EVERY_GRANT = `<clickhouse><display_name>server</display_name><access_control_improvements>
  <table_engines_require_grant>true</table_engines_require_grant>
  <on_cluster_queries_require_cluster_grant>true</on_cluster_queries_require_cluster_grant>
</access_control_improvements></clickhouse>`;

async function serverWith(userFiles, options) {
  const folder = scratch();
  for (const name of ["users.d", "config.d"]) mkdirSync(join(folder, name));
  for (const file of userFiles) copyFileSync(join("deploy/clickhouse", file), join(folder, "users.d", file));
  writeFileSync(join(folder, "users.d/zz-engine.xml"), ENGINE_USER);
  writeFileSync(join(folder, "config.d/grants.xml"), CHECK_EVERY_GRANT);
  for (const user of ["WRITER", "READER", "GRAFANA"]) vi.stubEnv(`CLICKHOUSE_${user}_PASSWORD`, PASSWORD);
  const server = await startEmbedded({ folder, engineScript: builtFile("engine.js"), ...options });
  onTestFinished(() => server.stop());
  const as = (user) => ({ ...server.writer, username: `runlight_${user}`, password: PASSWORD });
  return { admin: { ...server.writer, database: "system" }, writer: as("writer"), reader: as("reader") };
}

async function rowsOf(address, sql) {
  const database = new Database(address);
  return database.rows(sql).finally(() => database.close());
}

/** A background task that lacks a grant may stay silent, so the server's own count of refusals is read. */
const denials = ({ admin }) =>
  rowsOf(admin, "SELECT last_error_message FROM system.errors WHERE name = 'ACCESS_DENIED'");

const CONSISTENCY =
  "SELECT getSetting('select_sequential_consistency') AS sequential, getSetting('load_balancing') AS replica";

async function ingestAndErase(collector) {
  await collector.send(["stays", "leaves"].flatMap((id) => runSpans({ attributes: { "user.id": id } })));
  expect(await collector.api("/api/v1/delete", { user: "leaves" })).toEqual({ runs: 1, traces: 1 });
  await collector.flush();
  expect(await collector.sql("SELECT user_id FROM runs")).toEqual([{ user_id: "stays" }]);
}

it("upgrades, partitions, ingests, erases, backs up and restores on a single server", async () => {
  const server = await serverWith(["users.xml"]);
  const { writer, reader } = server;
  await createSchema2(writer);
  const collector = await startCollector({ address: writer, args: ["--clickhouse-reader", urlOf(reader)] });
  await vi.waitFor(() => expect(collector.output()).toContain("uses its partitioned copy"), 30_000);
  await ingestAndErase(collector);
  for (const rows of [await collector.sql(CONSISTENCY), await rowsOf(writer, CONSISTENCY)])
    expect(rows).toMatchObject([{ sequential: 1 }]);
  expect(await collector.cli("backup", "monday")).toMatchObject({ code: 0, stderr: "" });
  await collector.stop();

  const restored = await runlight(["restore", "monday", "--replace", "--clickhouse", urlOf(writer)], {
    cwd: scratch(),
  });
  expect(restored).toMatchObject({ code: 0, stderr: "" });
  expect(await rowsOf(reader, "SELECT user_id FROM runs")).toEqual([{ user_id: "stays" }]);
  expect(await denials(server)).toEqual([]);

  await expect(rowsOf(writer, "EXISTS TABLE system.zookeeper")).rejects.toThrow("Not enough privileges");
  expect(await denials(server)).toHaveLength(1);
});

it("migrates, ingests and erases on a cluster, and refuses to back it up", async () => {
  const tcpPort = await freePort();
  const extraXml = `<tcp_port>${tcpPort}</tcp_port><remote_servers><main><secret>shared</secret>
    <shard><replica><host>127.0.0.1</host><port>${tcpPort}</port></replica></shard></main></remote_servers>`;
  const server = await serverWith(["users.xml", "cluster-users.xml"], { tcpPort, extraXml });
  const args = ["--cluster", "main", "--clickhouse-reader", urlOf(server.reader)];
  const collector = await startCollector({ address: server.writer, args });
  await ingestAndErase(collector);
  expect(await collector.sql(CONSISTENCY)).toEqual([{ sequential: 0, replica: "in_order" }]);

  const refusal = { code: 2, stderr: expect.stringContaining("does not back up or restore a cluster") };
  expect(await collector.cli("backup")).toMatchObject(refusal);
  await collector.stop();
  const restore = ["restore", "monday", "--replace", "--clickhouse", urlOf(server.writer)];
  expect(await runlight(restore, { cwd: scratch() })).toMatchObject(refusal);
  expect(await denials(server)).toEqual([]);
});
