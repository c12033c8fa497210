import { ClickHouseError } from "@clickhouse/client";
import { describe, expect, it } from "vitest";
import { createBackup } from "../../src/store/backup.ts";
import { isBadData } from "../../src/store/clickhouse-errors.ts";
import { Database } from "../../src/store/database.ts";
import { Eraser } from "../../src/store/erasure.ts";
import { SINGLE_SERVER } from "../../src/store/layout.ts";
import { migrate } from "../../src/store/migrate.ts";
import { LeaseTakenError } from "../../src/store/partitioning/lease.ts";
import { RunPartitioner } from "../../src/store/partitioning/partition-runs.ts";
import { restoreDatabases } from "../../src/store/restore.ts";
import { newDatabase, startCollector } from "../support/collector.ts";
import { chatSpan } from "../support/records.ts";
import { createSchema2, open, ttlsOf } from "../support/schema-2.ts";

/** Each test migrates a database, so the long ones and the rare cases run only in CI. */
const itInCi = it.runIf(process.env.CI);
const itOnCurrentClickHouse = it.skipIf(process.env.TEST_OLDEST_CLICKHOUSE);

const DAY = 86_400;
const START = Date.UTC(2025, 0, 1, 10, 30) / 1000;

/** An upgraded database whose runs are not yet partitioned, and the runs that its views must show. */
async function upgraded(count = 12) {
  const address = newDatabase();
  const database = await createSchema2(address);
  const expected = new Map();
  let clock = 0;
  const insert = (rows) =>
    database.command(`
      INSERT INTO stored_runs (run_id, trace_id, started_at, received_at, version, is_deleted)
      VALUES ${rows.map(({ id, start, version, deleted = 0 }) => `('${id}', '${id}', toDateTime(${start}), now(), ${version}, ${deleted})`)}`);
  /** Writes runs as the analysis does, with a tombstone for each one that leaves its hour. */
  async function write(...runs) {
    const version = ++clock;
    const moved = runs.map(({ id }) => expected.get(id)).filter((old, i) => old && old.start !== runs[i].start);
    await insert([
      ...moved.map((old) => ({ ...old, version, deleted: 1 })),
      ...runs.map((run) => ({ ...run, version })),
    ]);
    for (const run of runs) expected.set(run.id, { ...run, version });
  }
  async function erase(id, release = "current") {
    if (release === "current")
      await new Eraser(database, SINGLE_SERVER).runs([{ traceId: id, runIds: [id], shared: false }]);
    else await database.command(`ALTER TABLE stored_runs DELETE WHERE run_id = '${id}'`, {}, { mutations_sync: "2" });
    expected.delete(id);
  }
  async function expectRuns(message) {
    const rows = await database.rows(
      "SELECT run_id AS id, toUnixTimestamp(started_at) AS start, version FROM stored_runs FINAL",
    );
    const byId = (a, b) => a.id.localeCompare(b.id);
    expect(rows.sort(byId), message).toEqual([...expected.values()].sort(byId));
  }
  await write(...Array.from({ length: count }, (_, i) => ({ id: `run-${i}`, start: START + (i % 3) * 40 * DAY })));
  await migrate(address, null, {});
  return { address, database, expected, write, erase, expectRuns };
}

/** `intercept(statement, send)` stands between the partitioner and each statement that changes something. */
function partition(address, { intercept = (_, send) => send(), ...options } = {}) {
  const database = new Database(address);
  const command = database.command.bind(database);
  database.command = (...all) =>
    all[0].includes("_lease") ? command(...all) : intercept(all[0], () => command(...all));
  return new RunPartitioner(database, SINGLE_SERVER, {
    log: { info() {}, warn() {} },
    signal: new AbortController().signal,
    ...{ holder: "one", leaseSeconds: 600, rangeRows: 5, settleMs: 0, graceMs: 0, reserveBytes: 0 },
    ...options,
  })
    .run()
    .finally(() => database.close());
}

