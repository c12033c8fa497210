// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config file's syntax for variables
import { beforeAll, describe, expect, it } from "vitest";
import { alerts as builtInAlerts } from "../../../dashboards/alerts/alerts.ts";
import { objectivesSchema } from "../../../dashboards/settings.ts";
import { MINUTE, model, runOf, tool } from "../../reports/traffic.ts";
import { newDatabase, runlight, startCollector } from "../../support/collector.ts";
import { faultyLink } from "../../support/faulty-link.ts";
import { startReceiver } from "../../support/receiver.ts";
import { open, ttlsOf } from "../../support/schema-2.ts";

const POLLING = { timeout: 40_000, interval: 50 };
const PROMPT = JSON.stringify([{ role: "user", parts: [{ type: "text", content: "a private prompt" }] }]);

/** Each rule costs test time, so only these are on. */
const only = (...ids) =>
  Object.fromEntries(builtInAlerts(objectivesSchema.parse({})).map(({ id }) => [id, { enabled: ids.includes(id) }]));

const heard = (receiver, alertname) =>
  receiver.requests.flatMap(({ body }) => body.alerts).filter(({ labels }) => labels.alertname === alertname);
const story = (receiver, alertname) =>
  heard(receiver, alertname).map(({ status, labels }) => `${labels.user ?? ""} ${status}`.trim());

const PER_USER = {
  name: "per-user",
  keep_firing_for: "0s",
  summary: "{{user}} has {{value}} runs",
  sql: "SELECT user_id AS user, count() AS value FROM runs WHERE agent = 'watched' GROUP BY user -- a comment",
};

describe("a collector", () => {
  let collector;
  let hook;
  let options;
  /** A flush makes the next request evaluate, so the test waits for no interval. */
  const evaluate = () => collector.flush().then(() => collector.get("/api/v1/alerts"));
  const cli = (key, ...words) => runlight(words, { env: { RUNLIGHT_URL: collector.url, RUNLIGHT_API_KEY: key } });

  beforeAll(async () => {
    hook = await startReceiver();
    const broken = await startReceiver(new Array(50).fill([404, {}, "no_service"]));
    const receivers = {
      hook: { type: "webhook", url: "${HOOK}", headers: { authorization: "Bearer ${TOKEN}" } },
      chat: { type: "slack", url: `${broken.url}/SECRET-path` },
    };
    const alerting = { interval: "1h", receivers, rules: [PER_USER], built_in: only("success-burn-fast") };
    const env = { HOOK: hook.url, TOKEN: "SECRET-token", RUNLIGHT_ADMIN_KEYS: "admin", RUNLIGHT_WRITE_KEYS: "abc" };
    options = { config: { alerting, retention: { runs_days: 90 } }, env, key: "admin", address: newDatabase() };
    collector = await startCollector(options);
  });

  it("pages with the cause, the impact and the top problem, and its link opens the runs that it counts", async () => {
    const asked = model({ attributes: { "gen_ai.input.messages": PROMPT } });
    const runs = Array.from({ length: 160 }, (_, i) => {
      const isNew = i < 40;
      const error = isNew && i % 5 > 0 ? "amount must be a number" : undefined;
      const start = Date.now() - 2000 - (isNew ? i * 12_000 : 8 * MINUTE + (i - 40) * 30_000);
      return runOf({
        start,
        release: isNew ? "1.8.0" : "1.7.0",
        user: `u${i % 100}`,
        error,
        steps: [asked, tool("refund", { error })],
      });
    });
    await collector.send(runs.flat());
    await evaluate();
    await expect.poll(() => heard(hook, "success-burn-fast"), POLLING).toHaveLength(1);
    const [{ annotations, generatorURL }] = heard(hook, "success-burn-fast");
    expect(annotations).toMatchObject({
      summary: expect.stringMatching(/^support: 8\d(\.\d)?% of runs fail since \d\d:\d\d UTC$/),
      likely_cause: "release 1.8.0",
      impact: "32 runs, 32 users",
      top_problem: "refund: amount must be a number",
    });
    expect((await collector.get(`/api/v1/runs?${generatorURL.split("?")[1]}`)).total).toBe(32);
    expect(JSON.stringify(hook.requests)).not.toContain("private prompt");
    expect(hook.requests[0].headers.authorization).toBe("Bearer SECRET-token");
  });

  it("shows a failed delivery in the API, the command and the metrics, and no secret anywhere", async () => {
    const receivers = async () => (await collector.get("/api/v1/receivers")).receivers;
    const failing = { name: "chat", state: "failing", error: "HTTP 404 (no_service)", waiting: 1 };
    await expect.poll(receivers, POLLING).toMatchObject([{ name: "hook", state: "ok" }, failing]);
    const [status, test] = await Promise.all([cli("abc", "alerts"), cli("abc", "alerts", "test", "chat")]);
    expect(status.stdout).toMatch(
      /^FIRING page since .*: success-burn-fast agent=support\n {2}support: .*FAILING: HTTP 404/s,
    );
    expect([test.code, test.stderr]).toEqual([1, "chat did not accept the test alert: HTTP 404 (no_service)\n"]);
    const metrics = await (await collector.request("/metrics")).text();
    expect(metrics).toContain('runlight_notifications_total{receiver="chat",outcome="rejected"} 1');
    expect(metrics).toContain('runlight_alerts_firing{rule="success-burn-fast"} 1');
    const stored = await collector.sql("SELECT value FROM stored_state");
    expect(JSON.stringify([await receivers(), status, metrics, stored, collector.output()])).not.toContain("SECRET");
  });

  it("keeps alerts and silences over a restart, and notifies when a silence is ended", async () => {
    const made = await cli("abc", "silence", "per-user", "user=ann", "--for", "1h", "--comment", "load test", "--json");
    const { id } = JSON.parse(made.stdout);
    await collector.send(["ann", "bob"].flatMap((user) => runOf({ agent: "watched", user })));
    await evaluate();
    await expect.poll(() => story(hook, "per-user"), POLLING).toEqual(["bob firing"]);
    await collector.stop();

    collector = await startCollector({ ...options, data: collector.data });
    const rule = (await evaluate()).alerts.find(({ id }) => id === "per-user");
    expect(rule.rows).toHaveLength(2);
    expect(rule.instances.find(({ labels }) => labels.user === "ann")).toMatchObject({
      state: "silenced",
      silenced_by: [id],
    });
    const ended = await (await collector.request(`/api/v1/silences/${id}`, { method: "DELETE" })).json();
    expect(ended).toMatchObject({
      state: "ended",
      comment: "load test",
      created_by: "write key ba7816",
      ended_by: expect.stringMatching(/^admin key/),
    });
    await expect.poll(() => story(hook, "per-user"), POLLING).toEqual(["bob firing", "ann firing"]);
    expect(heard(hook, "success-burn-fast")).toHaveLength(1);
  });

  it("keeps the history as long as the runs, and erases a user from it", async () => {
    const history = () =>
      collector.sql(
        "SELECT labels['user'] AS user, state FROM alert_events WHERE alert = 'per-user' ORDER BY user, at",
      );
    await collector.api("/api/v1/delete", { user: "ann" });
    await evaluate();
    await expect.poll(() => story(hook, "per-user"), POLLING).toContain("ann resolved");
    await expect.poll(history, POLLING).toEqual([
      { user: "ann", state: "resolved" },
      { user: "bob", state: "firing" },
    ]);
    await collector.api("/api/v1/delete", { user: "ann" });
    expect(await history()).toEqual([{ user: "bob", state: "firing" }]);
    expect((await ttlsOf(open(collector.address), "stored_alert_events")).rows).toBe(90);
  });

  it("finds a firing alert's explanation again after an erasure", async () => {
    const alerts = async () => JSON.stringify(await evaluate());
    await expect.poll(alerts, POLLING).toContain("32 runs");
    await collector.api("/api/v1/delete", { user: "u1" });
    await expect.poll(alerts, POLLING).toContain("31 runs");
  });

  it.each([
    [{ match: {} }, "this would silence every alert"],
    [{ match: { agent: "" } }, "this would silence every alert"],
    [{ ends_at: "2020-01-01T00:00:00Z" }, "ends_at: this time has passed"],
    [{ ends_at: "9999-01-01T00:00:00Z" }, "at most a year"],
    [{ ends_at: "tomorrow" }, "ends_at: expected an ISO 8601 time"],
  ])("refuses the silence %j", async (given, message) => {
    const valid = { match: { agent: "a" }, ends_at: new Date(Date.now() + MINUTE).toISOString() };
    await expect(collector.api("/api/v1/silences", { ...valid, ...given })).rejects.toThrow(message);
  });

  it("does not start with a rule that cannot run, and names each", async () => {
    const rules = [
      { name: "typo", sql: "SELECT agnet FROM runs" },
      { name: "writes", sql: "DROP TABLE stored_runs" },
      { name: "other-database", sql: "SELECT name FROM system.users" },
      { name: "summary", summary: "{{tenant}}", sql: "SELECT agent FROM runs;" },
      { name: "fine", sql: "SELECT throwIf(count() > 0) AS value FROM runs" },
    ];
    const { message } = await startCollector({ address: options.address, config: { alerting: { rules } } }).catch(
      (error) => error,
    );
    expect(message.match(/(?<=alert rule )\S+(?= cannot run)/g)).toEqual([
      "typo",
      "writes",
      "other-database",
      "summary",
    ]);
    expect(message).toContain("its summary has {{tenant}}, but its columns are agent");
  });
});

