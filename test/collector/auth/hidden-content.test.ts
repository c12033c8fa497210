/** What a caller who is denied content can get from SQL. `every-route.test.ts` covers the other routes. */
import { beforeAll, describe, expect, it } from "vitest";
import { labelColumns, ruleLabels } from "../../../collector/alerting/labels.ts";
import { nameLabels, withTextsHidden } from "../../../collector/alerting/without-content.ts";
import { withoutContent } from "../../../collector/api/without-content.ts";
import { bind } from "../../../dashboards/sql/bind.ts";
import { NAME_LABELS } from "../../../src/output/hidden-content.ts";
import { EXPIRING } from "../../../src/store/retention.ts";
import { VIEWS_WITHOUT_CONTENT } from "../../../src/store/sql-access.ts";
import { VIEWS } from "../../../src/store/views.ts";
import { useCollector } from "../../support/collector.ts";
import { open } from "../../support/schema-2.ts";
import { as, call, fillProject, keyOf, keysOf, marksOf, QUOTING_RULES } from "./marked-project.ts";

const collector = useCollector({
  key: keyOf("default", "admin"),
  config: { alerting: { interval: "1h", rules: QUOTING_RULES }, projects: { default: keysOf("default") } },
});
const { name, content } = marksOf("default");
let ids;
beforeAll(async () => {
  ids = await fillProject(collector, "default");
});

const denied = (operation, input, kind = "read") => call(collector, as("default", `${kind}-denied`), operation, input);
const sql = (text, params) => denied("post /api/v1/sql", { sql: text, params });
const rowsOf = async (text) => (await sql(text)).json().rows;

