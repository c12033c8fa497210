import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { freePort } from "../../src/store/embedded/server.ts";
import type { Counts } from "../input/load.ts";
import { startServer, until } from "../measure/processes.ts";
import { type ClickHouse, contentBytesIn, startClickHouse } from "./clickhouse.ts";
import { install } from "./install.ts";
import type { System } from "./system.ts";

const [CORE, STABLE, CONTRIB] = ["0.165.0", "1.71.0", "0.165.1"];

const MANIFEST = {
  dist: { name: "otelcol", output_path: "./build" },
  receivers: [{ gomod: `go.opentelemetry.io/collector/receiver/otlpreceiver v${CORE}` }],
  exporters: [
    { gomod: `github.com/open-telemetry/opentelemetry-collector-contrib/exporter/clickhouseexporter v${CONTRIB}` },
  ],
  providers: ["fileprovider", "envprovider"].map((name) => ({
    gomod: `go.opentelemetry.io/collector/confmap/provider/${name} v${STABLE}`,
  })),
};

const STORED = `
  SELECT count() AS spans, uniqExact(TraceId) AS runs, sum(${contentBytesIn("SpanAttributes")}) AS contentBytes
  FROM runlight.otel_traces`;

/**
 * The exporter's README asks for the native protocol and for this batching in its queue, in place of the batch
 * processor. Two settings spare it work that a burst would cause: an insert may take long without being sent again, and
 * a full queue makes the sender wait. The queue is in memory, so unlike Runlight it answers before anything is on disk.
 */
const configOf = (port: number, { writer, tcpPort }: ClickHouse) => ({
  receivers: { otlp: { protocols: { http: { endpoint: `127.0.0.1:${port}` } } } },
  exporters: {
    clickhouse: {
      endpoint: `tcp://127.0.0.1:${tcpPort}`,
      username: writer.username,
      password: writer.password,
      database: writer.database,
      timeout: "120s",
      sending_queue: { num_consumers: 10, block_on_overflow: true, batch: { min_size: 5000, flush_timeout: "5s" } },
    },
  },
  service: {
    telemetry: { metrics: { level: "none" }, logs: { level: "warn" } },
    pipelines: { traces: { receivers: ["otlp"], exporters: ["clickhouse"] } },
  },
});

export async function goCollector(cache: string): Promise<System> {
  const home = await install(cache, {
    folder: `go-collector-${CORE}`,
    files: { "builder.yaml": stringify(MANIFEST) },
    commands: [["go", "run", `go.opentelemetry.io/collector/cmd/builder@v${CORE}`, "--config", "builder.yaml"]],
  });
  return {
    name: "Go collector",
    version: `${CORE}, ClickHouse exporter ${CONTRIB}`,
    async start(folder) {
      const database = await startClickHouse(folder);
      const port = await freePort();
      const [url, config] = [`http://127.0.0.1:${port}`, join(folder, "collector.yaml")];
      await writeFile(config, stringify(configOf(port, database)));
      const server = await startServer([join(home, "build", "otelcol"), "--config", config], url);
      const count = () => database.number("SELECT count() FROM runlight.otel_traces");
      return {
        url,
        pid: server.pid,
        database,
        drain: ({ spans }) => until("the Go collector to store", async () => (await count()) >= spans, 400),
        stored: () => database.row<Counts>(STORED),
        diskBytes: database.diskBytes,
        stop: () => server.stop().then(database.stop),
      };
    },
  };
}