const tablesOf = (database) =>
  database.rows(
    "SELECT name, partition_key FROM system.tables WHERE database = currentDatabase() AND name LIKE '%stored_runs%'",
  );
const PARTITIONED = [{ name: "stored_runs", partition_key: "started_month" }];
const UNPARTITIONED = { name: "stored_runs", partition_key: "" };

/** Interrupts the partitioner just before the first statement that begins with these words. */
const stopBefore = (address, words) =>
  expect(
    partition(address, {
      intercept: (statement, send) => (statement.startsWith(words) ? Promise.reject(new Error("killed")) : send()),
    }),
  ).rejects.toThrow("killed");

describe("a new database", () => {
  it("is partitioned without a copy, and a migrated one ends with the same table", async () => {
    const address = newDatabase();
    await migrate(address, null, {});
    expect(await tablesOf(open(address))).toEqual(PARTITIONED);
    await partition(address, { intercept: (statement) => expect.unreachable(statement) });

    const old = await upgraded();
    await partition(old.address);
    const definition = async (database) => {
      const [{ statement }] = await database.rows("SHOW CREATE TABLE stored_runs");
      return statement
        .replace(database.name, "")
        .split(/,?\n|, |SETTINGS /)
        .map((part) => part.trim())
        .sort();
    };
    expect(await definition(old.database)).toEqual(await definition(open(address)));
  });

  itInCi("takes one batch of runs from hundreds of months", async () => {
    const collector = await startCollector();
    await collector.send(Array.from({ length: 300 }, (_, month) => chatSpan({ start: Date.UTC(2001, month, 2) })));
    await collector.flush();
    expect(await collector.sql("SELECT uniqExact(toYYYYMM(started_at)) AS months FROM runs")).toEqual([
      { months: 300 },
    ]);
    await collector.stop();
  });

  it("does not show a replaced row to a filter that its replacement fails", async () => {
    const address = newDatabase();
    await migrate(address, null, {});
    const database = open(address);
    await database.command("SYSTEM STOP MERGES stored_runs");
    for (const [version, start] of [START, START - 600].entries())
      await database.command(
        `INSERT INTO stored_runs (started_at, received_at, version) VALUES (toDateTime(${start}), now(), ${version})`,
      );
    expect(await database.rows(`SELECT run_id FROM runs WHERE started_at >= toDateTime(${START})`)).toEqual([]);
  });
});

