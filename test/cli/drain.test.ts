import { appendFileSync, cpSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { BatchEncoder } from "../../collector/ingest/batch-encoder.ts";
import { Spool } from "../../collector/spool/spool.ts";
import { Redactor } from "../../src/redaction/redactor.ts";
import { redactionSchema } from "../../src/redaction/settings.ts";
import { Database } from "../../src/store/database.ts";
import { migrate } from "../../src/store/migrate.ts";
import { newDatabase, runlight, scratch, startCollector, urlOf } from "../support/collector.ts";
import { chatSpan } from "../support/records.ts";

const drain = (data, address, ...args) => runlight(["drain", "--data", data, "--clickhouse", urlOf(address), ...args]);
const lockedOut = () => ({ ...newDatabase(), password: "not-the-password" });
const segmentsIn = (data) => readdirSync(join(data, "spool")).filter((name) => name.endsWith(".spool"));

async function runsIn(address) {
  const database = new Database(address);
  return database.rows("SELECT run_id, model_calls FROM runs ORDER BY run_id").finally(() => database.close());
}

async function spoolOf(records) {
  const data = scratch();
  const spool = await Spool.open(join(data, "spool"), 2 ** 20);
  await spool.append(new BatchEncoder(new Redactor(redactionSchema.parse({}))).encode(records, Date.now()).payload);
  await spool.seal();
  return data;
}

describe("runlight drain", () => {
  it("stores and analyses what a killed collector had acknowledged, and keeps the database's retention", async () => {
    const collector = await startCollector({ address: lockedOut() });
    const spans = [chatSpan(), chatSpan()];
    await collector.send(spans);
    await collector.stop("SIGKILL");
    const address = newDatabase();
    const retention = { content_days: 90, spans_days: 365, runs_days: 900 };
    await migrate(address, null, retention);

    const config = join(scratch(), "config.yaml");
    writeFileSync(config, "retention: { runs_days: 1 }");
    const { code, stdout } = await drain(collector.data, address, "--config", config);

    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("The spool is empty.") });
    const ids = spans.map((span) => span.traceId).sort();
    expect(await runsIn(address)).toEqual(ids.map((id) => ({ run_id: id, model_calls: 1 })));
    expect(segmentsIn(collector.data)).toEqual([]);
    const database = new Database(address);
    expect(await database.rows("SELECT retention FROM schema_history")).toEqual([
      { retention: JSON.stringify(retention) },
    ]);
    await database.close();
  });

  it("keeps the spool and exits with 2 while ClickHouse will not take it", async () => {
    const data = await spoolOf([chatSpan()]);
    const { code, stderr } = await drain(data, lockedOut(), "--patience", "1ms");
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/\d+ bytes stay in the spool: .*Auth/) });
    expect(stderr).not.toContain("not-the-password");
    expect(segmentsIn(data)).toHaveLength(1);
  });

  it("stores the good part of a torn spool, and exits with 1 while refused files are left", async () => {
    const data = await spoolOf([chatSpan()]);
    const [segment] = segmentsIn(data);
    appendFileSync(join(data, "spool", segment), "a torn write");
    const refused = join(data, "spool", "refused", "1.spool");
    cpSync(join(data, "spool", segment), refused);
    const address = newDatabase();

    const { code, stdout } = await drain(data, address, "--json");

    expect(code).toBe(1);
    expect(JSON.parse(stdout).set_aside).toEqual([refused]);
    expect(await runsIn(address)).toHaveLength(1);
  });

  it("does not take a mistyped folder for an empty spool", async () => {
    const data = join(scratch(), "mistyped");
    expect(await drain(data, newDatabase())).toMatchObject({ code: 2, stderr: expect.stringContaining("no spool") });
    expect(existsSync(data)).toBe(false);
  });
});
