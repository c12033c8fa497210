// Loads deploy/clickhouse/ into the embedded engine as the image would, and connects as the Compose file does.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { startEmbedded } from "../../src/store/embedded/server.ts";
import { modelWithProject, newSecrets } from "./compose-model.mjs";
import { BIN, ROOT, run, scratch, startCollector } from "./processes.mjs";
import { check } from "./report.mjs";
import { expectRun, sendRun } from "./traffic.mjs";

/** Stands for the logs that a stock server has on. */
const STOCK_LOGS = `
  <query_log><engine>ENGINE = MergeTree ORDER BY event_time</engine></query_log>
  <metric_log><collect_interval_milliseconds>1000</collect_interval_milliseconds></metric_log>
  <processors_profile_log><table>processors_profile_log</table></processors_profile_log>`;
/** The engine cannot run without the user that our file removes, so a later file puts a locked one back. */
const ENGINE_USER = `<clickhouse><users><default>
  <password></password><networks><ip>::1</ip></networks><profile>locked</profile>
  <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
</default></users></clickhouse>`;
const PROJECT_DATABASE = "runlight_pay_outs";
const FORBIDDEN = [
  "INSERT INTO stored_runs (run_id) VALUES ('forged')",
  "ALTER TABLE stored_runs DELETE WHERE 1",
  "DROP TABLE stored_records",
  "CREATE TABLE mine (n UInt8) ENGINE = Memory",
  "SELECT * FROM system.query_log",
  "SELECT * FROM file('absent.csv', CSV, 'line String')",
];

const secrets = await newSecrets();
const { services } = await modelWithProject(secrets, "pay-outs");
const folder = scratch();
for (const { source, target } of services.clickhouse.volumes.filter(({ type }) => type === "bind")) {
  const path = target.replace("/etc/clickhouse-server", folder);
  mkdirSync(dirname(path), { recursive: true });
  copyFileSync(source, path);
}
writeFileSync(join(folder, "users.d/zz-engine.xml"), ENGINE_USER);
// The collector would otherwise treat the server as its embedded one, on which it needs a further grant.
writeFileSync(join(folder, "config.d/zz-name.xml"), "<clickhouse><display_name>server</display_name></clickhouse>");
Object.assign(process.env, services.clickhouse.environment);
const server = await startEmbedded({ folder, engineScript: join(ROOT, "dist/engine.js"), extraXml: STOCK_LOGS });

async function query({ username, password }, sql, settings = {}) {
  const reply = await fetch(`${server.writer.url}/?${new URLSearchParams({ database: "runlight", ...settings })}`, {
    method: "POST",
    headers: { "x-clickhouse-user": username, "x-clickhouse-key": password },
    body: sql,
  });
  const text = (await reply.text()).trim();
  return reply.ok ? text : Promise.reject(new Error(text));
}

const user = (name) => ({
  username: `runlight_${name}`,
  password: secrets[`CLICKHOUSE_${name.toUpperCase()}_PASSWORD`],
});
const keys = {
  ingest: secrets.RUNLIGHT_INGEST_KEYS,
  read: secrets.RUNLIGHT_READ_KEYS,
  admin: secrets.RUNLIGHT_ADMIN_KEYS,
};

