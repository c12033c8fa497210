/**
 * Every figure that can be clicked opens exactly the runs that it counts, in the console and in Grafana. Which runs a
 * figure counts is found by running its panel on each run alone.
 */
import { beforeAll, describe, expect, test } from "vitest";
import { runsQuery } from "../../console/dashboard/runs-query.ts";
import { dashboards } from "../../dashboards/dashboards.ts";
import { OTHER } from "../../dashboards/definition.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { useCollector } from "../support/collector.ts";
import { rounded } from "./figures.ts";
import { grafanaPage } from "./grafana-page.ts";
import { at, CONFIG, FROM, playScenario, TO } from "./scenario.ts";
import { approval, call, check, MINUTE, RATE_LIMIT, route, run, tool } from "./traffic.ts";

const paid = { tokens: [100, 10], usd: 0.01 };
const TRIAL = { start: at(20), source: "trial", release: "v9", task: "shared" };

/** Runs that a link which is nearly right would open by mistake, or miss. */
const NEAR_MISSES = [
  // Of its steps, one ended before the range and one in it. The run ended after it.
  run({
    start: at(-5),
    ms: 70 * MINUTE,
    error: "too late",
    steps: [tool("search", { error: "503" }), call("beta", { ...paid, gap: 20 * MINUTE })],
  }),
  // The error, the provider and the tool that a link names each belong to another step.
  run({
    start: at(20),
    steps: [
      route([call("alpha", { ms: 100, error: RATE_LIMIT }), call("beta", { ...paid, ms: 100 })]),
      tool("search"),
      tool("refund", { error: "500", attributes: { "runlight.tool.invalid_arguments": ["id"] } }),
      check(false),
    ],
  }),
  run({ start: at(20), error: "400", steps: [route([call("alpha", { ms: 100, error: "400 Bad request" })])] }),
  run({ start: at(25), steps: [call("alpha", paid), call("beta"), approval("wipe", "approved", 100)] }),
  // A flaky task, with a trial that crashed before naming its agent. Another agent has a task of the same name.
  ...[true, false].map((passed) => run({ ...TRIAL, agent: "first", steps: [check(passed)] })),
  run({ ...TRIAL, agent: "", service: "", error: "crashed", steps: [] }),
  run({ ...TRIAL, agent: "second", steps: [check(true)] }),
  // Enough to compare the range with the one before.
  ...Array.from({ length: 20 }, () => run({ start: at(-40) })),
];

const TAG = "test.run";
const EARLIER = "earlier";
const tagOf = ({ attributes }) => attributes[TAG];

const collector = useCollector({ config: CONFIG });
beforeAll(async () => {
  const tags = new Map();
  const send = (spans) => {
    for (const { traceId, startNs, resource } of spans) {
      if (!tags.has(traceId)) tags.set(traceId, Number(startNs) / 1e6 < at(-10) ? EARLIER : `r${tags.size}`);
      resource.set(TAG, tags.get(traceId));
    }
    return collector.send(spans);
  };
  await send(NEAR_MISSES.flat());
  await playScenario({ ...collector, send });
});

function cached(compute) {
  const results = new Map();
  return (input, key = JSON.stringify(input)) => results.get(key) ?? results.set(key, compute(input)).get(key);
}

const listOf = cached(async (query) => {
  const pairs = Object.entries(query).flatMap(([name, values]) => values.map((value) => [name, value]));
  // The page for the list makes the same replacement.
  const search = String(new URLSearchParams(pairs)).replace("failed=suspect", "suspect=true");
  return (await collector.get(`/api/v1/runs?${search}`)).runs;
});

const grafanaListOf = cached(async (page) => (await page.panel("Runs")).rows.map(({ run_id }) => run_id).sort());

/** All that can be clicked in a panel's rows. `id` names the same figure in the result for other runs. */
function figuresIn(panel, rows) {
  const { kind, unit, link, columns, hidden = [] } = panel;
  if (kind === "stat") return [{ id: "value", row: rows[0], field: "value", value: rows[0].value, unit }];
  if (kind === "bars") return rows.map((row) => ({ id: row.name, row, field: "name", value: row.value, unit }));
  if (kind === "table") {
    const names = columns
      .slice(
        0,
        columns.findIndex((column) => column.unit !== "text"),
      )
      .map(({ name }) => name);
    return rows.flatMap((row) => {
      const id = names.map((name) => row[name]).join(" | ");
      const count = columns.find((column) => column.unit === "count")?.name;
      const cells = columns
        .filter(({ name }) => link.figures?.[name])
        .map(({ name, unit }) => ({
          id: `${id}: ${name}`,
          row,
          click: { figure: name },
          field: name,
          value: row[name],
          unit,
        }));
      return [{ id, row, names, field: names[0], value: [row[count]], unit: "count" }, ...cells].map((each) => ({
        ...each,
        names,
      }));
    });
  }
  const points = rows.flatMap(({ time, at_least, ...row }) =>
    ("series" in row ? [[row.series, row.value]] : Object.entries(row).filter(([name]) => !hidden.includes(name))).map(
      ([series, value]) => ({
        id: `${series} at ${time}`,
        row: { series },
        click: { figure: series, bucket: Date.parse(time) },
        value,
        unit,
      }),
    ),
  );
  const legend = [...new Set(points.map(({ row }) => row.series))].map((series) => {
    const values = points.filter(({ row, value }) => row.series === series && value !== null).map(({ value }) => value);
    const value = values.length > 0 ? values.reduce((sum, each) => sum + each) : null;
    return { id: series, row: { series }, click: { figure: series }, field: series, value, unit };
  });
  // One point of each series shows that a click keeps to its bucket.
  const isFirst = (point) => point === points.find(({ row, value }) => row.series === point.row.series && value);
  return [...legend, ...points.map((point) => ({ ...point, isSkipped: !isFirst(point) }))];
}

