/** Builds the product if it is stale, and starts the one ClickHouse that the tests share, a database each. */
import { execFileSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { startEmbedded } from "../../src/store/embedded/server.ts";

export default async function setup({ provide }) {
  execFileSync(process.execPath, ["scripts/ready.mjs"], { stdio: "inherit" });
  const folder = await mkdtemp(join(tmpdir(), "runlight-test-"));
  const server = await startEmbedded({ folder, engineScript: builtFile("engine.js") });
  provide("clickhouse", server.writer);
  return async () => {
    await server.stop();
    await rm(folder, { recursive: true, force: true });
  };
}