describe("SQL", () => {
  it.each([...VIEWS_WITHOUT_CONTENT])("gives every row of %s, and no content", async (view) => {
    const query = { sql: `SELECT * FROM ${view}` };
    const { rows } = await collector.api("/api/v1/sql", query);
    const reply = await denied("post /api/v1/sql", query, "admin");
    expect(reply.text).not.toContain(content);
    // No judge runs here, and no hour has settled. None of these has a text.
    const least = ["judge_calls", "rollups", "problem_rollup"].includes(view) ? 0 : 1;
    expect(reply.json().rows.length).toBeGreaterThanOrEqual(Math.max(least, rows.length));
  });

  it("has no open view that reads a column of content which is not known to be hidden", () => {
    const columns = Object.keys(EXPIRING.stored_runs.content);
    const open = [...VIEWS_WITHOUT_CONTENT].map((view) => VIEWS[view]).join("\n");
    expect(open).not.toContain("stored_records");
    // A column may be added here once the runs of `marked-project.ts` put their mark into it.
    expect(columns.filter((column) => new RegExp(`\\b${column}\\b`).test(open))).toEqual([
      "step_error_messages",
      "finding_messages",
      "finding_evidence",
      "problem_titles",
      "problem_groupings",
      "review_texts",
    ]);
  });

  it("says that a text is hidden, and leaves an absent one empty", async () => {
    expect(await rowsOf(`SELECT kind, error_message FROM steps WHERE run_id = '${ids.run}' ORDER BY kind`)).toEqual([
      { kind: "agent", error_message: "[hidden]" },
      { kind: "model", error_message: "" },
      { kind: "route", error_message: "" },
      { kind: "tool", error_message: "[hidden]" },
    ]);
    expect(await rowsOf("SELECT DISTINCT title FROM problems WHERE label = 'tool_error'")).toEqual([
      { title: `${name}: failed` },
    ]);
  });

  it("hides what the judge quotes, and keeps its label", async () => {
    const judged = "SELECT label, message, evidence FROM findings WHERE basis = 'judge'";
    expect(await collector.sql(judged)).toMatchObject([{ evidence: expect.stringContaining(content) }]);
    expect(await rowsOf(judged)).toEqual([{ label: "rude", message: "[hidden]", evidence: "[hidden]" }]);
  });

  it("keeps a step's detail valid JSON without its free text", async () => {
    const details = "SELECT DISTINCT detail FROM steps WHERE kind IN ('route', 'check') ORDER BY kind";
    expect(JSON.stringify(await collector.sql(details)).split(content)).toHaveLength(3);
    expect((await rowsOf(details)).map(({ detail }) => JSON.parse(detail))).toEqual([
      { constraint: false },
      { candidates: expect.any(Array), failed: [], chosen: name },
    ]);
  });

  it.each([
    "findings WHERE message LIKE '%secret%' OR evidence LIKE '%secret%' OR problem_grouping LIKE '%secret%'",
    "steps WHERE position(error_message, 'secret') > 0",
    "steps_by_run WHERE arrayExists(text -> text LIKE '%secret%', error_message)",
    "runs WHERE toString(problems) LIKE '%secret%'",
    "reviews WHERE concat(message, evidence, comment) LIKE '%secret%'",
    "problems WHERE title LIKE '%secret%'",
    "alert_events WHERE labels['said'] LIKE '%secret%'",
  ])("finds nothing in %s, even just after another caller has", async (from) => {
    const query = `SELECT count() AS found FROM ${from}`;
    expect((await collector.sql(query))[0].found).toBeGreaterThan(0);
    expect(await rowsOf(query)).toEqual([{ found: 0 }]);
  });

  it("refuses every other view and table, even one that was created a moment ago", async () => {
    await open(collector.address).command("CREATE VIEW own_copy AS SELECT texts FROM stored_runs");
    const tables = (await collector.sql("SHOW TABLES")).map((table) => table.name);
    expect(tables).toEqual(expect.arrayContaining(["own_copy", "stored_runs", "messages"]));
    for (const table of tables.filter((each) => !VIEWS_WITHOUT_CONTENT.has(each)))
      expect((await sql(`SELECT * FROM ${table}`)).status, table).toBe(403);
    const { views } = (await denied("get /api/v1/views", {}, "admin")).json();
    expect(new Set([...views.map((view) => view.name), "rollups"])).toEqual(VIEWS_WITHOUT_CONTENT);
  });

  it.each([
    "SELECT * FROM DB.stored_runs",
    'SELECT * FROM "DB" /* */ . `stored_runs` AS runs',
    "SELECT * FROM `\\x73tored_runs`",
    "SELECT * FROM {table:Identifier}",
    "SELECT (SELECT any(texts) FROM stored_runs) FROM runs",
    "WITH runs AS (SELECT * FROM stored_runs) SELECT * FROM runs",
    "SELECT * FROM runs JOIN spans USING trace_id",
    "SELECT run_id FROM runs UNION ALL SELECT body FROM logs",
    "SELECT 'guess' IN stored_runs",
    "WITH stored_runs AS other SELECT 'guess' IN other",
    "SELECT any(1) OVER (ORDER BY (SELECT toUInt8(any(text)) FROM messages))",
    "SELECT * REPLACE ((SELECT any(text) FROM messages) AS agent) FROM runs",
    "SELECT number, 'a' AS said FROM numbers(1) ORDER BY number WITH FILL TO 3 INTERPOLATE (said AS (SELECT any(text) FROM messages))",
    "SELECT number FROM numbers(1) ORDER BY number WITH FILL TO (SELECT count() FROM messages)",
    "SELECT * FROM merge('^stored_runs$')",
    "SELECT message FROM findings SETTINGS log_comment = ''",
    "SELECT * FROM (SELECT message FROM findings SETTINGS log_comment = DEFAULT)",
  ])("refuses %s", async (query) => {
    const { status, text } = await sql(query.replace("DB", collector.address.database), { table: "stored_runs" });
    expect([400, 403]).toContain(status);
    expect(text).toMatch(/content is hidden from you|not allowed|may not change settings/);
  });

  it("still hides when the query names a function of its own like the one that the views call", async () => {
    const { text } = await sql("WITH (name -> '') AS getSetting SELECT DISTINCT message FROM findings");
    expect([text.includes("[hidden]"), text.includes(content)]).toEqual([true, false]);
  });

  it("allows a subquery or a column to have any name", async () => {
    const query = "WITH mine AS (SELECT count() AS messages FROM runs WHERE agent IN ('logs')) SELECT * FROM mine";
    expect(await rowsOf(query)).toEqual([{ messages: 0 }]);
  });

  it("runs every panel and every query of the library", async () => {
    const { dashboards } = await collector.get("/api/v1/dashboards");
    const range = { from: Date.now() - 3_600_000, to: Date.now() };
    // Without its text among their columns, a panel has the same result for every caller.
    const panels = dashboards.flatMap(({ id: dashboard, sections }) =>
      sections
        .flatMap((section) => section.panels)
        .filter((panel) => /message|title|evidence|spans|logs|run_texts/.test(panel.sql))
        .map(({ id }) => [
          "post /api/v1/dashboards/{dashboard}/{part}/{id}",
          { dashboard, part: "panels", id, ...range },
        ]),
    );
    const queries = (await collector.get("/api/v1/queries")).queries
      .filter(({ parameters }) => parameters.every((each) => each.default !== null))
      .map((query) => ["post /api/v1/queries/{name}", { name: query.name }]);
    for (const [operation, input] of [...panels, ...queries]) {
      const { status, text } = await denied(operation, input);
      expect([status, text.includes(content)], input.id ?? input.name).toEqual([200, false]);
    }
  });
});

