/**
 * Runs the built `runlight serve` for a test, on a fresh database of the shared ClickHouse.
 *
 *     const collector = useCollector(); // for a whole file; or `await startCollector()` and `stop()`
 *     await collector.send([chatSpan()]);
 *     await collector.flush();
 *     expect(await collector.sql("SELECT model_calls FROM runs")).toEqual([{ model_calls: 1 }]);
 */
import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, inject } from "vitest";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { encodeJson } from "../../src/otlp/encode-json.ts";
import { SIGNALS } from "../../src/otlp/signals.ts";
import { Database } from "../../src/store/database.ts";

export const BIN = builtFile("runlight.js");

const folders = [];
const children = new Set();
const databases = [];
afterAll(async () => {
  for (const child of children) child.kill("SIGKILL");
  // A drop can fail while the last statement of a killed collector runs. The database then only stays.
  await dropDatabases(databases.splice(0)).catch(() => {});
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
});

/** Each idle table costs the shared server some CPU. The names of a collector's projects begin with its database's. */
async function dropDatabases(prefixes) {
  if (prefixes.length === 0) return;
  const server = new Database({ ...inject("clickhouse"), database: "system" });
  for (const { name } of await server.rows("SHOW DATABASES"))
    if (prefixes.some((prefix) => name.startsWith(prefix))) await server.command(`DROP DATABASE IF EXISTS ${name}`);
  await server.close();
}

/** A folder that is removed when the test file is done. */
export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "runlight-test-")));
  return folders.at(-1);
}

/** The developer's own settings must not send a test to a real installation. */
export const cleanEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(RUNLIGHT|OTEL)_/.test(name)));

/** The address of a database that does not exist yet, and that is dropped when the test file is done. */
export function newDatabase() {
  databases.push(`test_${randomBytes(6).toString("hex")}`);
  return { ...inject("clickhouse"), database: databases.at(-1) };
}

export const urlOf = ({ url, username, password, database }) =>
  `${url.replace("//", `//${username}:${password}@`)}/${database}`;

/** Runs the CLI to its end. */
export function runlight(args, { env = {}, cwd, input } = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...cleanEnv(), ...env }, cwd, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

export function configFile(content = {}) {
  const file = join(scratch(), "config.json");
  writeFileSync(file, JSON.stringify(content));
  return file;
}

/** `config` is the config file's content. `address: null` starts an embedded ClickHouse of its own. */
export async function startCollector({
  config,
  args = [],
  env = {},
  data = scratch(),
  address = newDatabase(),
  key,
} = {}) {
  const variables = {
    RUNLIGHT_GRPC_PORT: "off",
    RUNLIGHT_PORT: "0",
    RUNLIGHT_CLICKHOUSE: address ? urlOf(address) : "",
  };
  const child = spawn(process.execPath, [BIN, "serve", "--data", data, "--config", configFile(config), ...args], {
    env: { ...cleanEnv(), ...variables, ...env },
  });
  children.add(child);
  const exited = once(child, "close").finally(() => children.delete(child));
  let output = "";
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        if (output.includes("Stored in")) resolve();
      });
    }
    exited.then(() => reject(new Error(`the collector did not start: ${output}`)));
  });
  const url = /Send spans to +(\S+)/.exec(output)[1];

  const request = (path, init = {}) =>
    fetch(url + path, { ...init, headers: { ...(key && { authorization: `Bearer ${key}` }), ...init.headers } });
  const post = (path, body, headers = {}) =>
    request(path, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
  const json = async (reply) =>
    reply.ok ? reply.json() : Promise.reject(new Error(`${reply.status}: ${await reply.text()}`));

  return {
    url,
    data,
    address,
    pid: child.pid,
    output: () => output,
    /** These two return the `Response`. */
    request,
    post,
    /** These return the JSON, and throw on a refusal. */
    get: (path) => request(path).then(json),
    api: (path, body) => post(path, body).then(json),
    flush: (close = true) => post("/api/v1/flush", { close }).then(json),
    sql: async (sql, params) => (await post("/api/v1/sql", { sql, params }).then(json)).rows,
    async send(records) {
      for (const signal of new Set(records.map((record) => record.signal))) {
        await post(SIGNALS[signal].path, encodeJson(signal, records)).then(json);
      }
    },
    cli: (...words) => runlight(words, { env: { RUNLIGHT_URL: url, RUNLIGHT_API_KEY: key ?? "" } }),
    /** Returns the exit code. */
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

/** A collector for all the tests of a file or `describe`. Its members exist once they begin. */
export function useCollector(options) {
  const collector = {};
  beforeAll(async () => void Object.assign(collector, await startCollector(options)));
  afterAll(() => collector.stop?.("SIGKILL"));
  return collector;
}