try {
  const { environment, volumes } = services.collector;
  const here = JSON.stringify(environment).replaceAll("clickhouse:8123", new URL(server.writer.url).host);
  const config = volumes.find(({ target }) => target === environment.RUNLIGHT_CONFIG).source;
  const collector = await startCollector("node", [BIN, "serve", "--data", scratch()], {
    env: { ...JSON.parse(here), RUNLIGHT_CONFIG: config },
  });

  await check("the writer migrates an empty server and stores a run, which the reader reads", async () =>
    expectRun(collector.url, keys, await sendRun(collector.url, keys.ingest)),
  );

  const projectKeys = { read: environment.PAY_OUTS_READ_KEY, admin: environment.PAY_OUTS_ADMIN_KEY };
  await check("a project from add-project stores a run, and its reader is granted no other database", async () => {
    await expectRun(collector.url, projectKeys, await sendRun(collector.url, environment.PAY_OUTS_INGEST_KEY));
    await assert.rejects(query(new URL(environment.PAY_OUTS_CLICKHOUSE_READER), "SELECT 1 FROM runs"), /ACCESS_DENIED/);
    await assert.rejects(query(user("reader"), `SELECT 1 FROM ${PROJECT_DATABASE}.runs`), /ACCESS_DENIED/);
  });

  await check("the writer cannot make another database", () =>
    assert.rejects(query(user("writer"), "CREATE DATABASE another"), /ACCESS_DENIED/),
  );

  for (const name of ["writer", "reader", "grafana"]) {
    await check(`runlight_${name} needs its password`, () =>
      assert.rejects(query({ ...user(name), password: "" }, "SELECT 1"), /Authentication failed/),
    );
  }

  // A system log's table is made at its first flush.
  await query(server.writer, "SYSTEM FLUSH LOGS");

  for (const name of ["reader", "grafana"]) {
    await check(`runlight_${name} reads every view, and can neither write nor read anything else`, async () => {
      for (const view of ["runs", "steps", "spans"])
        assert.equal(await query(user(name), `SELECT count() FROM ${view}`), "1");
      for (const view of ["findings", "logs"])
        assert.equal(await query(user(name), `SELECT count() FROM ${view}`), "0");
      for (const sql of FORBIDDEN) await assert.rejects(query(user(name), sql), /ACCESS_DENIED|READONLY/, sql);
    });
  }

  await check(
    "Grafana finds each project's dashboards and alert rules, and its data source reads that project alone",
    async () => {
      const out = scratch();
      const { command, volumes } = services["grafana-files"];
      const [written, mounted] = [volumes, services.grafana.volumes].map(
        (mounts) => mounts.find(({ source }) => source === "grafana-files").target,
      );
      const args = command.map((word) => word.replace(written, out).replace(environment.RUNLIGHT_CONFIG, config));
      await run("node", [BIN, ...args]);
      const read = (path) => parse(readFileSync(join(out, path), "utf8"));

      for (const [file, other] of Object.entries({ runlight: PROJECT_DATABASE, "runlight-pay-outs": "runlight" })) {
        const [{ options }] = read(`dashboards/${file}.yaml`).providers;
        assert.ok(readdirSync(options.path.replace(mounted, out)).includes("overview.json"));
        assert.notEqual(read(`alerting/${file}.json`).groups.length, 0);

        const [{ type, jsonData, secureJsonData }] = read(`datasources/${file}.yaml`).datasources;
        const variables = services.grafana.environment;
        assert.equal(variables.GF_PLUGINS_PREINSTALL_SYNC.split("@")[0], type);
        assert.equal(`${jsonData.host}:${jsonData.port}`, new URL(environment.RUNLIGHT_CLICKHOUSE).host);
        const grafana = { username: jsonData.username, password: variables[secureJsonData.password.slice(1)] };
        assert.equal(await query(grafana, "SELECT count() FROM runs", { database: jsonData.defaultDatabase }), "1");
        await assert.rejects(query(grafana, `SELECT 1 FROM ${other}.runs`), /ACCESS_DENIED/);
      }
    },
  );

  await check("Grafana's user may set its timeout, and lift no limit", async () => {
    assert.equal(await query(user("grafana"), "SELECT 1", { max_execution_time: 65 }), "1");
    for (const name of ["max_execution_time", "max_memory_usage", "readonly"]) {
      await assert.rejects(query(user("grafana"), "SELECT 1", { [name]: 0 }), /READONLY|CONSTRAINT_VIOLATION/, name);
    }
  });

  await check("every system log is gone or kept for a week", async () => {
    const logs = await query(
      server.writer,
      `SELECT name, engine_full LIKE '%TTL event_date + toIntervalDay(7)%' AS bounded
       FROM system.tables WHERE database = 'system' AND engine = 'MergeTree' FORMAT CSV`,
    );
    assert.match(logs, /^"query_log",1$/m);
    assert.doesNotMatch(logs, /,0$/m);
  });

  await check("the writer can relabel, erase and back up", async () => {
    const runId = await sendRun(collector.url, keys.ingest);
    await expectRun(collector.url, keys, runId);
    const env = { RUNLIGHT_URL: collector.url, RUNLIGHT_API_KEY: keys.admin };
    await run("node", [BIN, "relabel", "--from", "2020-01-01"], { env });
    await run("node", [BIN, "delete", "--run", runId], { env });
    await run("node", [BIN, "backup", "monday"], { env });
    assert.equal(await query(user("reader"), "SELECT count() FROM spans"), "1");
  });

  await check("the collector met no missing right", async () => {
    assert.equal(await collector.terminate(), 0);
    assert.doesNotMatch(collector.output(), /"level":"(warn|error)"/);
  });

  await check("the writer can restore that backup, with both projects", async () => {
    await query(server.writer, `DROP DATABASE ${PROJECT_DATABASE} SYNC`);
    await run("node", [BIN, "restore", "monday", "--replace", "--data", scratch()], { env: JSON.parse(here) });
    const reader = new URL(environment.PAY_OUTS_CLICKHOUSE_READER);
    assert.equal(await query(reader, "SELECT count() FROM runs", { database: PROJECT_DATABASE }), "1");
    assert.equal(await query(user("reader"), "SELECT count() FROM runs"), "1");
  });
} finally {
  await server.stop();
}
