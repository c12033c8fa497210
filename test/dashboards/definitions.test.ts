import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { alerts } from "../../dashboards/alerts/alerts.ts";
import { dashboards } from "../../dashboards/dashboards.ts";
import { runs } from "../../dashboards/provisioning/runs.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { ofRunsActive } from "../../dashboards/sql/scope.ts";

const objectives = objectivesSchema.parse({});
const BOARDS = dashboards({ objectives, people: {} });
const ALERTS = alerts(objectives);
const panelsOf = ({ sections }) => sections.flatMap(({ panels }) => panels);

describe.each(BOARDS)("$title", (dashboard) => {
  test("gives each panel an id of its own and a description of one line", () => {
    const panels = panelsOf(dashboard);
    expect(new Set(panels.map(({ id }) => id)).size).toBe(panels.length);
    for (const { description } of panels) expect(description).toMatch(/^.{10,120}\.$/);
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
  const queries = [...[...BOARDS, runs].flatMap((each) => [...panelsOf(each), ...each.variables]), ...ALERTS];
  const reads = queries.flatMap(
    ({ sql }) => sql.match(/FROM (?:steps|findings|spans|logs|messages)\b\s*.*\s*.*/g) ?? [],
  );
  expect(reads.length).toBeGreaterThan(30);
  for (const read of reads)
    expect(read).toMatch(/WHERE run_ended_at >= .* AND run_started_at <= .*\s+AND run_started_at >= /);
});

test("every alert has a runbook and a dashboard", () => {
  const runbooks = readFileSync("docs/alerts.md", "utf8");
  for (const { id, dashboard } of ALERTS) {
    expect(runbooks).toContain(`\n### ${id}\n`);
    expect(BOARDS.map((each) => each.id)).toContain(dashboard);
  }
});

test("an objective given as a percentage is refused with an example", () => {
  expect(objectivesSchema.safeParse({ success: 99.9 }).error.issues).toMatchObject([
    { path: ["success"], message: expect.stringContaining("0.99") },
  ]);
});

test("a query on steps joins only the arrays that it names", () => {
  const template = `SELECT model, sum(cost_usd) FROM steps WHERE ${ofRunsActive()} GROUP BY model`;
  const { sql } = bind(template, { from: 0, to: 1 });
  expect(/ARRAY JOIN (.*)/.exec(sql)[1]).toBe("step.kind, step.model, step.cost_usd");
});
