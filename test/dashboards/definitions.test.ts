import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { alerts } from "../../dashboards/alerts/alerts.ts";
import { dashboards } from "../../dashboards/dashboards.ts";
import { runs } from "../../dashboards/provisioning/runs.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { steps } from "../../dashboards/sql/scope.ts";

const objectives = objectivesSchema.parse({});
const DASHBOARDS = dashboards({ objectives, people: {} });
const ALERTS = alerts(objectives);
const panelsOf = ({ sections }) => sections.flatMap(({ panels }) => panels);
const queriesOf = (dashboard) => [...panelsOf(dashboard), ...dashboard.variables, ...dashboard.annotations];

describe.each(DASHBOARDS)("$title", (dashboard) => {
  test("gives each panel an id of its own and a description of one line", () => {
    const panels = panelsOf(dashboard);
    expect(new Set(panels.map(({ id }) => id)).size).toBe(panels.length);
    for (const { description } of panels) expect(description).toMatch(/^.{10,120}\.$/);
  });

  test("cuts a table or a list of bars only at a limit that the page can report", () => {
    for (const { id, kind, sql } of panelsOf(dashboard))
      if (kind === "table" || kind === "bars") expect(bind(sql, { from: 0, to: 1 }).limit, id).toBeGreaterThan(0);
  });

  test("reads the usage of whole runs in no panel while a model is chosen", () => {
    for (const { id, sql: template } of panelsOf(dashboard)) {
      const { sql } = bind(template, { from: 0, to: 1, filters: { model: ["chosen"] } }, dashboard.variables);
      // A rollup's subquery offers columns whether or not the panel uses them.
      const used = sql.replace(/SELECT (?:at, run_hour|.*, toStartOfHour\(\w*started_at\)), [\s\S]*?\n\s*FROM /g, "");
      if (/cost_usd|_tokens\b|unpriced_calls/.test(used)) expect(sql, id).not.toMatch(/FROM runs\s/);
    }
  });

  test("marks every cost that may leave out unpriced calls", () => {
    for (const { id, sql, columns = [], unit } of panelsOf(dashboard))
      if (unit === "usd" || columns.some((column) => column.unit === "usd")) expect(sql, id).toContain(" AS at_least");
  });

  test("fills each line of the page", () => {
    for (const { panels } of dashboard.sections) {
      let used = 0;
      for (const { id, width } of panels) {
        expect(used + width, id).toBeLessThanOrEqual(24);
        used = (used + width) % 24;
      }
      expect(used).toBe(0);
    }
  });
});

test("every read of steps or findings is narrowed by the runs' times, and none reads spans", () => {
  const queries = [...[...DASHBOARDS, runs].flatMap(queriesOf), ...ALERTS];
  const reads = queries.flatMap(
    ({ sql }) =>
      sql.match(/FROM (?:steps|steps_by_run ARRAY JOIN .*|findings|spans|logs|messages)(?!\w)\s*.*\s*.*/g) ?? [],
  );
  expect(reads.length).toBeGreaterThan(30);
  for (const read of reads)
    expect(read).toMatch(/WHERE run_ended_at >= .* AND run_started_at <= .*\s+AND run_started_at >= /);
});

test("every alert has a runbook and a dashboard", () => {
  const runbooks = readFileSync("docs/alerts.md", "utf8");
  for (const { id, dashboard } of ALERTS) {
    expect(runbooks).toContain(`\n### ${id}\n`);
    expect(DASHBOARDS.map((each) => each.id)).toContain(dashboard);
  }
});

test("an objective given as a percentage is refused with an example", () => {
  expect(objectivesSchema.safeParse({ success: 99.9 }).error.issues).toMatchObject([
    { path: ["success"], message: expect.stringContaining("0.99") },
  ]);
});

test("the model filter's columns are read only when a model is chosen", () => {
  const joined = (filters) =>
    /ARRAY JOIN (.*)/.exec(
      bind(`SELECT sum(cost_usd) ${steps("model", ["model", "cost_usd"])}`, { from: 0, to: 1, filters }).sql,
    )[1];
  expect(joined({})).toBe("kind, started_at, ended_at, model, cost_usd");
  expect(joined({ model: ["alpha"] })).toBe("kind, started_at, ended_at, model, cost_usd, request_model");
});

test("no query of the console, the alerts or the Grafana files names a private table", () => {
  const bound = [...DASHBOARDS.flatMap(queriesOf), ...ALERTS].map(({ sql }) => bind(sql, { from: 0, to: 1 }).sql);
  const files = readdirSync("dashboards/grafana", { recursive: true })
    .filter((name) => name.endsWith(".json"))
    .map((name) => readFileSync(`dashboards/grafana/${name}`, "utf8"));
  expect(files.length).toBeGreaterThan(DASHBOARDS.length);
  expect([...bound, ...files].flatMap((text) => text.match(/stored_\w+|schema_history/g) ?? [])).toEqual([]);
});
