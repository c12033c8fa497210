import { expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { newDatabase, startCollector } from "../support/collector.ts";
import { agentSpan, chatSpan, log } from "../support/records.ts";

/** A run's first call, and the call and the root that are still to come. */
function openRun(name, attributes = {}, place = {}) {
  const start = Date.now() - 60_000;
  const root = agentSpan({ start, ms: 5000, attributes: { "user.id": `${name}-user`, ...attributes }, ...place });
  const call = (at, more) => {
    const messages = [{ role: "user", parts: [{ type: "text", content: `${name}-words` }] }];
    const attributes = { "gen_ai.input.messages": messages, ...more };
    return chatSpan({ traceId: root.traceId, parent: root.spanId, start: start + at, attributes });
  };
  return { root, call, first: call(10), rest: [call(500), root] };
}

it("keeps runs erased when their remaining spans reach another collector, or come after a restart", async () => {
  const address = newDatabase();
  const [one, other] = await Promise.all([startCollector({ address }), startCollector({ address })]);
  const byRun = openRun("gone-a", { "runlight.run.id": "gone-a-order" });
  const byUser = openRun("gone-b");
  const unnamed = openRun("gone-c");
  const shared = openRun("gone-d", { "runlight.run.id": "gone-d-job" });
  const neighbour = openRun("kept", { "runlight.run.id": "kept-job" }, { traceId: shared.root.traceId });
  await one.send([
    byRun.first,
    byUser.call(20, { "user.id": "gone-b-user" }),
    unnamed.first,
    shared.first,
    shared.root,
  ]);
  await other.flush(false);
  const subjects = [
    { run: byRun.root.traceId },
    { user: "gone-b-user" },
    { user: "gone-c-user" },
    { run: "gone-d-job" },
  ];
  const erased = [];
  for (const subject of subjects) erased.push((await one.api("/api/v1/delete", subject)).runs);
  expect(erased).toEqual([1, 1, 0, 1]);

  await other.send([...byRun.rest, ...unnamed.rest, shared.call(900), neighbour.first]);
  await other.flush(false);
  await one.stop("SIGKILL");
  const restarted = await startCollector({ address, data: one.data });
  await restarted.send([...byUser.rest, byRun.first, unnamed.call(700), ...neighbour.rest]);
  await restarted.flush();

  expect(await restarted.sql("SELECT run_id, model_calls FROM runs")).toEqual([{ run_id: "kept-job", model_calls: 2 }]);
  const database = new Database(address);
  for (const table of ["stored_records", "stored_runs", "stored_state"])
    expect(JSON.stringify(await database.rows(`SELECT * FROM ${table}`)), table).not.toContain("gone-");
  await database.close();

  await other.send([agentSpan({ start: Date.now(), attributes: { "user.id": "gone-b-user" } })]);
  await other.flush();
  expect(await other.sql("SELECT count() AS n FROM runs WHERE user_id = 'gone-b-user'")).toEqual([{ n: 1 }]);
  await Promise.all([other.stop("SIGKILL"), restarted.stop("SIGKILL")]);
});

it("does not erase a session's next turn when the erasure of its first is repeated", async () => {
  const collector = await startCollector({ address: newDatabase() });
  const run = "cd".repeat(16);
  const start = Date.now() - 60_000;
  const prompt = (at) =>
    log({ traceId: run, eventName: "codex.user_prompt", time: start + at, attributes: { prompt: "Hi" } });
  const count = async () => (await collector.sql("SELECT run_id FROM runs")).length;
  await collector.send([prompt(0), prompt(1000), prompt(2000)]);
  await collector.api("/api/v1/delete", { run });
  expect((await collector.cli("delete", "--run", run)).stderr).toContain("was already erased");
  expect(await count()).toBe(2);
  expect((await collector.cli("delete", "--run", run, "--force")).stdout).toContain("Erased 1 run");
  expect(await count()).toBe(1);
  await collector.stop("SIGKILL");
});
