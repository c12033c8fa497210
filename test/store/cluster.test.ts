import { expect, inject, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { reserveCall, saveCall } from "../../src/store/judge-calls.ts";
import { judgeCandidates } from "../../src/store/judge-candidates.ts";
import { missingRuns } from "../../src/store/judge-erasure.ts";
import { migrate, migrationStatements, versionCommentStatement } from "../../src/store/migrate.ts";
import { createPartitionedRuns } from "../../src/store/migrations/003-monthly-runs.ts";
import { ProblemRollup } from "../../src/store/problem-rollup.ts";
import { ReadOnlySql } from "../../src/store/read-only-sql.ts";
import { DEFAULT_RETENTION, EXPIRING_TABLES, ttlDays, ttlStatements } from "../../src/store/retention.ts";
import { Rollups } from "../../src/store/rollups.ts";
import { SignOutTable } from "../../src/store/sign-outs.ts";
import { State } from "../../src/store/state.ts";
import { model, runOf } from "../reports/traffic.ts";
import { startCollector, urlOf } from "../support/collector.ts";
import { chatSpan, runSpans } from "../support/records.ts";
import { createSchema2, open, ttlsOf } from "../support/schema-2.ts";
import { twoShards } from "../support/shards.ts";
import { user } from "../support/trace-builder.ts";

/** A call is stored on the shard of its own id, which is often not that of its run. */
async function expectJudgingAcross(nodes, collector) {
  const steps = [model({ attributes: { "gen_ai.input.messages": [user("Hello")] } })];
  await collector.send(Array.from({ length: 8 }, () => runOf({ steps, user: "judged" })).flat());
  await collector.flush();
  const [here, there] = nodes.map((node) => open({ ...node, inCluster: true }));
  const choice = { version: 0, quietMs: 0, sample: 1, agents: ["*"], unexplainedCauses: [""], limit: 20 };
  const chosen = await judgeCandidates(here, choice);
  expect(chosen).toHaveLength(8);

  const call = { at: Date.now(), purpose: "sample", model: "m", outcome: "started", chargedUsd: 1 };
  const [left, ...taken] = chosen.map((run, i) => ({ ...call, ...run, id: `call-${i}` }));
  for (const one of taken) {
    expect(await reserveCall(here, one, 7)).toBeUndefined();
    await saveCall(there, { ...one, outcome: "answered" });
  }
  expect(await reserveCall(there, { ...taken[0], id: "again" }, 100)).toBe("claimed");
  expect(await reserveCall(there, left, 7)).toBe("over_budget");
  expect(await judgeCandidates(there, choice)).toEqual([chosen[0]]);
  expect(await missingRuns(there, [left.runId, "absent"])).toEqual(["absent"]);

  await collector.api("/api/v1/delete", { user: "judged" });
  expect((await collector.get("/api/v1/judge")).calls).toMatchObject(Array(7).fill({ run_id: "", charged_usd: 1 }));
}

it("shards by trace id over two servers, and reads, checks and erases across them", async () => {
  const nodes = await twoShards();
  const collector = await startCollector({ args: ["--cluster", "pair", "--clickhouse", nodes.map(urlOf).join(",")] });
  const runs = Array.from({ length: 24 }, (_, i) =>
    runSpans({ attributes: { "user.id": `user-${i % 2}`, "session.id": "chat" } }),
  );
  for (const part of [0, 1, 2, 1])
    await collector.send(runs.map((spans) => spans[part])).then(() => collector.flush(false));
  for (const [{ traceId }] of runs)
    await collector.api("/api/v1/checks", { run_id: traceId, name: "done", passed: false });
  await collector.flush();

  const totals = "SELECT count() AS runs, sum(model_calls) AS calls, countIf(verdict = 'fail') AS checked FROM runs";
  expect(await collector.sql(totals)).toEqual([{ runs: 24, calls: 48, checked: 24 }]);
  expect(
    await collector.sql("SELECT count() AS n FROM steps WHERE trace_id IN (SELECT trace_id FROM findings)"),
  ).toEqual([{ n: 96 }]);
  expect((await collector.get("/api/v1/runs?cluster=outcome&provider=openai")).total).toBe(24);
  expect((await collector.get("/api/v1/breakdown?by=model&response_model=gpt-4o")).groups).toMatchObject([
    { runs: 24, input_tokens: 4800 },
  ]);
  expect((await collector.get("/api/v1/conversations")).conversations).toMatchObject([{ runs: 24 }]);
  const { turns } = await collector.get(`/api/v1/conversations/chat?limit=24&run=${runs[0][0].traceId}`);
  expect(turns.map(({ findings }) => findings.length)).toEqual(Array(24).fill(1));

  const firstQuery = async () => (await collector.get("/api/v1/audit?action=run_sql")).events.at(-1)?.sql ?? "";
  await expect.poll(firstQuery).toContain("countIf(verdict = ?)");
  const reader = new ReadOnlySql({ ...nodes[0], inCluster: true });
  const texts = "SELECT DISTINCT message, problem_title FROM findings WHERE message != '' AND label = 'false_success'";
  const hidden = await reader
    .limitedTo({ content: false, audit: false })(texts)
    .finally(() => reader.close());
  expect(hidden.rows).toMatchObject([{ message: "[hidden]" }]);

  await collector.api("/api/v1/reviews", { run_id: runs[0][0].traceId, label: "false_success", correct: true });
  expect((await collector.get("/api/v1/labels")).labels[0]).toMatchObject({ findings: 24, reviewed: 1 });
  expect((await collector.get("/api/v1/reviews/queue?limit=50")).findings).toHaveLength(23);
  expect((await collector.get("/api/v1/reviews/export")).without_content).toBe(1);

  const tracesOn = async (node, table) => {
    const database = new Database(node);
    const rows = await database.rows(`SELECT DISTINCT trace_id FROM ${table}_local FINAL ORDER BY trace_id`);
    await database.close();
    return rows.map((row) => row.trace_id);
  };
  const held = await Promise.all(nodes.map((node) => tracesOn(node, "stored_records")));
  expect(held.map((ids) => ids.length > 0)).toEqual([true, true]);
  expect(held.flat().sort()).toEqual(runs.map(([{ traceId }]) => traceId).sort());
  expect(await Promise.all(nodes.map((node) => tracesOn(node, "stored_runs")))).toEqual(held);

  const states = nodes.map(
    (node) => new State(open({ ...node, inCluster: true }), { name: "test", keepsHistory: true }),
  );
  const keys = [..."abcdefgh"];
  await states[0].write(new Map(keys.map((key) => [key, "first"])), "ann");
  await states[1].write(new Map(keys.map((key) => [key, key === "a" ? null : "second"])), "bob");
  for (const state of states) expect((await state.list()).map(({ value }) => value)).toEqual(Array(7).fill("second"));

  const signOuts = keys.map((hash) => ({ hash, at: Date.now() }));
  const inCluster = nodes.map((node) => ({ ...node, inCluster: true }));
  const [here, there] = [inCluster, inCluster.toReversed()].map((writers) => new SignOutTable(writers, "pair"));
  await here.add(signOuts);
  expect(await there.since(0)).toEqual(expect.arrayContaining(signOuts));
  await Promise.all([here.close(), there.close()]);

  const { conditions } = await collector.get("/api/v1/health");
  expect(conditions.filter(({ kind }) => kind !== "warning")).toEqual([]);
  const metrics = await (await collector.request("/metrics")).text();
  expect(metrics.match(/^runlight_disk_free_bytes\{owner="clickhouse",disk=".+:\d+\/default"\} [1-9]/gm)).toHaveLength(
    2,
  );

  const problems = "SELECT title, runs, users, status FROM problems";
  const problem = { title: "done: check failed after a normal ending", runs: 24, users: 2, status: "open" };
  expect(await collector.sql(problems)).toEqual([problem]);
  await new ProblemRollup(open({ ...nodes[1], inCluster: true })).update(0);
  const [{ problem_id }] = (await collector.get("/api/v1/problems")).problems;
  await collector.cli("problems", "resolve", problem_id);
  expect(await collector.get(`/api/v1/problems/${problem_id}`)).toMatchObject({
    problem: { ...problem, status: "resolved" },
    in_range: { runs: 24 },
  });

  const range = { from: Date.now() - 86_400_000, to: Date.now() + 3_600_000 };
  const panels = async () => {
    const paths = ["overview/panels/runs", "models/panels/speed", "outcomes/panels/latest"];
    const replies = await Promise.all(paths.map((path) => collector.api(`/api/v1/dashboards/${path}`, range)));
    const [[{ value }], [{ calls }], latest] = replies.map(({ rows }) => rows);
    return [value, calls, latest.length];
  };
  expect(await panels()).toEqual([24, 48, 20]);
  const rollups = new Rollups(open({ ...nodes[1], inCluster: true }));
  await rollups.markChanged(0);
  while (await rollups.computeStep());
  expect(await collector.sql("SELECT DISTINCT version > 0 AS used FROM rollup_hours")).toEqual([{ used: 1 }]);
  expect(await panels()).toEqual([24, 48, 20]);

  await collector.api("/api/v1/delete", { user: "user-0" });
  expect(await panels()).toEqual([12, 24, 12]);
  expect(await collector.sql("SELECT 1 FROM rollups WHERE row_count > 0")).toEqual([]);
  expect(await collector.sql(problems)).toMatchObject([{ runs: 12, users: 1 }]);
  expect(await collector.sql(totals)).toEqual([{ runs: 12, calls: 24, checked: 12 }]);

  const start = Date.now() - 60_000;
  for (const id of "abcdef") {
    const response = { "gen_ai.response.id": id };
    const [paused, resumed] = [{ "runlight.run.ending": "waiting" }, {}].map((ending, i) =>
      runSpans({
        calls: 1,
        service: "split",
        start: start + 1000 * i,
        attributes: { "runlight.run.id": id, ...ending },
      }),
    );
    resumed[0].attributes.set("gen_ai.response.id", id);
    const proxy = chatSpan({
      scope: "litellm",
      start: start + 1000,
      attributes: { ...response, "http.route": "/chat/completions" },
    });
    await collector.send([...paused, ...resumed, proxy]);
  }
  await collector.flush();
  expect(await collector.sql(totals)).toEqual([{ runs: 18, calls: 36, checked: 12 }]);
  expect(await collector.api("/api/v1/delete", { run: "a" })).toEqual({ runs: 1, traces: 3 });
  expect(await collector.sql(totals)).toEqual([{ runs: 17, calls: 34, checked: 12 }]);
  await expectJudgingAcross(nodes, collector);
  await collector.stop();
});

it("upgrades each shard from schema 2, and keeps the retention when it starts against a node that has just joined", async () => {
  const nodes = await twoShards();
  const retention = { content_days: 90, spans_days: 365, runs_days: 900 };
  const layout = { cluster: "pair", replicated: false };
  const databases = [await createSchema2(nodes[0], { retention, layout }), open(nodes[1])];
  await migrate(nodes[1], "pair", {});
  expect(await ttlsOf(databases[1], "stored_records_local")).toEqual({ rows: 365, content: "90" });
  await databases[0].command(`
    INSERT INTO stored_runs (run_id, trace_id, user_id, started_at, received_at)
    SELECT toString(number), hex(number), toString(number % 2), now() - INTERVAL number * 10 DAY, now() FROM numbers(20)`);
  await databases[0].command("DROP TABLE schema_history SYNC");
  await expect(migrate(nodes[0], null, {})).rejects.toThrow("was created with --cluster pair");

  // The second node is partitioned from the start, and the first needs a copy.
  const addresses = nodes.map(urlOf).reverse().join(",");
  const collector = await startCollector({ args: ["--cluster", "pair", "--clickhouse", addresses] });
  await collector.send(Array.from({ length: 10 }, () => runSpans()).flat());
  await expect.poll(collector.output, { timeout: 60_000 }).toContain("uses its partitioned copy");
  await collector.send(Array.from({ length: 10 }, () => runSpans()).flat());
  await collector.api("/api/v1/delete", { user: "0" });
  await collector.flush();
  expect(await collector.sql("SELECT count() AS runs FROM runs")).toEqual([{ runs: 30 }]);
  expect(await databases[0].rows("SELECT DISTINCT user_id FROM stored_runs_spare_local ORDER BY user_id")).toEqual([
    { user_id: "" },
    { user_id: "1" },
  ]);
  for (const database of databases)
    expect(await ttlsOf(database, "stored_runs_local")).toEqual({ rows: 900, content: "90" });
  await collector.stop();
}, 120_000);

it("writes DDL for a replicated cluster that ClickHouse can parse", async () => {
  const layout = { cluster: "main", replicated: true };
  const database = new Database({ ...inject("clickhouse"), database: "system" });
  const parsed = [];
  for (const statement of [
    ...createPartitionedRuns(layout),
    ...migrationStatements(0, layout),
    ...EXPIRING_TABLES.flatMap((table) => ttlStatements(table, ttlDays(table, DEFAULT_RETENTION), layout)),
    versionCommentStatement(layout),
  ]) {
    const [{ text }] = await database.rows("SELECT formatQuerySingleLine({statement:String}) AS text", { statement });
    parsed.push(text);
  }
  await database.close();
  expect(parsed.filter((text) => !text.includes("ON CLUSTER main"))).toEqual([]);
  expect(
    parsed.filter((text) =>
      /ENGINE = ReplicatedReplacingMergeTree\('.*\{shard\}.*', '\{replica\}', version/.test(text),
    ),
  ).toHaveLength(7);
});
