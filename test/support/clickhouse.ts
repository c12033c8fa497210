/** Builds the product if it is stale, and starts the one ClickHouse that the tests share, a database each. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { startEmbedded } from "../../src/store/embedded/server.ts";

/** `python` has the chdb package that contains the oldest supported ClickHouse. See `.ci/check-oldest-clickhouse`. */
async function startOldest(python, folder) {
  const child = spawn(python, ["test/support/chdb_server.py", folder], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "close");
  const [url] = await Promise.race([
    once(child.stdout, "data"),
    exited.then(() => Promise.reject(new Error("chdb_server.py did not start"))),
  ]);
  return {
    writer: { url: String(url).trim(), username: "writer", password: "test", database: "runlight" },
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
}

export default async function setup({ provide }) {
  execFileSync(process.execPath, ["scripts/ready.mjs"], { stdio: "inherit" });
  const folder = await mkdtemp(join(tmpdir(), "runlight-test-"));
  const server = process.env.TEST_OLDEST_CLICKHOUSE
    ? await startOldest(process.env.TEST_OLDEST_CLICKHOUSE, folder)
    : await startEmbedded({ folder, engineScript: builtFile("engine.js") });
  provide("clickhouse", server.writer);
  return async () => {
    await server.stop();
    await rm(folder, { recursive: true, force: true });
  };
}