describe("a search", () => {
  it.each(["runs", "conversations"])(
    "of the messages of %s is refused, whether or not it would match",
    async (list) => {
      for (const text of [content, "absent"]) {
        const reply = await denied(`get /api/v1/${list}`, { text });
        expect([reply.status, reply.json().message]).toEqual([
          403,
          expect.stringContaining("content is hidden from you"),
        ]);
      }
    },
  );

  it("of names does not look into the findings' messages", async () => {
    const found = async (q) => (await denied("get /api/v1/runs", { q })).json().total;
    expect((await collector.get(`/api/v1/runs?q=${content}`)).total).toBe(5);
    expect([await found(content), await found(name)]).toEqual([0, 5]);
  });
});

describe("the API", () => {
  it("says that texts are hidden, and still gives the figures", async () => {
    const whole = await collector.get(`/api/v1/runs/${ids.run}`);
    const detail = (await denied("get /api/v1/runs/{id}", { id: ids.run })).json();
    expect([whole.content_hidden, detail.content_hidden]).toEqual([false, true]);
    const figures = ({ steps }) => steps.map(({ content, error_message, detail, ...rest }) => rest);
    expect(figures(detail)).toEqual(figures(whole));
    const { turns } = (await denied("get /api/v1/conversations/{id}", { id: "chat" })).json();
    expect(turns[0]).toMatchObject({ content: "hidden", asked: null });
    const { version } = (await denied("get /api/v1/prompts/{hash}", { hash: ids.prompt })).json();
    expect(version).toMatchObject({ content: "hidden", text: null });
  });

  it("shows an alert's names and figures, and hides its other labels and its rule's error", async () => {
    const { alerts } = (await denied("get /api/v1/alerts")).json();
    expect(alerts.find(({ id }) => id === "quoting").instances).toMatchObject([
      { summary: `${name} met [hidden]`, row: { agent: name, said: "[hidden]", all: "[hidden]", value: 10 } },
    ]);
    expect(alerts.find(({ id }) => id === "failing").error).toBe("the rule's query failed: [hidden]");
  });

  it("hides no label of a built-in rule", async () => {
    const labels = new Set();
    for (const rule of (await collector.get("/api/v1/alerts")).alerts.filter(({ origin }) => origin === "built-in")) {
      const { sql, params } = bind(rule.sql, { from: Date.now() - 60_000, to: Date.now() });
      for (const label of labelColumns(await collector.sql(`DESCRIBE (${sql})`, params))) labels.add(label);
    }
    expect([...labels].filter((label) => !NAME_LABELS.includes(label))).toEqual([]);
    expect(labels).toContain("agent");
  });

  it("hides none of the labels that every alert of a project has", () => {
    const labels = ruleLabels({ id: "quoting", severity: "page", project: "payments" });
    expect(labels).toHaveProperty("project", "payments");
    expect([nameLabels(labels), withTextsHidden(labels)]).toEqual([labels, labels]);
  });

  it("shows the caller's own comments, and no others", async () => {
    await denied("patch /api/v1/problems/{id}", { id: ids.problem, comment: "mine" }, "write");
    const { history } = (await denied("get /api/v1/problems/{id}", { id: ids.problem }, "write")).json();
    expect(history.map(({ comment }) => comment)).toEqual(["mine", "[hidden]"]);
  });

  it("refuses a new route that reaches for stored data without saying that it hides content", () => {
    const context = withoutContent({ sql: "sql", storage: "storage", addedLater: "anything" });
    expect(context.sql).toBe("sql");
    for (const part of ["storage", "addedLater"]) expect(() => context[part]).toThrow("content is hidden from you");
  });
});
