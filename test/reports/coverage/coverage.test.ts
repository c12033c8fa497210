import { beforeAll, expect, test } from "vitest";
import { useCollector } from "../../support/collector.ts";
import { check, MINUTE, model, runOf, tool } from "../traffic.ts";

const collector = useCollector({ config: { policy: { tools: { write: ["frobnicate"], read: ["update_cache"] } } } });
const coverage = (query = "") => collector.get(`/api/v1/coverage?${query}`);
const names = (rows) => rows.map((row) => row.name ?? row.tool).sort();

beforeAll(async () => {
  const tools = (...list) => [...list.map((name) => tool(name)), model()];
  await collector.send([
    ...runOf({ weight: 4, steps: tools("lookup", "refund", "send_email", "send_email", "frobnicate", "update_cache") }),
    ...runOf({ steps: [model({ status: 429 }), model({ name: "backup" })] }),
    ...runOf({ start: Date.now() - 30 * 1440 * MINUTE, steps: tools("get_retired") }),
    ...runOf({
      source: "trial",
      release: "1",
      task: "a",
      steps: [...tools("refund"), check(true), ...tools("send_email")],
    }),
    ...runOf({ source: "import", release: "2", task: "b", steps: tools("lookup") }),
    ...runOf({ source: "replay", steps: [...tools("frobnicate"), check(true)] }),
    ...runOf({ source: "trial", agent: "other", task: "c", steps: tools("update_cache") }),
  ]);
  await collector.flush();
});

test("what an agent does in production and in none of its own tests is listed", async () => {
  const report = await coverage();
  expect(report).toMatchObject({ production_runs: 5, test_runs: 3 });
  expect(report.untested_tools).toMatchObject([{ name: "frobnicate", production_runs: 4 }, { name: "update_cache" }]);
  expect(names(report.untested_models)).toEqual(["backup"]);
  expect(names(report.untested_labels)).toEqual(["capacity_error"]);
});

test("a write counts as checked only if a check comes after it", async () => {
  expect((await coverage()).unchecked_writes).toEqual([
    { agent: "support", tool: "send_email", basis: "name", production_calls: 8, test_calls: 1 },
    { agent: "support", tool: "frobnicate", basis: "declared", production_calls: 4, test_calls: 0 },
  ]);
});

test("a release narrows the tests", async () => {
  expect(names((await coverage("release=1")).untested_tools)).toContain("lookup");
});

test("gaps fail the command only with --strict, and no production is never a pass", async () => {
  const runs = [[], ["--strict"], ["--agent", "other"]].map((flags) => collector.cli("coverage", ...flags));
  const results = await Promise.all(runs);
  expect(results.map(({ code }) => code)).toEqual([0, 1, 2]);
  expect(results[0].stdout).toContain("Untested tools: 2 of 5");
});

test("a tool that the model made up is an untested label, and no untested tool or write", async () => {
  const madeUp = tool("delete_all", { error: "Unknown tool: delete_all" });
  await collector.send(runOf({ agent: "dreamer", steps: [model(), madeUp, tool("lookup"), model()] }));
  await collector.flush();
  const report = await coverage("agent=dreamer");
  expect([names(report.untested_tools), report.unchecked_writes]).toEqual([["lookup"], []]);
  expect(names(report.untested_labels)).toEqual(["unknown_tool"]);
});