it.runIf(process.env.CI)(
  "one of two collectors notifies, the other takes over, and pages when ClickHouse hangs",
  { timeout: 120_000 },
  async () => {
    const [hook, address] = [await startReceiver(), newDatabase()];
    const link = await faultyLink(address);
    const alerting = {
      interval: "1s",
      receivers: { hook: { type: "webhook", url: hook.url } },
      rules: [PER_USER],
      built_in: only(),
    };
    const first = await startCollector({ config: { alerting }, address });
    const raise = (collector, user) => collector.send(runOf({ agent: "watched", user })).then(() => collector.flush());
    const ruleOn = async (collector) =>
      (await collector.get("/api/v1/alerts")).alerts.find(({ id }) => id === "per-user");
    await ruleOn(first);
    const second = await startCollector({ config: { alerting }, address: link.address });
    await raise(second, "ann");
    await expect.poll(async () => (await ruleOn(second)).instances[0]?.receivers[0].notified_at, POLLING).toBeTruthy();

    await first.stop("SIGKILL");
    await raise(second, "bob");
    await expect.poll(() => story(hook, "per-user"), POLLING).toEqual(["ann firing", "bob firing"]);

    link.set("paused");
    await expect.poll(() => story(hook, "runlight-blind"), POLLING).toEqual(["firing"]);
    expect(await ruleOn(second)).toMatchObject({
      state: "unknown",
      instances: [{ state: "firing" }, { state: "firing" }],
    });
    link.set("up");
    await expect.poll(() => story(hook, "runlight-blind"), POLLING).toEqual(["firing", "resolved"]);
    expect(story(hook, "per-user")).toEqual(["ann firing", "bob firing"]);
  },
);
