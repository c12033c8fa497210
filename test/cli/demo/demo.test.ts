import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { BIN, cleanEnv, scratch } from "../../support/collector.ts";

/** Querying every panel and waiting for a live run in real time are slow, so only CI does them. */
const inCi = it.runIf(process.env.CI === "true");

describe("runlight demo", () => {
  const temporary = scratch();
  const ownData = scratch();
  let child;
  let output = "";
  let url;

  const request = (path, body) =>
    fetch(url + path, {
      method: body ? "POST" : "GET",
      headers: { authorization: "Bearer reader", "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const api = async (path, body) => (await request(`/api/v1/${path}`, body)).json();
  const sql = async (text) => (await api("sql", { sql: text })).rows;

  beforeAll(async () => {
    const env = { ...cleanEnv(), TMPDIR: temporary, RUNLIGHT_DATA: ownData, RUNLIGHT_READ_KEYS: "reader" };
    child = spawn(process.execPath, [BIN, "demo", "--port", "0"], { env });
    await new Promise((resolve, reject) => {
      child.stderr.on("data", (chunk) => (output += chunk));
      child.stdout.on("data", (chunk) => {
        output += chunk;
        if (output.includes("Ctrl-C")) resolve();
      });
      child.on("close", () => reject(new Error(output)));
    });
    url = /ready at (\S+)\//.exec(output)[1];
  }, 180_000);
  afterAll(() => child.kill("SIGKILL"));

  it("says in the terminal and on the page that it is simulated", async () => {
    expect(output).toMatch(/runs are simulated/);
    expect(await (await request("/")).text()).toContain("<body data-simulated");
  });

  it.each([
    ["loop", "support", 0, 76],
    ["tool_schema_drift", "invoices", 0, 241],
    ["missing_effect", "support", 313, 361],
    ["prompt_injection", "inbox", 614, 721],
    ["fallback_exhausted", "support", 908, 961],
  ])("has the detectors find %s in %s, from %i to %i minutes ago", async (label, agent, least, most) => {
    const [found] = await sql(`
      WITH (SELECT min(received_at) FROM runs) AS began, greatest(0, dateDiff('minute', started_at, began)) AS ago
      SELECT groupUniqArray(agent) AS agents, min(ago) AS latest, max(ago) AS earliest
      FROM runs
      WHERE source = 'live' AND has(labels, '${label}')`);
    expect(found.agents).toEqual([agent]);
    expect(found.latest).toBeGreaterThanOrEqual(least);
    expect(found.earliest).toBeLessThanOrEqual(most + 1);
  });

  it("has runs that stop early, blames lost refunds on their tool, and finds no drift in the trials", async () => {
    const causes = await sql("SELECT DISTINCT first_cause, blame FROM runs WHERE source = 'live'");
    expect(causes.map(({ first_cause, blame }) => `${first_cause} ${blame}`)).toEqual(
      expect.arrayContaining(["gave_up agent", "no_answer agent", "unfinished_todos agent", "missing_effect tool"]),
    );
    expect(await sql("SELECT run_id FROM runs WHERE source = 'trial' AND has(labels, 'tool_schema_drift')")).toEqual(
      [],
    );
  });

  it("has reviews of most labels, and one finding that was marked wrong", async () => {
    const { labels } = await api("labels");
    expect(labels.filter(({ reviewed }) => reviewed > 0).length).toBeGreaterThan(15);
    expect((await api("reviews?correct=false")).reviews).toMatchObject([{ label: "extra_effect" }]);
  });

  it("gives each live run a region, and the tenant of the request above it", async () => {
    const [found] = await sql(`
      SELECT uniqExact(attributes['tenant.id']) AS tenants, uniqExact(attributes['cloud.region']) AS regions
      FROM runs WHERE source = 'live' AND has_root AND service != 'ticket-tagger'`);
    expect(found).toEqual({ tenants: 8, regions: 3 });
  });

  it("pages for the bad release alone, which its trials had shown to be worse", async () => {
    const pages = (await api("alerts")).alerts.filter(({ state, severity }) => state !== "ok" && severity === "page");
    expect(pages).toMatchObject([{ id: "success-burn-fast", rows: [{ agent: "support" }] }]);
    const [old, next] = await sql(`
      SELECT release, avg(verdict = 'pass') AS passed FROM runs WHERE source = 'trial' GROUP BY release ORDER BY release`);
    expect(old.passed).toBeGreaterThan(0.95);
    expect(next.passed).toBeLessThan(0.85);
  });

  it("has a conversation of many turns, and two versions of a prompt", async () => {
    expect((await api("conversations/chat-101")).turns.map(({ run }) => run.first_cause)).toEqual([
      "",
      "missing_effect",
      "",
      "loop",
    ]);
    const [next, old] = (await api("prompts?agent=support")).versions;
    expect(next).toMatchObject({ releases: ["2.4.0"], previous: old.prompt_hash });
  });

  it("lists the problem that came back first, then the bad release's, and has a crash with a stack", async () => {
    const { problems } = await api("problems");
    expect(problems.slice(0, 2)).toMatchObject([
      { status: "regressed", is_new: false, label: "tool_error", agents: ["invoices"] },
      { status: "open", is_new: true, is_rising: true, label: "loop", first_release: "2.4.0" },
    ]);
    expect(new Set(problems.map(({ status }) => status)).size).toBe(4);
    const crash = problems.find(({ label }) => label === "unexplained_failure");
    expect((await api(`problems/${crash.problem_id}`)).exception.stack).toContain("strip_quotes");
  });

  it("has senders for the doctor to explain", async () => {
    const lacking = (await api("senders")).senders.filter(({ missing }) => missing.length > 0);
    expect(lacking.map(({ service, missing }) => [service, missing.at(-1).kind])).toEqual([
      ["checkout", "run"],
      ["devtools", "price"],
      ["ticket-tagger", "content"],
    ]);
  });

  inCi("gives every dashboard's figures and charts something to show", async () => {
    const range = { from: Date.now() - 86_400_000, to: Date.now() };
    const blank = [];
    for (const { id, sections } of (await api("dashboards")).dashboards) {
      for (const panel of sections[0].panels.filter(({ kind }) => kind === "stat" || kind === "time")) {
        const { rows } = await api(`dashboards/${id}/panels/${panel.id}`, range);
        if (rows.length === 0 || rows.every(({ value }) => value === null)) blank.push(`${id}/${panel.id}`);
      }
    }
    expect(blank).toEqual([]);
  });

  inCi("goes on with live agents that report through the SDK", async () => {
    const live = `
      SELECT count() AS runs FROM runs
      WHERE has_root AND cost_usd > 0 AND tool_calls > 0
        AND trace_id IN (SELECT trace_id FROM spans WHERE scope_name = '@runlight/sdk')`;
    await expect.poll(async () => (await sql(live))[0].runs, { timeout: 55_000, interval: 500 }).toBeGreaterThan(0);
  });

  it("leaves nothing behind, and never touches the data of serve", async () => {
    expect(readdirSync(temporary)).toContainEqual(expect.stringMatching(/^runlight-demo-/));
    child.kill("SIGINT");
    expect((await once(child, "close"))[0]).toBe(0);
    expect([...readdirSync(temporary), ...readdirSync(ownData)]).toEqual([]);
  });
});
