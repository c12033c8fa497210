import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createAlertingMetrics } from "../../collector/alerting/metrics.ts";
import { CAUSES } from "../../collector/health/conditions.ts";
import { addHealthMetrics } from "../../collector/health/metrics.ts";
import { createMetrics } from "../../collector/runtime/metrics.ts";

const FOLDER = "deploy/prometheus";
const RULES = parse(readFileSync(`${FOLDER}/rules.yaml`, "utf8")).groups.flatMap((group) => group.rules);

test.for(["check rules rules.yaml", "test rules rules.test.yaml"])("promtool %s passes", (command, { skip }) => {
  const { error, status, stdout, stderr } = spawnSync("promtool", command.split(" "), {
    cwd: FOLDER,
    encoding: "utf8",
  });
  skip(error !== undefined && process.env.CI !== "true", "promtool is not on PATH");
  expect(status, error?.message ?? stdout + stderr).toBe(0);
});

test("the rules read only metrics that the collector has", () => {
  const metrics = createMetrics({});
  addHealthMetrics(metrics, {});
  createAlertingMetrics(metrics.registry, [], { deliveries: () => ({}) });
  const names = metrics.registry.getMetricsAsArray().map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(RULES.flatMap(({ expr }) => expr.match(/(?<!:)runlight_\w+/g) ?? [])));
});

test("every rule has a runbook", () => {
  const runbooks = readFileSync("docs/alerts.md", "utf8");
  for (const { alert } of RULES.filter((rule) => !rule.record)) expect(runbooks).toContain(`| \`${alert}\` |`);
});

test("the rules name only causes that exist, and every cause has a runbook", () => {
  const named = RULES.flatMap(({ expr }) =>
    [...expr.matchAll(/cause[=!~]+"(.*?)"/g)].flatMap(([, names]) => names.split("|")),
  );
  expect(Object.keys(CAUSES)).toEqual(expect.arrayContaining(named));
  const runbooks = readFileSync("docs/operations.md", "utf8");
  for (const [cause, { kind }] of Object.entries(CAUSES)) expect(runbooks).toContain(`| \`${cause}\` | ${kind} |`);
});
