import { createHash } from "node:crypto";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { AuditLog, MAX_WAITING_CHARACTERS } from "../../../collector/audit/audit-log.ts";
import { migrate } from "../../../src/store/migrate.ts";
import { useCollector } from "../../support/collector.ts";
import { runSpans } from "../../support/records.ts";
import { open } from "../../support/schema-2.ts";
import { as, call, inAnHour, keyOf, keysOf } from "../auth/marked-project.ts";

describe("the audit log", () => {
  const collector = useCollector({
    key: keyOf("default", "admin"),
    config: { retention: { runs_days: 7 }, projects: { default: keysOf("default") } },
  });
  const ask = (kind, operation, input) => call(collector, as("default", kind), operation, input);
  const events = async (filter) => (await collector.get(`/api/v1/audit?${new URLSearchParams(filter)}`)).events;

  it("says who silenced, resolved and exported what, and keeps no comment", async () => {
    const spans = runSpans({ error: "out of stock" });
    await collector.send(spans);
    await collector.flush(false);
    const { run } = await collector.get(`/api/v1/runs/${spans[0].traceId}`);
    const ends_at = inAnHour();
    const silence = { match: { agent: "support", user: "someone" }, ends_at, comment: "a quotation" };
    const { id } = (await ask("write", "post /api/v1/silences", silence)).json();
    const change = { id: run.problem_id.slice(0, 8), status: "resolved", comment: "a quotation" };
    await ask("write", "patch /api/v1/problems/{id}", change);
    await ask("read", "get /api/v1/runs/{id}/export", { id: run.run_id.slice(0, 8) });

    // Each reply has waited for its event, so another collector can already read it.
    const stored = () =>
      open(collector.address).rows("SELECT * EXCEPT (at, id, sql) FROM audit_events ORDER BY action");
    await expect.poll(stored, { timeout: 30_000 }).toEqual(
      [
        ["default write", "change_problem", run.problem_id, { status: "resolved", commented: "true" }],
        ["default write", "create_silence", id, { agent: "support", ends_at }],
        ["default read", "export", run.run_id, {}],
      ].map(([caller, action, target, details]) => ({ caller, action, outcome: "ok", targets: [target], details })),
    );
  });

  it("keeps a query without its values, whether it ran, failed or was refused", async () => {
    const queries = [
      "SELECT count() FROM runs /* ann */ WHERE user_id IN ('ann', 'bob') AND agent = {agent:String}",
      "SELECT 1 FROM runs WHERE user_id = 'ann",
      "SELECT text FROM messages WHERE text = 'ann'",
    ];
    for (const sql of queries) await ask("read-denied", "post /api/v1/sql", { sql, params: { agent: "ann" } });
    // The list waits only briefly for the events that are still being stored.
    const recorded = () => events({ action: "run_sql", caller: "READ DENIED" });
    await expect.poll(recorded).toHaveLength(queries.length);
    expect(Object.fromEntries((await recorded()).map(({ outcome, sql }) => [outcome, sql.trim()]))).toEqual({
      ok: "SELECT count() FROM runs WHERE user_id IN (?..) AND agent = {agent:String}",
      failed: "SELECT ? FROM runs WHERE user_id =",
      refused: "SELECT text FROM messages WHERE text = ?",
    });
  });

  it("shows that a user was erased, without keeping their id", async () => {
    await collector.send(runSpans({ attributes: { "user.id": "leaver" } }));
    expect((await ask("write", "post /api/v1/delete", { user: "leaver" })).status).toBe(403);
    await collector.sql("SELECT count() FROM runs WHERE user_id = 'leaver'");
    await collector.api("/api/v1/delete", { user: "leaver" });

    const hash = `sha256:${createHash("sha256").update("leaver").digest("hex")}`;
    const erasures = () => events({ target: hash });
    await expect.poll(erasures).toMatchObject([{ outcome: "ok", details: { by: "user", runs: "1" } }]);
    expect(await events({ action: "delete", outcome: "refused" })).toMatchObject([{ caller: "default write" }]);
    expect(JSON.stringify(await collector.sql("SELECT * FROM stored_audit_events"))).not.toContain("leaver");
    const { stdout } = await collector.cli("audit", "--user", "leaver");
    expect(stdout).toMatch(new RegExp(`^time .*\n.* default admin +delete +ok +${hash} by=user runs=1 traces=1\n$`));
  });

  it.each(["SELECT * FROM audit_events", "SELECT * FROM stored_audit_events", "SELECT 1 IN audit_events"])(
    "refuses %s to all but an admin",
    async (sql) => {
      const { status, text } = await ask("write", "post /api/v1/sql", { sql });
      expect([status, text]).toEqual([403, expect.stringContaining("only an admin may read")]);
    },
  );

  it("has a retention of its own, which stays when the setting is removed", async () => {
    const days = async () => {
      const [{ statement }] = await open(collector.address).rows("SHOW CREATE TABLE stored_audit_events");
      return Number(/toIntervalDay\((\d+)\)/.exec(statement)[1]);
    };
    expect(await days()).toBe(400);
    await migrate(collector.address, null, { audit_days: 30 });
    await migrate(collector.address, null, {});
    expect(await days()).toBe(30);
    await open(collector.address).command("OPTIMIZE TABLE stored_audit_events FINAL");
    expect(await events({ action: "run_sql", outcome: "failed" })).toMatchObject([
      { sql: expect.stringContaining("SELECT") },
    ]);
  });
});

