import { cpSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { newDatabase, runlight, scratch, startCollector, urlOf, useCollector } from "../support/collector.ts";
import { runSpans } from "../support/records.ts";

const everything = (collector) =>
  Promise.all(
    ["runs", "steps", "spans"].map((view) => collector.sql(`SELECT * FROM ${view} ORDER BY trace_id, started_at`)),
  );

it("restores the backup of a running collector on a new machine, and a stopped one's folder works as a copy", async () => {
  const source = await startCollector({ address: null });
  await source.send([...runSpans(), ...runSpans({ calls: 5 })]);
  const { path } = JSON.parse((await source.cli("backup", "monday.tar", "--json")).stdout);
  await source.flush(false);
  const original = await everything(source);
  expect(original.map((rows) => rows.length)).toEqual([2, 9, 9]);
  await source.stop();

  const [cwd, data, copy] = [scratch(), join(scratch(), "new"), join(scratch(), "copy")];
  renameSync(path, join(cwd, "monday.tar"));
  const restored = await runlight(["restore", "./monday.tar", "--data", data, "--json"], { cwd });
  expect(restored).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse(restored.stdout)).toEqual({
    runs: 2,
    backup_schema: SCHEMA_VERSION,
    schema: SCHEMA_VERSION,
    projects: [{ project: "default", runs: 2 }],
  });
  cpSync(source.data, copy, { recursive: true, verbatimSymlinks: true });

  for (const folder of [data, copy]) {
    const collector = await startCollector({ address: null, data: folder });
    expect(await everything(collector)).toEqual(original);
    await collector.stop();
  }
}, 120_000);

describe("with an external ClickHouse", () => {
  const source = useCollector();
  const failure = (text) => ({ code: 2, stdout: "", stderr: expect.stringContaining(text) });

  it("restores into another database the moment that its first collector has started", async () => {
    await source.send(runSpans());
    const { name, path } = JSON.parse((await source.cli("backup", "--json")).stdout);
    expect([name, path]).toEqual([expect.stringMatching(/^\d{8}T\d{6}Z$/), null]);
    expect(await source.cli("backup", name)).toEqual(failure(`the name ${name} is taken`));

    const target = await startCollector();
    const cwd = scratch();
    const args = ["restore", name, "--clickhouse", urlOf(target.address)];
    expect(await runlight(args, { cwd })).toEqual(failure("pass it as --from-database"));
    args.push("--from-database", source.address.database);
    expect(await runlight(args, { cwd })).toMatchObject({ code: 0, stdout: expect.stringContaining("Restored 1 run") });
    expect(await everything(target)).toEqual(await everything(source));
    expect(await runlight(args, { cwd })).toEqual(failure("pass --replace"));
    expect(existsSync(join(cwd, ".runlight"))).toBe(false);
    await target.stop();
  });

  it.each([
    [{ name: "../db" }, "use only letters"],
    [{ name: "a') SETTINGS x" }, "use only letters"],
    [{ disk: "it's absent" }, "does not allow backups at this location"],
  ])("refuses to back up to %o", async (body, message) => {
    const reply = await source.post("/api/v1/backup", body);
    expect([reply.status, (await reply.json()).message]).toEqual([400, expect.stringContaining(message)]);
  });

  it("says why it cannot restore, and never prints the password", async () => {
    const wrong = { ...newDatabase(), password: "not-the-password" };
    const cases = [
      [["absent"], "there is no backup at"],
      [["absent", "--clickhouse", urlOf(newDatabase())], "there is no finished backup named absent"],
      [["absent", "--clickhouse", urlOf(wrong)], "Authentication failed"],
      [["absent", "--clickhouse", urlOf(wrong), "--cluster", "main"], "does not back up or restore a cluster"],
    ];
    const results = await Promise.all(cases.map(([args]) => runlight(["restore", ...args], { cwd: scratch() })));
    expect(results).toEqual(cases.map(([, text]) => failure(text)));
    expect(JSON.stringify(results)).not.toMatch(new RegExp(`${wrong.password}|${source.address.password}`));
  });

  // The command waits 8 seconds for the lock, in case the collector is stopping.
  it.runIf(process.env.CI)("refuses to restore while a collector runs in the data folder", async () => {
    const args = ["restore", "any", "--replace", "--data", source.data, "--clickhouse", urlOf(source.address)];
    expect(await runlight(args)).toEqual(failure("is in use by another collector"));
  });
});