function grafanaRowOf({ kind }, rows, { row, names = ["name"] }) {
  if (kind === "time") return rows.find((each) => !each.series_key || each.name === (row.series || "(none)"));
  return rows.find((each) => names.every((name) => each[name] === row[name]));
}

const GRAFANA_TYPES = { stat: "stat", time: "timeseries", bars: "table", table: "table" };

const LINKED = dashboards({ objectives: objectivesSchema.parse({}), people: {} }).flatMap(({ id, sections }) =>
  sections
    .flatMap(({ panels }) => panels)
    .filter(({ link }) => link?.to === "runs")
    .map((panel) => [id, panel.id, panel]),
);

// No trial is flaky alone, and trials pass the source filter, so this table cannot be checked in the way of the others.
const isFlakyTasks = ([, id]) => id === "flaky";

test("a flaky task opens its trials", async () => {
  const [dashboard, id, panel] = LINKED.find(isFlakyTasks);
  const request = { from: FROM, to: TO, filters: { source: ["live"] } };
  const data = { ...request, ...(await collector.api(`/api/v1/dashboards/${dashboard}/panels/${id}`, request)) };
  expect(data.rows.map((row) => [row.task_id, row.n, row.left_out])).toEqual([
    ["shared", 3, 0],
    ["flaky", 4, 1],
  ]);
  const grafana = await grafanaPage(collector, `runlight-${dashboard}`).panel(panel.title);
  for (const [index, row] of data.rows.entries()) {
    const listed = await listOf(runsQuery(panel.link, data, row));
    expect(listed.map((each) => each.task_id)).toEqual(Array(row.n + row.left_out).fill(row.task_id));
    const page = grafana.click(grafana.rows[index]);
    expect(await grafanaListOf(page, JSON.stringify(page.values))).toEqual(listed.map(({ run_id }) => run_id).sort());
  }
});

describe.each([
  ["no filter", { source: ["live"] }],
  ["a model filter", { source: ["live"], model: ["beta"] }],
])("with %s", (_, filters) => {
  test.each(LINKED.filter((each) => !isFlakyTasks(each)))(
    "each figure of %s/%s opens the runs that it counts",
    async (dashboard, id, panel) => {
      const ask = async (tags) => {
        const where = tags?.map((tag) => `${TAG}=${tag}`);
        const request = { from: FROM, to: TO, filters: { ...filters, ...(where && { where }) } };
        return { ...request, ...(await collector.api(`/api/v1/dashboards/${dashboard}/panels/${id}`, request)) };
      };
      const tags = (await listOf({ from: [FROM], to: [TO], ...filters })).map(tagOf).sort();
      expect(new Set(tags).size).toBe(tags.length);
      const figuresAmong = cached(async (some) => figuresIn(panel, (await ask(some)).rows));
      const valuesOf = (figure, choose) =>
        Promise.all(
          tags.map(async (tag) => (await figuresAmong(choose(tag))).find(({ id }) => id === figure.id)?.value ?? null),
        );

      /** A zero counts in a mean, and not in a sum. Some figures need several runs, and count those that change them. */
      async function expectCounted(figure, listed) {
        const alone = await valuesOf(figure, (tag) => [tag]);
        const counted = tags.filter((_, i) => alone[i]);
        const measured = tags.filter((_, i) => alone[i] !== null);
        // A share must open its numerator. Only a mean or a percentile asks which values are known.
        if (figure.unit === "ratio" && !panel.sql.includes("IS NOT NULL"))
          return expect.soft(listed, figure.id).toEqual(counted);
        if (figure.unit !== "count" && String(listed) === String(measured)) return;
        if (String(listed) === String(counted) && (counted.length > 0 || !figure.value)) return;
        const without = await valuesOf(figure, (tag) => [EARLIER, ...tags.filter((other) => other !== tag)]);
        const changing = tags.filter((_, i) => String(rounded(without[i])) !== String(rounded(figure.value)));
        expect.soft(listed, `${figure.id}, which has a value for each of ${counted}`).toEqual(changing);
      }

      const data = await ask();
      const figures = figuresIn(panel, data.rows).filter(({ isSkipped }) => !isSkipped);
      if (!filters.model) expect(figures, "add a run that this panel shows to the scenario").not.toEqual([]);
      const grafana = await grafanaPage(collector, `runlight-${dashboard}`, filters).panel(
        panel.title,
        GRAFANA_TYPES[panel.kind],
      );

      for (const figure of figures) {
        const query = runsQuery(panel.link, data, figure.row, figure.click);
        const page =
          figure.field === undefined
            ? undefined
            : grafana.click(grafanaRowOf(panel, grafana.rows, figure), figure.field);
        if (figure.row.series === OTHER) {
          expect([query, page]).toEqual([undefined, undefined]);
          continue;
        }
        const listed = await listOf(query);
        await expectCounted(figure, listed.map(tagOf).sort());
        // Grafana's points have the link of their series.
        if (figure.field === undefined || listed.length === 0) continue;
        const inGrafana = await grafanaListOf(page, JSON.stringify(page.values));
        expect.soft(inGrafana, `${figure.id}, in Grafana`).toEqual(listed.map(({ run_id }) => run_id).sort());
      }
    },
  );
});