const event = { at: 0, caller: "ann", action: "run_sql", outcome: "ok", sql: "SELECT 'private'" };
const QUERIES_THAT_FIT = 64;
const LONG_QUERY = "x".repeat(MAX_WAITING_CHARACTERS / QUERIES_THAT_FIT);

describe("while ClickHouse accepts inserts", () => {
  function workingLog() {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const stored = [];
    return { stored, audit: new AuditLog(async (events) => void stored.push(...events), { warn: vi.fn() }) };
  }

  it("a burst of long queries keeps no event out of the table", async () => {
    const { stored, audit } = workingLog();
    for (let count = 0; count < 2 * QUERIES_THAT_FIT; count++) {
      audit.record({ ...event, sql: LONG_QUERY });
      await vi.advanceTimersByTimeAsync(1);
    }
    await audit.stop();
    expect(stored).toHaveLength(2 * QUERIES_THAT_FIT);
  });

  it("a huge request is shortened, and keeps no later event out", async () => {
    const { stored, audit } = workingLog();
    const huge = "x".repeat(MAX_WAITING_CHARACTERS);
    audit.record({ ...event, targets: [huge], details: { from: huge, rows: 1 }, sql: huge });
    audit.record({ ...event, caller: "bob" });
    await audit.stop();
    expect(stored.map(({ caller }) => caller)).toEqual(["ann", "bob"]);
    const [{ targets, details, sql }] = stored;
    expect([targets[0].length, details.from.length, details.rows, sql.length]).toEqual([1000, 1000, 1, 2 ** 18]);
  });
});

describe("while ClickHouse accepts no insert", () => {
  function failingLog() {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const insert = vi.fn().mockRejectedValue(new Error("the disk is full"));
    const warn = vi.fn();
    return { insert, warn, audit: new AuditLog(insert, { warn }) };
  }

  it("an event waits, and is stored later under the same id", async () => {
    const { insert, warn, audit } = failingLog();
    audit.record(event);
    await audit.flush();
    insert.mockResolvedValue(undefined);
    await vi.runAllTimersAsync();
    expect(insert.mock.calls).toEqual([[[{ ...event, id: expect.any(String) }]], insert.mock.calls[0]]);
    await audit.stop();
    expect([insert.mock.calls.length, warn.mock.calls, vi.getTimerCount()]).toEqual([2, [], 0]);
  });

  it("an event goes to the log, without its SQL, when too many wait or the collector stops", async () => {
    const { warn, audit } = failingLog();
    for (let count = 0; count < QUERIES_THAT_FIT; count++) audit.record({ ...event, sql: LONG_QUERY });
    audit.record({ ...event, caller: "bob" });
    expect(warn).toHaveBeenCalledTimes(1);
    await audit.stop();
    expect(warn.mock.calls.map(([{ audit }]) => [audit.caller, audit.sql])).toEqual([
      ["bob", undefined],
      ...Array(QUERIES_THAT_FIT).fill(["ann", undefined]),
    ]);
  });
});
