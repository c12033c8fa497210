import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { check, model, runOf } from "../../reports/traffic.ts";
import { BIN, cleanEnv, runlight, scratch, useCollector } from "../../support/collector.ts";

const collector = useCollector({
  key: "admin-key-of-the-test",
  env: { RUNLIGHT_ADMIN_KEYS: "admin-key-of-the-test", RUNLIGHT_INGEST_KEYS: "ingest-key-of-the-test" },
  config: { gate: { min_pass_rate: 0.9 } },
});
const AGENT = [process.execPath, fileURLToPath(new URL("agent.mjs", import.meta.url))];
const ODD_ID = "a, b=c 100% é";

function fileOf(text, name = "tasks.jsonl") {
  const path = join(scratch(), name);
  writeFileSync(path, Array.isArray(text) ? text.map((task) => JSON.stringify(task)).join("\n") : text);
  return path;
}
const variables = (env) => ({ RUNLIGHT_URL: collector.url, RUNLIGHT_API_KEY: "admin-key-of-the-test", ...env });
const trials = (tasks, flags, { env, command = AGENT } = {}) =>
  runlight(["trials", fileOf(tasks), "--wait", "1ms", ...flags.split(" "), "--", ...command], { env: variables(env) });
const consistency = (query) => collector.get(`/api/v1/consistency?${query}`);
const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim());

describe("a batch in which much goes wrong", () => {
  let result;
  beforeAll(async () => {
    const tasks = [
      { id: ODD_ID, runs: [true] },
      { id: "several runs", runs: [null, true, true] },
      { id: "own names", runs: [true], attributes: { "runlight.release": "mine", "runlight.task.id": "mine" } },
      { id: "one bad run", runs: [true, false] },
      { id: "crash", crash: true },
      { id: "late crash", runs: [true], crash: true },
      { id: "silent" },
      { id: "unchecked", runs: [null] },
    ];
    result = await trials(tasks, "-k 2 --release mixed --json");
  });

  test("counts each attempt once, and crashes and silence as failures", () => {
    expect(result.code).toBe(0);
    expect(JSON.parse(result.stdout)).toMatchObject({
      ...{ trials: 16, crashed: 4, silent: 2 },
      consistency: { tasks: 7, trials: 14, always_passed: 3, never_passed: 4, unchecked: { trials: 2, tasks: 1 } },
    });
  });

  test("stores why a trial failed, and keeps its output from driving the terminal", async () => {
    const messages = await collector.sql(
      "SELECT DISTINCT error_message AS text FROM steps WHERE text != '' ORDER BY 1",
    );
    expect(messages.map(({ text }) => text)).toEqual([
      "the trial exited with code 0, and reported no run",
      expect.stringContaining("the trial exited with code 3: out of"),
    ]);
    expect(result.stderr).toContain("out of \\u001b[31mmemory");
  });

  test("passes any id through the standard variable", async () => {
    const stored = await collector.sql("SELECT source, trial FROM runs WHERE task_id = {id:String} ORDER BY 2", {
      id: ODD_ID,
    });
    expect(stored).toEqual([0, 1].map((trial) => ({ source: "trial", trial })));
  });

  test("keeps its crashes under a filter on the agent or the model", async () => {
    expect(await consistency("release=mixed&agent=clerk&model=small")).toMatchObject({ trials: 14 });
    expect(await consistency("release=mixed&model=absent")).toMatchObject({ trials: 0 });
  });
});

test("two batches of one release do not merge, and a crash counts against its own model", async () => {
  const batch = (MODEL, crash) =>
    trials(
      [
        { id: "a", runs: [true] },
        { id: "b", runs: crash ? [] : [true], crash },
      ],
      "-k 1 --release two",
      { env: { MODEL } },
    );
  await Promise.all([batch("small", true), batch("large", false)]);
  expect(await consistency("release=two")).toMatchObject({ tasks: 2, trials: 4 });
  expect(await consistency("release=two&model=large")).toMatchObject({ trials: 2, always_passed: 2 });
  expect(await consistency("release=two&model=small")).toMatchObject({ trials: 2, always_passed: 1 });
});

test("a trial that hangs is ended with what it started, and an ingest key is enough", async () => {
  const hang = join(scratch(), "pid");
  const env = { RUNLIGHT_API_KEY: "ingest-key-of-the-test" };
  const command = ["sh", "-c", `sleep 60 & echo $! > ${hang}; wait`];
  const { code, stdout } = await trials([{ id: "a" }], "-k 1 --release hung --timeout 500ms", { env, command });
  expect([code, stdout]).toEqual([0, expect.stringContaining("1 timed out")]);
  expect(isRunning(readFileSync(hang, "utf8").trim())).toBe(false);
  expect(await consistency("release=hung")).toMatchObject({ trials: 1, never_passed: 1 });
});

test("an interruption ends the trials under way, and holds them against no one", async () => {
  const hang = join(scratch(), "pid");
  const words = [BIN, "trials", fileOf([{ id: "a", hang }]), "-k", "1", "--release", "cut", "--", ...AGENT];
  const child = spawn(process.execPath, words, { env: { ...cleanEnv(), ...variables() }, stdio: "ignore" });
  await expect.poll(() => existsSync(hang) && readFileSync(hang, "utf8"), { timeout: 30_000 }).toBeTruthy();
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(2);
  expect(isRunning(readFileSync(hang, "utf8"))).toBe(false);
  expect(await consistency("release=cut")).toMatchObject({ trials: 0 });
});

test("a program that does not exist stores nothing", async () => {
  const { code, stderr } = await trials([{ id: "a" }], "--release typo", { command: ["no-such-agent"] });
  expect([code, stderr]).toEqual([2, "runlight: cannot run no-such-agent: no such program\n"]);
  expect(await consistency("release=typo")).toMatchObject({ trials: 0 });
});

describe("the gate command", () => {
  beforeAll(async () => {
    const runs = (release, source, passes) =>
      Array.from({ length: 20 }, (_, at) =>
        runOf({ release, source, task: `task \x1b${at % 4}`, trial: at, steps: [model(), check(at < passes)] }),
      ).flat();
    await collector.send([...runs("good", "trial", 20), ...runs("good", "replay", 0), ...runs("good", "live", 0)]);
    await collector.send(runs("bad", "trial", 8));
    await collector.flush();
  });
  const gate = (flags) => collector.cli("gate", ...flags.split(" "));

  test("takes limits from the collector, a file and flags, in rising order, and ignores replays and production", async () => {
    const config = fileOf("gate: {min_pass_rate: 0.3}", "runlight.yaml");
    const cases = {
      "--release good": 0,
      "--release bad": 1,
      [`--release bad --config ${config}`]: 0,
      [`--release bad --config ${config} --min-pass-rate 50%`]: 1,
      "--release absent": 2,
      "--release good --min-pass-rate 90": 2,
    };
    const results = await Promise.all(Object.keys(cases).map(gate));
    expect(results.map(({ code }) => code)).toEqual(Object.values(cases));
  });

  test("writes Markdown and JUnit beside its text", async () => {
    const [markdown, junit] = ["gate.md", "gate.xml"].map((name) => join(scratch(), name));
    const { code, stdout } = await gate(`--release bad --baseline good --markdown ${markdown} --junit ${junit}`);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/100.0% to 40.0% on 4 tasks[\s\S]*task \\u001b0/)]);
    expect(readFileSync(markdown, "utf8")).toContain("# Gate failed: release `bad` against `good`");
    expect(readFileSync(junit, "utf8")).toContain('tests="2" failures="2"');
  });
});
