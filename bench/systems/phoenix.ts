import { statSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../src/store/embedded/server.ts";
import { CONTENT_KEYS } from "../input/spans.ts";
import { startServer, until } from "../measure/processes.ts";
import { execute, install } from "./install.ts";
import type { System } from "./system.ts";

const VERSION = "20.26.1";
/** As in its container image. It does not start with 1.46. */
const PINNED = ["opentelemetry-sdk==1.45.0", "opentelemetry-exporter-otlp==1.45.0"];

/** Nothing goes out to the internet, and nothing runs that ingest does not need. */
const QUIET = {
  PHOENIX_TELEMETRY_ENABLED: "false",
  PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
  PHOENIX_DISABLE_AGENT_ASSISTANT: "true",
  PHOENIX_ENABLE_MCP_SERVER: "false",
};

const FIRST_ROW =
  "import json, sqlite3, sys; print(json.dumps(sqlite3.connect(sys.argv[1], 60).execute(sys.argv[2]).fetchone()))";

/** It nests an attribute at each dot of its key. */
const CONTENT_BYTES = CONTENT_KEYS.map((key) => `total(length(CAST(json_extract(attributes, '$.${key}') AS BLOB)))`);
const STORED = `SELECT count(*), count(DISTINCT trace_rowid), ${CONTENT_BYTES.join(" + ")} FROM spans`;

/** With its default SQLite. It also opens a gRPC port on every interface, which it has no setting to prevent. */
export async function phoenix(cache: string): Promise<System> {
  const home = await install(cache, {
    folder: `phoenix-${VERSION}`,
    commands: [
      ["python3", "-m", "venv", "venv"],
      ["venv/bin/python", "-m", "pip", "install", `arize-phoenix==${VERSION}`, ...PINNED],
    ],
  });
  const python = join(home, "venv", "bin", "python");
  return {
    name: "Phoenix",
    version: VERSION,
    async start(folder) {
      const port = await freePort();
      const [url, file] = [`http://127.0.0.1:${port}`, join(folder, "phoenix.db")];
      const server = await startServer([python, "-m", "phoenix.server.main", "serve"], `${url}/healthz`, {
        ...QUIET,
        PHOENIX_HOST: "127.0.0.1",
        PHOENIX_PORT: String(port),
        PHOENIX_GRPC_PORT: String(await freePort()),
        PHOENIX_WORKING_DIR: folder,
      });
      // From a process of our own, so that Phoenix does not pay for the question.
      const ask = async (sql: string): Promise<[number, number, number]> =>
        JSON.parse((await execute(python, ["-S", "-c", FIRST_ROW, file, sql])).stdout);
      const count = async () => (await ask("SELECT count(*) FROM spans"))[0];
      return {
        url,
        pid: server.pid,
        drain: ({ spans }) => until("Phoenix to store", async () => (await count()) >= spans, 250),
        async stored() {
          const [spans, runs, contentBytes] = await ask(STORED);
          return { spans, runs, contentBytes };
        },
        async diskBytes() {
          await ask(`VACUUM INTO '${file}.compact'`);
          return statSync(`${file}.compact`).size;
        },
        stop: server.stop,
      };
    },
  };
}
