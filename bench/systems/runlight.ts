import { join, resolve } from "node:path";
import { builtFile } from "../../collector/runtime/built-files.ts";
import manifest from "../../package.json" with { type: "json" };
import { freePort } from "../../src/store/embedded/server.ts";
import type { Counts } from "../input/load.ts";
import { type Server, startServer } from "../measure/processes.ts";
import { type ClickHouse, contentBytesIn, startClickHouse, urlOf } from "./clickhouse.ts";
import type { RunningSystem, System } from "./system.ts";

export interface Runlight extends RunningSystem {
  database: ClickHouse;
  /** A POST if there is a body. */
  api<Reply>(path: string, body?: object): Promise<Reply>;
}

/** A run counts once it is closed and its analysis saw every span of it. */
const STORED = `
  SELECT sum(records) AS spans, countIf(records = labelled) AS runs, sum(bytes) AS contentBytes
  FROM (
    SELECT trace_id, count() AS records, sum(${contentBytesIn("attributes")}) AS bytes
    FROM runlight.spans GROUP BY trace_id
  ) AS traces
  LEFT JOIN (
    SELECT trace_id, trace_records AS labelled FROM runlight.stored_runs FINAL WHERE ending != 'open'
  ) AS closed USING trace_id`;

interface CollectorOptions {
  data: string;
  port: number;
  database: ClickHouse;
  nodeFlags: string[];
  /** Settings that replace the defaults. */
  variables?: Record<string, string>;
  /** The folder of another checkout to run instead of this one. */
  baseline?: string;
}

const program = (baseline?: string): string =>
  baseline ? resolve(baseline, "dist/runlight.js") : builtFile("runlight.js");

export const startCollector = ({
  data,
  port,
  database,
  nodeFlags,
  variables,
  baseline,
}: CollectorOptions): Promise<Server> =>
  startServer([process.execPath, ...nodeFlags, program(baseline), "serve"], `http://127.0.0.1:${port}/readyz`, {
    RUNLIGHT_PORT: String(port),
    RUNLIGHT_GRPC_PORT: "off",
    RUNLIGHT_DATA: data,
    RUNLIGHT_CLICKHOUSE: urlOf(database.writer),
    RUNLIGHT_CLICKHOUSE_READER: urlOf(database.reader),
    ...variables,
  });

export const apiAt =
  (url: string): Runlight["api"] =>
  async <Reply>(path: string, body?: object) => {
    const headers = { "content-type": "application/json", connection: "close" };
    const method = body ? "POST" : "GET";
    const reply = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${path} answered ${reply.status}: ${(await reply.text()).slice(0, 500)}`);
    return (await reply.json()) as Reply;
  };

/** The built collector, on a ClickHouse of its own. */
export const runlight = (
  nodeFlags: string[],
  options: Pick<CollectorOptions, "variables" | "baseline"> = {},
): System<Runlight> => ({
  name: options.baseline ? "Baseline" : "Runlight",
  version: manifest.version,
  async start(folder) {
    const database = await startClickHouse(folder);
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const server = await startCollector({ data: join(folder, "collector"), port, database, nodeFlags, ...options });
    const api = apiAt(url);
    return {
      url,
      pid: server.pid,
      database,
      api,
      drain: () => api("flush", {}),
      stored: () => database.row<Counts>(STORED),
      diskBytes: database.diskBytes,
      stop: () => server.stop().then(database.stop),
    };
  },
});
