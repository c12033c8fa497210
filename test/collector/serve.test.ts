import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { findLibrary } from "../../src/store/embedded/library.ts";
import { newDatabase, runlight, scratch, startCollector, urlOf, useCollector } from "../support/collector.ts";
import { runSpans } from "../support/records.ts";

const POLLING = { timeout: 30_000, interval: 200 };
const processes = () => execFileSync("ps", ["-A", "-ww", "-o", "pid=,args="], { encoding: "utf8" }).split("\n");
const enginesOf = ({ data }) =>
  processes()
    .filter((line) => line.includes(`--path=${data}`))
    .map((line) => Number.parseInt(line, 10));

describe("with the embedded ClickHouse", () => {
  it("restarts it when it dies, leaves no orphan however it stops, and keeps the data", async () => {
    const options = { address: null, data: scratch() };
    const first = await startCollector(options);
    await first.send(runSpans());
    await first.flush();

    process.kill(enginesOf(first)[0], "SIGKILL");
    await first.send(runSpans());
    await expect.poll(() => first.sql("SELECT count() AS n FROM runs").catch(() => []), POLLING).toEqual([{ n: 2 }]);
    expect(first.output()).toMatch(/embedded ClickHouse stopped.*starting it again/);

    await first.stop("SIGKILL");
    await expect.poll(() => enginesOf(first), POLLING).toEqual([]);

    const second = await startCollector(options);
    expect(await second.sql("SELECT count() AS n FROM runs")).toEqual([{ n: 2 }]);
    expect(await second.stop("SIGINT")).toBe(0);
    expect(enginesOf(second)).toEqual([]);
  });

  it("opens no port for the native protocol, on which a reset connection would abort it", async () => {
    const server = new Database({ ...newDatabase(), database: "system" });
    await expect(server.rows("SELECT getServerPort('tcp_port')")).rejects.toThrow("no port named tcp_port");
    await server.close();
  });

  it("says what to do on a platform that has none", () => {
    expect(() => findLibrary("win32", "x64")).toThrow(/not installed.*pass --clickhouse/);
  });
});

describe("refuses to start, in one line that says what to do", () => {
  const running = useCollector();
  const file = (name, content) => {
    const path = join(scratch(), name);
    writeFileSync(path, content);
    return path;
  };
  async function refusal(args, env) {
    const defaults = {
      RUNLIGHT_PORT: "0",
      RUNLIGHT_GRPC_PORT: "off",
      RUNLIGHT_DATA: scratch(),
      RUNLIGHT_CLICKHOUSE: urlOf(newDatabase()),
    };
    const { code, stdout, stderr } = await runlight(["serve", ...args], { env: { ...defaults, ...env } });
    expect([code, stdout, stderr.trim().split("\n").length]).toEqual([2, "", 1]);
    return stderr;
  }

  it.concurrent("on a data folder in use", async () => {
    expect(await refusal(["--data", running.data])).toMatch(/in use by another collector.*--data/);
  });

  it.concurrent("on a taken port", async () => {
    const { port } = new URL(running.url);
    expect(await refusal(["--port", port])).toMatch(/port \d+ is taken.*--port/);
    expect(await refusal(["--grpc-port", port])).toMatch(/gRPC port \d+ is taken.*--grpc-port/);
  });

  it.concurrent("beyond loopback without keys", async () => {
    expect(await refusal(["--host", "0.0.0.0"], { RUNLIGHT_INSECURE: "false" })).toMatch(
      /RUNLIGHT_INGEST_KEYS.*--insecure/,
    );
  });

  it.concurrent("on a wrong setting", async () => {
    expect(await refusal([], { RUNLIGHT_SPOOL_LIMIT: "lots" })).toMatch(/RUNLIGHT_SPOOL_LIMIT.*a size such as/);
    expect(await refusal(["--clickhouse", "tcp://me:secret@db:9000"])).toMatch(
      /^runlight: --clickhouse: expected ClickHouse's HTTP/,
    );
  });

  it.concurrent("on a wrong config file, by its key or line", async () => {
    const wrongKeys = file("a.yaml", "\uFEFFretention:\r\n  runs_days: soon\r\npolicies: {}\r\n");
    expect(await refusal(["--config", wrongKeys])).toMatch(/retention\.runs_days: .*number.*"policies"/);
    expect(await refusal(["--config", file("b.yaml", "prices: [\n")])).toMatch(/cannot read the config file.*line 2/);
  });

  it.concurrent("on a later release's schema", async () => {
    const other = await startCollector();
    await other.flush();
    await other.stop();
    const database = new Database(other.address);
    await database.command("INSERT INTO schema_history (version) VALUES (999)");
    await database.close();
    expect(await refusal(["--clickhouse", urlOf(other.address)])).toMatch(/schema version 999.*upgrade/);
  });
});
