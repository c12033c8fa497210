import { expect, it, onTestFinished } from "vitest";
import { BlindWatch } from "../../../collector/alerting/blind-watch.ts";
import { IdleCheck } from "../../../collector/alerting/idle-check.ts";
import { rulesOf } from "../../../collector/alerting/rules.ts";
import { alertingSchema } from "../../../collector/alerting/settings.ts";
import { alerts as builtInAlerts } from "../../../dashboards/alerts/alerts.ts";
import { objectivesSchema } from "../../../dashboards/settings.ts";
import { runTableSizes } from "../../../src/store/project-databases.ts";
import { MINUTE, runOf, tool } from "../../reports/traffic.ts";
import { newDatabase, startCollector } from "../../support/collector.ts";
import { faultyProxy } from "../../support/faulty-link.ts";
import { inProject } from "../../support/projects.ts";
import { startReceiver } from "../../support/receiver.ts";
import { chatSpan, newSpanId } from "../../support/records.ts";
import { open } from "../../support/schema-2.ts";
import { twoShards } from "../../support/shards.ts";

const HOUR = 60 * MINUTE;

/** Each rule costs test time, so only these are on. A slow migration would raise `runlight-blind`. */
function only(...ids) {
  const all = [...builtInAlerts(objectivesSchema.parse({})).map(({ id }) => id), "runlight-blind"];
  return Object.fromEntries(all.map((id) => [id, { enabled: ids.includes(id) }]));
}

async function start(options) {
  const collector = await startCollector(options);
  onTestFinished(() => collector.stop("SIGKILL"));
  return collector;
}

const heard = (hook) =>
  hook.requests.flatMap(({ body }) =>
    body.alerts.map(({ labels }) => `${labels.project ?? "default"} ${labels.alertname}`),
  );

/** The polling of `default` is the clock: over 30 of its requests, several seconds, the project has made none. */
const rests = (proxy, database) =>
  expect.poll(() => proxy.databases.length > 30 && !proxy.databases.slice(-30).includes(database)).toBe(true);

it("asks nothing about an idle project, and still closes its runs, shows its alerts and pages for a silence", async () => {
  const hook = await startReceiver();
  const proxy = await faultyProxy(newDatabase());
  const database = `${proxy.address.database}_payments`;
  const receivers = { hook: { type: "webhook", url: hook.url } };
  const alerting = { interval: "1s", receivers, built_in: only("telemetry-silent") };
  const config = {
    alerting,
    objectives: { silence_minutes: 5, min_volume: 5 },
    projects: { payments: {}, unused: {} },
  };
  const collector = await start({ config, address: proxy.address, args: ["--quiet-period", "1s"] });
  const payments = inProject(collector, "payments");

  await payments.send([chatSpan({ parent: newSpanId(), start: Date.now() - 8 * HOUR })]);
  await expect.poll(() => payments.sql("SELECT ending != 'open' AS closed FROM runs")).toEqual([{ closed: 1 }]);
  await rests(proxy, database);
  expect(proxy.databases).not.toContain(`${proxy.address.database}_unused`);
  const states = async () => (await payments.get("/api/v1/alerts")).alerts.map(({ state }) => state);
  await expect.poll(states).toEqual(["ok", "ok"]);

  // The silence reaches its five minutes some seconds after the last of these runs is stored.
  const last = Date.now() - 5 * MINUTE + 3000;
  await payments.send(Array.from({ length: 150 }, (_, i) => runOf({ start: last - i * 10_000, steps: [] })).flat());
  await expect.poll(() => heard(hook)).toEqual(["payments telemetry-silent"]);
  expect(hook.requests[0].body.alerts[0].annotations.summary).toMatch(/^\[payments\] Telemetry has gone silent/);

  const sql = (text, params) => payments.api("/api/v1/sql", { sql: text, params });
  const canStartAt = (time, objectives, alerting = {}) =>
    new IdleCheck(
      { objectives: objectivesSchema.parse(objectives), alerting: alertingSchema.parse(alerting) },
      sql,
    ).canStartAlert(last + time);
  const rules = [{ name: "mine", sql: "SELECT 1" }];
  const heartbeat = { receivers: { hook: { ...receivers.hook, heartbeat: true } } };
  expect({
    busy: [await canStartAt(6 * HOUR, {}), await canStartAt(7 * HOUR, {})],
    longSilence: await canStartAt(24 * HOUR, { silence_minutes: 1440 }),
    thin: [await canStartAt(4 * MINUTE, { min_volume: 500 }), await canStartAt(6 * MINUTE, { min_volume: 500 })],
    never: [await canStartAt(99 * HOUR, {}, { rules }), await canStartAt(99 * HOUR, {}, heartbeat)],
  }).toEqual({ busy: [true, false], longSilence: true, thin: [true, false], never: [true, true] });
});

it("evaluates a project's runs that only another collector has seen", async () => {
  const hook = await startReceiver();
  const address = newDatabase();
  const configWith = (alerting) => ({ policy: { tools: { forbidden: ["*"] } }, alerting, projects: { payments: {} } });
  const receivers = { hook: { type: "webhook", url: hook.url } };
  await start({ address, config: configWith({ interval: "1s", receivers, built_in: only("forbidden-tool") }) });
  const sender = await start({ address, config: configWith({ interval: "1s", built_in: only() }) });

  await inProject(sender, "payments").send(runOf({ steps: [tool("refund")] }));
  await inProject(sender, "payments").flush();
  await sender.stop();
  await expect.poll(() => heard(hook)).toEqual(["payments forbidden-tool"]);
});

it("sees a change to a project's runs on any shard of a cluster", async () => {
  const nodes = (await twoShards()).map((node) => open({ ...node, database: "system" }));
  for (const node of nodes) {
    await node.command("CREATE DATABASE runlight_payments");
    await node.command("CREATE TABLE runlight_payments.stored_runs_local (id UInt8) ENGINE = MergeTree ORDER BY id");
  }
  const sizes = () => runTableSizes(nodes[0], ["runlight_payments", "runlight_unused"], { cluster: "pair" });
  const before = await sizes();
  expect([[...before.keys()], await sizes()]).toEqual([["runlight_payments"], before]);
  await nodes[1].command("INSERT INTO runlight_payments.stored_runs_local SELECT 1");
  expect(await sizes()).not.toEqual(before);
});

it("leaves the page about an outage to default if they share receivers, and otherwise labels its own", () => {
  const settings = alertingSchema.parse({});
  const labelsAfterOutage = (isReported) => {
    const blind = new BlindWatch(
      rulesOf({ alerting: settings, objectives: objectivesSchema.parse({}) }, "payments"),
      settings,
    );
    blind.check({ silentSince: 0, role: "evaluator", isReported }, HOUR);
    return blind.alerts.episodes.map(({ labels }) => labels);
  };
  expect([true, false].map(labelsAfterOutage)).toEqual([
    [],
    [{ alertname: "runlight-blind", severity: "page", project: "payments" }],
  ]);
});
