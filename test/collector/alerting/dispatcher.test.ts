/** The clock is set by hand, and the receivers are servers on loopback. */
import { pino } from "pino";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { AlertSet } from "../../../collector/alerting/alert-set.ts";
import { Dispatcher } from "../../../collector/alerting/dispatcher.ts";
import { recall, remember } from "../../../collector/alerting/remembered-alerts.ts";
import { startReceiver } from "../../support/receiver.ts";
import { CONSOLE, configured, MINUTE, NOW, sample } from "./builders.ts";

const RULE = { id: "mine", forMs: 0, keepFiringMs: 0 };

beforeEach(() => vi.useFakeTimers({ toFake: ["Date"], now: NOW }));
afterEach(() => vi.useRealTimers());

async function setUp(own, { replies, routes, others, saved } = {}) {
  const server = await startReceiver(replies);
  const { settings, rules } = configured({
    receivers: { ...others, it: { url: `${server.url}/SECRET`, ...own } },
    routes,
    rules: [{ name: "mine", severity: "page", summary: "{{agent}} is down", sql: "SELECT 1" }],
  });
  const alerts = new AlertSet(settings, saved);
  const state = { silenced: [], isWorking: true, logged: [], remembered: [] };
  const dispatcher = new Dispatcher({
    ...{ settings, rules, consoleUrl: CONSOLE, episodes: () => alerts.episodes, onAttempt() {} },
    log: pino({}, { write: (line) => state.logged.push(line) }),
    isHeld: ({ labels }) => state.silenced.includes(labels.agent),
    remembered: () => state.remembered,
    isWorking: () => state.isWorking,
  });
  onTestFinished(() => dispatcher.stop());
  /** Lets the time pass, gives the rule these agents as its rows, and returns the bodies that are then sent. */
  async function after(ms, agents) {
    vi.setSystemTime(Date.now() + ms);
    if (agents)
      alerts.apply(
        RULE,
        agents.map((agent) => sample(agent)),
        Date.now(),
      );
    alerts.prune(rules, ["it"], Date.now());
    await dispatcher.sendDue();
    return server.requests.splice(0).map(({ body }) => body);
  }
  const told = async (...step) =>
    (await after(...step)).map((body) =>
      body.alerts.map(({ status, labels }) => `${labels.agent} ${status}`).join(", "),
    );
  return { server, settings, alerts, dispatcher, state, after, told };
}

const WEBHOOK = { type: "webhook" };
const TWENTY = Array.from({ length: 20 }, (_, i) => `agent-${i}`);

