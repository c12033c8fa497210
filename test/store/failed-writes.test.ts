import { existsSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { Database } from "../../src/store/database.ts";
import { isWriteIntact } from "../../src/store/embedded/failed-writes.ts";
import { startEmbedded } from "../../src/store/embedded/server.ts";
import { scratch } from "../support/collector.ts";

it("does not trust a count of zero from an engine that has restarted since the write", () => {
  expect(isWriteIntact({ failedWrites: 0, uptimeSeconds: 0 }, 0.01)).toBe(true);
  expect(isWriteIntact({ failedWrites: 0, uptimeSeconds: 60 }, 5)).toBe(true);
  expect(isWriteIntact({ failedWrites: 0, uptimeSeconds: 3 }, 5)).toBe(false);
});

it("confirms no write from the one that the disk refused until the engine has restarted", async (context) => {
  context.skip(!existsSync("/dev/full"), "this system has no /dev/full");
  const onRestart = vi.fn();
  const server = await startEmbedded({ folder: scratch(), engineScript: builtFile("engine.js"), onRestart });
  const database = new Database({ ...server.writer, database: "default" });
  onTestFinished(() => database.close().then(server.stop));
  const write = () => database.command("CREATE OR REPLACE VIEW one AS SELECT 1");

  await write();
  await expect(database.command("INSERT INTO FUNCTION file('/dev/full', CSV) SELECT 1")).rejects.toThrow(
    "check its disk space",
  );
  await expect(write()).rejects.toThrow(UnavailableError);

  await vi.waitFor(write, { timeout: 30_000, interval: 250 });
  expect(onRestart.mock.calls).toEqual([[expect.stringContaining("could not write a file")]]);
});
