import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { runlight, scratch } from "../support/collector.ts";

const COMMITTED = "dashboards/grafana";

const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((name) => /\.(json|yaml)$/.test(name))
      .map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  );

async function written(...flags) {
  const out = scratch();
  expect(await runlight(["dashboards", "--out", out, ...flags])).toMatchObject({ code: 0, stderr: "" });
  return filesIn(out);
}

describe("the committed files", () => {
  const files = Object.entries(filesIn(COMMITTED)).filter(([name]) => name.endsWith(".json"));
  const documents = files.map(([, text]) => JSON.parse(text));
  const panels = documents.flatMap((document) => document.panels ?? []).filter(({ targets }) => targets);
  const overridden = ({ fieldConfig }, id) =>
    fieldConfig.overrides.flatMap(({ matcher, properties }) =>
      properties.filter((each) => each.id === id).map(({ value }) => ({ field: matcher.options, value })),
    );

  test("keep an alert firing for over 5 minutes after its row has gone", () => {
    for (const { interval, rules } of documents.flatMap((document) => document.groups ?? []))
      for (const rule of rules)
        expect(rule.missing_series_evals_to_resolve * parseInt(interval, 10)).toBeGreaterThan(5);
  });

  test("load no variable's options again when the Attribute filter changes, which would drop a typed term", () => {
    const queries = documents
      .flatMap((document) => document.templating?.list ?? [])
      .flatMap(({ query }) => query?.rawSql ?? []);
    expect(queries.length).toBeGreaterThan(20);
    expect(queries.filter((sql) => /\$\{?where/.test(sql))).toEqual([]);
  });

  test("show a stat's note beside its value", () => {
    const noted = panels.filter(({ type, targets }) => type === "stat" && targets[0].rawSql.includes("AS note"));
    expect(noted.length).toBeGreaterThan(5);
    for (const { options } of noted)
      expect(options).toMatchObject({ textMode: "value_and_name", reduceOptions: { values: true } });
  });

  test("put a table's links on columns that are shown, and keep its keys as text", () => {
    const tables = panels.filter((panel) => panel.type === "table" && JSON.stringify(panel).includes("_key}"));
    expect(tables.length).toBeGreaterThan(10);
    for (const panel of tables) {
      const [hidden] = overridden(panel, "custom.hidden");
      expect(panel.fieldConfig.defaults.links).toBeUndefined();
      for (const link of overridden(panel, "links")) {
        expect(Object.keys(link.value[0])).toEqual(["title", "url"]);
        expect(link.field).not.toMatch(new RegExp(hidden.field.slice(1, -1)));
      }
      expect(overridden(panel, "unit")).toContainEqual({ field: hidden.field, value: "string" });
    }
  });
});

describe.concurrent("runlight dashboards", () => {
  test("writes what is committed", async () => {
    const [fresh, committed] = [await written(), filesIn(COMMITTED)];
    const stale = Object.keys({ ...fresh, ...committed }).filter((name) => fresh[name] !== committed[name]);
    expect(stale, "run: npm run dashboards").toEqual([]);
  });

  test("points the data source at a server, with the password left to Grafana's environment", async () => {
    const files = await written("--clickhouse", "https://viewer@db.example:8443/agents", "--password-env", "SECRET");
    expect(parse(files["datasources/runlight.yaml"]).datasources).toMatchObject([
      {
        jsonData: { host: "db.example", port: 8443, secure: true, username: "viewer", defaultDatabase: "agents" },
        secureJsonData: { password: "$SECRET" },
      },
    ]);
  });

  test("fits an existing Grafana, and the config file's objectives", async () => {
    const config = join(scratch(), "runlight.yaml");
    writeFileSync(config, "objectives: { success: 0.987 }");
    const files = await written(
      ...["--config", config, "--datasource", "ours", "--folder", "AI", "--label", "team=$ai"],
      ...["--runbook-url", "https://wiki.example/alerts"],
    );
    expect(files).not.toHaveProperty(["datasources/runlight.yaml"]);
    expect(Object.values(files).join()).not.toMatch(/"(uid|datasourceUid)": "runlight"/);
    expect(parse(files["dashboards/runlight.yaml"]).providers[0].folder).toBe("AI");
    const [pages] = JSON.parse(files["alerting/runlight.json"]).groups;
    expect(pages.folder).toBe("AI");
    expect(pages.rules[0]).toMatchObject({
      uid: "runlight-success-burn-fast",
      labels: { severity: "page", team: "$$ai" },
      annotations: { runbook_url: "https://wiki.example/alerts#success-burn-fast" },
      data: [{ datasourceUid: "ours", model: { rawSql: expect.stringContaining("0.987") } }, { refId: "B" }],
    });
  });

  test("fits every project into one Grafana, beside the unchanged files of default", async () => {
    const config = join(scratch(), "runlight.yaml");
    const long = "a-name-that-is-too-long-for-a-uid";
    const payments = { objectives: { success: 0.987 }, read_keys: ["$" + "{UNSET}"] };
    writeFileSync(config, JSON.stringify({ projects: { payments, [`${long}-1`]: {}, [`${long}-2`]: {} } }));
    const [all, one] = await Promise.all([
      written("--config", config, "--all-projects"),
      written("--config", config, "--project", "payments"),
    ]);
    expect(all).toMatchObject({ ...filesIn(COMMITTED), ...one });
    expect(Object.keys(all)).toHaveLength(4 * Object.keys(one).length);

    const uidsIn = (files) =>
      Object.entries(files)
        .map(([name, text]) => (name.endsWith(".json") ? JSON.parse(text) : parse(text)))
        .flatMap((file) => file.datasources ?? file.groups?.flatMap(({ rules }) => rules) ?? file)
        .flatMap(({ uid }) => uid ?? []);
    const uids = uidsIn(all);
    expect(new Set(uids).size).toBe(uids.length);
    for (const uid of uids) expect(uid).toMatch(/^[\w-]{1,40}$/);
    const references = [
      ...Object.values(one)
        .join()
        .matchAll(/(?:[/}]d\/|[uU]id": ")(runlight[\w-]*)/g),
    ];
    expect(references.length).toBeGreaterThan(100);
    expect(uidsIn(one)).toEqual(expect.arrayContaining([...new Set(references.map(([, uid]) => uid))]));

    expect(parse(one["datasources/runlight-payments.yaml"]).datasources).toMatchObject([
      {
        name: "Runlight (payments)",
        jsonData: { username: "grafana_payments", defaultDatabase: "runlight_payments" },
        secureJsonData: { password: "$RUNLIGHT_GRAFANA_PASSWORD_PAYMENTS" },
      },
    ]);
    expect(JSON.parse(one["dashboards/runlight-payments/overview.json"])).toMatchObject({
      tags: ["runlight_payments"],
      links: [{ tags: ["runlight_payments"] }],
    });
    const [pages] = JSON.parse(one["alerting/runlight-payments.json"]).groups;
    expect([pages.folder, pages.rules[0].labels.project]).toEqual(["Runlight (payments)", "payments"]);
    expect(pages.rules[0].data[0].model.rawSql).toContain("0.987");
    const misspelt = await runlight(["dashboards", "--out", scratch(), "--config", config, "--project", "paymets"]);
    expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringContaining("has no project named paymets") });
  });

  test.each([
    [["--project", "../up"], "a project's name starts with"],
    [["--clickhouse", "http://viewer:hunter2@db.example"], "leave the password out"],
    [["--label", "team"], "NAME=VALUE"],
    [["--out", "package.json"], "cannot write in package.json"],
  ])("refuses %j with the cause", async (flags, cause) => {
    const { code, stderr } = await runlight(["dashboards", "--out", scratch(), ...flags]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toContain("hunter2");
  });
});