describe("a receiver", () => {
  it("is told when an alert starts, after `repeat`, and when it ends", async () => {
    const { told, alerts } = await setUp(WEBHOOK);
    expect(await told(0, ["a", "b"])).toEqual(["a firing, b firing"]);
    expect(await told(239 * MINUTE, ["a", "b"])).toEqual([]);
    expect(await told(MINUTE, ["b"])).toEqual(["b firing, a resolved"]);
    expect(await told(MINUTE, ["b"])).toEqual([]);
    expect(alerts.episodes).toHaveLength(1);
  });

  it("hears nothing of a silenced alert, except the end of one that it knows", async () => {
    const { told, state } = await setUp(WEBHOOK);
    await told(0, ["known"]);
    state.silenced = ["known", "brief", "lasting"];
    expect(await told(300 * MINUTE, ["known", "brief", "lasting"])).toEqual([]);
    expect(await told(MINUTE, ["lasting"])).toEqual(["known resolved"]);
    state.silenced = [];
    expect(await told(1000)).toEqual(["lasting firing"]);
  });

  it("is retried with back-off, no sooner than it asks, and with what is true by then", async () => {
    const inHalfAMinute = new Date(NOW + 43_000).toUTCString();
    const replies = [[500], [503], [429, { "retry-after": "10" }], [429, { "retry-after": inHalfAMinute }]];
    const { told, dispatcher } = await setUp(WEBHOOK, { replies });
    await told(0, ["a"]);
    for (const wait of [1000, 2000, 10_000]) expect([await told(wait - 1), await told(1)]).toEqual([[], ["a firing"]]);
    expect(dispatcher.statuses.it).toMatchObject({ failures: 4, waiting: 1, retryAt: NOW + 43_000 });
    expect([await told(29_999, ["b"]), await told(1)]).toEqual([[], ["b firing, a resolved"]]);
    expect(dispatcher.statuses.it).toMatchObject({ failures: 0, waiting: 0, error: "HTTP 429 (Too Many Requests)" });
  });

  it("that refuses one message still gets the next, and the first again after five minutes", async () => {
    const { told } = await setUp(WEBHOOK, { replies: [[400]] });
    expect([await told(0, ["a"]), await told(MINUTE, ["a", "b"])]).toEqual([["a firing"], ["b firing"]]);
    expect(await told(4 * MINUTE)).toEqual(["a firing"]);
  });

  it("that hangs delays no other", async () => {
    const stuck = await startReceiver(["hang"]);
    const { after, server } = await setUp(WEBHOOK, { others: { stuck: { ...WEBHOOK, url: stuck.url } } });
    void after(0, ["a"]);
    await vi.waitUntil(() => stuck.requests.length > 0 && server.requests.length > 0, 7000);
    expect(server.requests[0].body.status).toBe("firing");
  });

  it("is told after a restart only what it has missed", async () => {
    const first = await setUp(WEBHOOK, { replies: [[200], [500]] });
    await first.told(0, ["steady", "ended"]);
    await first.told(MINUTE, ["steady", "new"]);
    const { told } = await setUp(WEBHOOK, { saved: JSON.parse(JSON.stringify(first.alerts.save())) });
    expect(await told(MINUTE, ["steady", "new"])).toEqual(["new firing, ended resolved"]);
  });

  it("gets the alerts of the first route that matches, and those that no route matches", async () => {
    const routes = [
      { match: { agent: "dropped" }, to: [] },
      { match: { agent: "dropped" }, to: ["it"] },
      { match: { agent: "routed", severity: "page" }, to: ["it"] },
    ];
    const { told } = await setUp(WEBHOOK, { routes });
    expect(await told(0, ["dropped", "routed", "other"])).toEqual(["routed firing, other firing"]);
  });

  it("that an alert is no longer routed to gets its end, and no repeat", async () => {
    const first = await setUp(WEBHOOK);
    await first.told(0, ["a"]);
    const { told } = await setUp(WEBHOOK, { saved: first.alerts.save(), routes: [{ to: [] }] });
    expect([await told(300 * MINUTE, ["a"]), await told(MINUTE, [])]).toEqual([[], ["a resolved"]]);
  });

  it.each([
    [[404, {}, "Cannot POST /SECRET"], "HTTP 404 (Not Found)"],
    [[410, {}, "channel_is_archived"], "HTTP 410 (channel_is_archived)"],
    [[307, { location: "/SECRET/moved" }], "HTTP 307 (Temporary Redirect)"],
  ])("that replies %j has an error that shows no part of its URL", async (reply, error) => {
    const { after, dispatcher, state } = await setUp(WEBHOOK, { replies: [reply] });
    expect(await after(0, ["a"])).toHaveLength(1);
    expect([dispatcher.statuses.it.error, state.logged]).toEqual([error, [expect.stringContaining(error)]]);
    expect(state.logged.join()).not.toContain("SECRET");
  });

  it("gets its headers, and the credentials of its URL as a header", async () => {
    const other = await startReceiver();
    const url = other.url.replace("//", "//ops:p%40ss@");
    await (await setUp({ ...WEBHOOK, url, headers: { "X-Team": "sre" } })).after(0, ["a"]);
    expect(other.requests[0].headers).toMatchObject({ "x-team": "sre", authorization: `Basic ${btoa("ops:p@ss")}` });
  });
});

it("a heartbeat gets no alert, and stops while the rules are not being evaluated", async () => {
  const { after, state } = await setUp({ ...WEBHOOK, heartbeat: "5m" });
  const names = async (...step) =>
    (await after(...step)).flatMap(({ alerts }) => alerts.map(({ labels }) => labels.alertname));
  const beat = ["runlight-heartbeat"];
  expect([await names(0, ["a"]), await names(4 * MINUTE), await names(MINUTE)]).toEqual([beat, [], beat]);
  state.isWorking = false;
  expect(await names(60 * MINUTE)).toEqual([]);
});