describe("partitioning stored runs", () => {
  /** Adds a run, replaces one, moves one to another month and erases one. */
  async function change({ expected, write, erase }, turn, release) {
    const [replaced, moved, erased] = [0, 1, 2].map((i) => [...expected.values()][(turn * 4 + i) % expected.size]);
    await write({ id: `new-${turn}`, start: START + (turn % 3) * 40 * DAY }, replaced, {
      ...moved,
      start: moved.start === START ? START + 40 * DAY : START,
    });
    await erase(erased.id, release);
  }

  itInCi("shows the right runs after every statement, while they are written and erased", async () => {
    const runs = await upgraded();
    let turn = 0;
    await partition(runs.address, {
      async intercept(statement, send) {
        await send();
        await runs.expectRuns(statement);
        await change(runs, turn++, "current");
        await runs.expectRuns(statement);
      },
    });
    expect(turn).toBeGreaterThan(10);
    expect(await tablesOf(runs.database)).toEqual(PARTITIONED);
  });

  // Each attempt is killed one statement later than the one before, so the work is resumed from every state.
  itOnCurrentClickHouse(
    "resumes after a kill at each statement, while the last release writes and erases",
    async () => {
      const runs = await upgraded();
      const killedAt = new Set();
      let attempts = 0;
      for (let finished = false; !finished; attempts++) {
        let copies = 0;
        await partition(runs.address, {
          async intercept(statement, send) {
            await send();
            const step = statement.startsWith("INSERT INTO stored_runs") ? `copy ${copies++}` : statement;
            if (killedAt.has(step)) return;
            killedAt.add(step);
            throw new Error("killed");
          },
        }).then(
          () => (finished = true),
          (error) => expect(error.message).toBe("killed"),
        );
        await runs.expectRuns([...killedAt].at(-1));
        await change(runs, attempts, "last");
      }
      await runs.expectRuns();
      expect([...killedAt].join("\n")).toMatch(/MATERIALIZED VIEW.*copy 1.*DELETE.*EXCHANGE.*DROP COLUMN/s);
      expect(await tablesOf(runs.database)).toEqual(PARTITIONED);
    },
  );

  it("removes a run that was erased while its range was being copied", async () => {
    const runs = await upgraded();
    let copies = 0;
    await partition(runs.address, {
      async intercept(statement, send) {
        await send();
        if (statement.startsWith("EXCHANGE")) await runs.expectRuns();
        if (!statement.startsWith("INSERT INTO stored_runs") || copies++ > 0) return;
        // The copy read this row before the erasure, and commits it afterwards.
        await runs.erase("run-0");
        await runs.database.command(`
          INSERT INTO stored_runs_spare (run_id, trace_id, started_at, received_at, version, is_copy)
          VALUES ('run-0', 'run-0', toDateTime(${START}), now(), 1, 1)`);
      },
    });
    await runs.expectRuns();
  });

  it("removes a run that the last release erased just before the exchange, and keeps one written just after", async () => {
    const runs = await upgraded();
    await partition(runs.address, {
      async intercept(statement, send) {
        if (!statement.startsWith("EXCHANGE")) return send();
        await runs.erase("run-0", "last");
        await send();
        await runs.write({ id: "late", start: START });
        await runs.database.command(
          "ALTER TABLE stored_runs_spare DELETE WHERE run_id = 'late'",
          {},
          { mutations_sync: "1" },
        );
      },
    });
    await runs.expectRuns();
  });

  it("erases from both tables, even if they are exchanged during the erasure", async () => {
    const runs = await upgraded();
    await stopBefore(runs.address, "EXCHANGE");
    const database = open(runs.address);
    const command = database.command.bind(database);
    database.command = async (...all) => {
      database.command = command;
      await command(...all);
      await command("EXCHANGE TABLES stored_runs AND stored_runs_spare");
    };
    await new Eraser(database, SINGLE_SERVER).runs([{ traceId: "run-0", runIds: ["run-0"], shared: false }]);
    for (const table of ["stored_runs", "stored_runs_spare"])
      expect(await database.rows(`SELECT count() AS runs FROM ${table}`)).toEqual([{ runs: 11 }]);
  });

  itInCi("analyses a trace again whose run reached only the original", async () => {
    const { address, database } = await upgraded();
    await stopBefore(address, "EXCHANGE");
    const collector = await startCollector({ address });
    const span = chatSpan();
    await collector.send([span]);
    await collector.flush();
    await database.command(
      `ALTER TABLE stored_runs_spare DELETE WHERE trace_id = '${span.traceId}'`,
      {},
      { mutations_sync: "1" },
    );
    await database.command("EXCHANGE TABLES stored_runs AND stored_runs_spare");
    await partition(address);
    await collector.flush();
    expect(await collector.sql(`SELECT model_calls FROM runs WHERE trace_id = '${span.traceId}'`)).toEqual([
      { model_calls: 1 },
    ]);
    await collector.stop();
  });

  itInCi("keeps the runs if an operator empties the original after the exchange", async () => {
    const runs = await upgraded();
    await stopBefore(runs.address, "EXCHANGE");
    await runs.database.command("EXCHANGE TABLES stored_runs AND stored_runs_spare");
    await runs.database.command("TRUNCATE TABLE stored_runs_spare");
    await partition(runs.address);
    await runs.expectRuns();
  });

  itInCi("copies again what the copy has lost meanwhile", async () => {
    const runs = await upgraded();
    let copies = 0;
    await partition(runs.address, {
      async intercept(statement, send) {
        await send();
        if (statement.startsWith("INSERT") && ++copies === 2)
          await runs.database.command("TRUNCATE TABLE stored_runs_spare");
      },
    });
    await runs.expectRuns();
  });

  itOnCurrentClickHouse("continues in a backup that was taken halfway", async () => {
    const runs = await upgraded();
    await stopBefore(runs.address, "EXCHANGE");
    const location = { name: runs.address.database };
    await createBackup(runs.address, location);
    const options = { location, source: runs.address.database, replace: true };
    await restoreDatabases([{ address: runs.address, options }]);
    await runs.write({ id: "later", start: START });
    await partition(runs.address);
    expect(await tablesOf(runs.database)).toEqual(PARTITIONED);
    await runs.expectRuns();
  });

  it("is done by one of the collectors that start together", async () => {
    const runs = await upgraded();
    let exchanges = 0;
    const intercept = (statement, send) => send().then(() => (exchanges += statement.startsWith("EXCHANGE")));
    const results = await Promise.allSettled(
      ["a", "b", "c"].map((holder) => partition(runs.address, { holder, intercept })),
    );
    expect(results.filter(({ reason }) => reason && !(reason instanceof LeaseTakenError))).toEqual([]);
    expect(exchanges).toBe(1);
    expect(await tablesOf(runs.database)).toEqual(PARTITIONED);
    await runs.expectRuns();
  });

  itInCi("is taken over from a dead collector only when its lease has run out", async () => {
    const runs = await upgraded();
    await stopBefore(runs.address, "INSERT");
    await expect(partition(runs.address, { holder: "two" })).rejects.toThrow(LeaseTakenError);
    await partition(runs.address, { holder: "two", leaseSeconds: 0 });
    expect(await tablesOf(runs.database)).toEqual(PARTITIONED);
    await runs.expectRuns();
  });

  itInCi("takes up a retention and a column that were changed during the copy", async () => {
    const runs = await upgraded();
    await stopBefore(runs.address, "EXCHANGE");
    await migrate(runs.address, null, { runs_days: 900 });
    await runs.database.command("ALTER TABLE stored_runs ADD COLUMN added UInt8 DEFAULT 7");
    await partition(runs.address);
    expect(await ttlsOf(runs.database, "stored_runs")).toEqual({ rows: 900, content: "30" });
    expect(await runs.database.rows("SELECT DISTINCT added FROM stored_runs")).toEqual([{ added: 7 }]);
    await runs.expectRuns();
  });

  it("gives its space back when the disk is too full, and says how much it needs", async () => {
    const runs = await upgraded();
    await stopBefore(runs.address, "EXCHANGE");
    await expect(partition(runs.address, { reserveBytes: 1e15 })).rejects.toThrow(
      /needs 1,000,000,001 MB of free disk space/,
    );
    expect((await tablesOf(runs.database)).filter(({ name }) => !name.endsWith("lease"))).toEqual([UNPARTITIONED]);
    await runs.write({ id: "later", start: START });
    await runs.expectRuns();
  });

  itInCi("loses no row of inserts that never pause", async () => {
    const runs = await upgraded();
    let [isDone, next] = [false, 0];
    const rejections = [];
    // ClickHouse can reject an insert that overlaps the exchange or a drop. The analysis sends it again, as here.
    const write = (run) =>
      runs.write(run).catch((error) => {
        if (!(error instanceof ClickHouseError) || isBadData(error) || rejections.push(error) > 9) throw error;
        return write(run);
      });
    const writers = [1, 2, 3].map(async () => {
      while (!isDone) await write({ id: `busy-${next++}`, start: START });
    });
    const partitioned = partition(runs.address, { settleMs: 1000, graceMs: 500 }).finally(() => (isDone = true));
    await Promise.all([partitioned, ...writers]);
    // These rows have no records from which they could be analysed again.
    const retried = await runs.database.rows("SELECT trace_id FROM failed_analyses");
    for (const { trace_id } of retried) await runs.write({ id: trace_id, start: START });
    expect(retried.length).toBeLessThanOrEqual(2 * writers.length);
    await runs.expectRuns();
  });
});