it("after a restart without ClickHouse, only an Alertmanager gets the firing alerts, unless they have lapsed", async () => {
  const first = await setUp({ type: "alertmanager" });
  await first.after(0, ["a", "ended"]);
  await first.after(MINUTE, ["a"]);
  first.alerts.episodes[0].explanation = { likelyCause: "private" };
  const saved = remember(first.alerts.episodes, first.settings, Date.now());
  expect(JSON.stringify(saved)).not.toContain("private");
  expect(recall(saved, first.settings, Date.now() + 6 * MINUTE)).toEqual([]);

  const [manager, hook] = [await setUp({ type: "alertmanager" }), await setUp(WEBHOOK)];
  for (const { state } of [manager, hook]) state.remembered = recall(saved, first.settings, Date.now());
  const until = (minutes) => [[{ labels: sample("a").labels, endsAt: new Date(NOW + minutes * MINUTE).toISOString() }]];
  expect([await manager.after(MINUTE), await manager.after(MINUTE)]).toMatchObject([until(7), until(8)]);
  expect(await hook.after(0)).toEqual([]);
});

describe("PagerDuty", () => {
  const PAGERDUTY = { type: "pagerduty", routing_key: "key" };

  it("gets one incident for an outage across twenty agents, which is resolved with the last of them", async () => {
    const { after } = await setUp(PAGERDUTY);
    const events = [
      ...(await after(0, TWENTY.slice(0, 15))),
      ...(await after(2 * MINUTE, TWENTY)),
      ...(await after(MINUTE, TWENTY.slice(19))),
      ...(await after(MINUTE, [])),
    ];
    expect(events.map(({ event_action, payload }) => [event_action, payload?.summary])).toEqual([
      ["trigger", "agent-0 is down (and 14 more like it)"],
      ["trigger", "agent-0 is down (and 19 more like it)"],
      ["resolve", undefined],
    ]);
    expect(new Set(events.map(({ dedup_key }) => dedup_key)).size).toBe(1);
  });

  it("gets a new incident for an alert that starts much later, since the first may be acknowledged", async () => {
    const { after } = await setUp(PAGERDUTY);
    const [[first], [second]] = [await after(0, ["a"]), await after(11 * MINUTE, ["a", "b"])];
    expect([second.payload.summary, second.dedup_key === first.dedup_key]).toEqual(["b is down", false]);
  });

  it("gets a new incident for an alert that comes back while another keeps its first incident open", async () => {
    const { after } = await setUp(PAGERDUTY);
    const events = [];
    for (const agents of [["a", "b"], ["b"], ["a", "b"], ["b"], []]) events.push(...(await after(20 * MINUTE, agents)));
    const keys = [...new Set(events.map(({ dedup_key }) => dedup_key))];
    expect(events.map(({ event_action, dedup_key }) => `${event_action} ${keys.indexOf(dedup_key)}`)).toEqual([
      "trigger 0",
      "trigger 1",
      "resolve 1",
      "resolve 0",
    ]);
  });

  it("is left with no open incident when an alert comes back before its end was delivered", async () => {
    const { after } = await setUp(PAGERDUTY, { replies: [[202], [500]] });
    const events = [];
    for (const agents of [["a", "b"], [], ["b"], []]) events.push(...(await after(20 * MINUTE, agents)));
    expect(new Set(events.map(({ dedup_key }) => dedup_key)).size).toBe(1);
    expect(events.at(-1).event_action).toBe("resolve");
  });

  it("gets a test that it resolves at once", async () => {
    const { dispatcher, server } = await setUp(PAGERDUTY);
    expect(await dispatcher.test("it")).toEqual({ outcome: "delivered" });
    expect(server.requests.map(({ body }) => body.event_action)).toEqual(["trigger", "resolve"]);
  });
});

it("Slack gets one message for twenty agents, and at most one a second", async () => {
  const { after } = await setUp({ type: "slack" });
  const [message, ...more] = await after(0, TWENTY);
  expect([message.text, more]).toEqual(["agent-0 is down (and 19 more alerts)", []]);
  for (const agent of TWENTY) expect(JSON.stringify(message.blocks)).toContain(`${agent} is down`);
  expect([(await after(999, [])).length, (await after(1)).length]).toEqual([0, 1]);
});
