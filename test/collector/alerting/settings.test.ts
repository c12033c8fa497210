// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config file's syntax for variables
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { rulesOf } from "../../../collector/alerting/rules.ts";
import { loadConfig } from "../../../collector/config.ts";
import { scratch } from "../../support/collector.ts";

const file = join(scratch(), "config.json");
function load(alerting, notifies = true) {
  writeFileSync(file, JSON.stringify({ alerting }));
  return loadConfig(file, { notifies });
}
const chat = { type: "slack", url: "${TEST_SLACK_WEBHOOK}" };
const rule = { name: "mine", sql: "SELECT 1 AS value" };

afterEach(() => vi.unstubAllEnvs());

it("reads durations and environment variables, whose values are never expanded or parsed", async () => {
  vi.stubEnv("TEST_SLACK_WEBHOOK", "http://127.0.0.1:1/${HOME}#a");
  const rules = [{ ...rule, for: "1.5h", summary: "$${TEXT}" }];
  expect((await load({ interval: "30s", receivers: { chat }, rules })).alerting).toMatchObject({
    interval: 30_000,
    repeat: 14_400_000,
    receivers: { chat: { url: "http://127.0.0.1:1/${HOME}#a" } },
    rules: [{ for: 5_400_000, summary: "${TEXT}" }],
  });
});

it("writes times in the zone of the objectives, unless it has its own", async () => {
  writeFileSync(file, JSON.stringify({ objectives: { time_zone: "Asia/Tokyo" } }));
  expect((await loadConfig(file)).alerting.time_zone).toBe("Asia/Tokyo");
  expect((await load({ time_zone: "Europe/Paris" })).alerting.time_zone).toBe("Europe/Paris");
});

it("needs no receiver's secret in a command that does not notify", async () => {
  const { alerting } = await load({ receivers: { chat }, routes: [{ to: ["chat"] }], rules: [rule] }, false);
  expect([alerting.receivers, alerting.rules.length]).toEqual([{}, 1]);
});

const hook = { type: "webhook", url: "http://127.0.0.1:1/" };

it.each([
  [{ receivers: { chat } }, "alerting.receivers.chat.url: the environment variable TEST_SLACK_WEBHOOK is not set"],
  [{ receivers: { chat: { type: "slack", url: "hooks/SECRET" } } }, "chat.url: expected an http or https URL"],
  [{ receivers: { hook: { ...hook, headers: { key: "SECRET\nx" } } } }, "headers.key: a header may hold only"],
  [{ interval: 60 }, "alerting.interval: expected a duration such as 30s"],
  [{ repeat: "4 hours" }, "alerting.repeat: expected a duration such as 30s"],
  [{ interval: "0s" }, "alerting.interval: expected at least 1s"],
  [{ time_zone: "Mars" }, "expected a time zone"],
  [{ routes: [{ to: ["toString"] }] }, "alerting.routes[0].to: there is no receiver named toString"],
  [{ receivers: { hook: { ...hook, heartbeat: "5m" } }, routes: [{ to: ["hook"] }] }, "hook is a heartbeat"],
  [{ rules: [rule, rule] }, "alerting.rules[1].name: another rule is named mine"],
  [{ rules: [{ ...rule, name: "cost-spike" }] }, "cost-spike is a built-in rule"],
  [{ built_in: { "cost-spik": { enabled: false } } }, "no built-in rule has this id: success-burn-fast"],
])("refuses %j, and quotes no secret", async (alerting, expected) => {
  const { message } = await load(alerting).catch((error) => error);
  expect(message).toContain(expected);
  expect(message).not.toContain("SECRET");
});

it("turns a built-in rule off, which ends its suppression of the others, or gives it another severity", async () => {
  const overrides = { "telemetry-lagging": { enabled: false }, "cost-spike": { severity: "page" } };
  const rules = rulesOf(await load({ built_in: overrides }));
  expect(rules.flatMap(({ id, suppressedBy = [] }) => [id, ...suppressedBy])).not.toContain("telemetry-lagging");
  expect(rules.find(({ id }) => id === "cost-spike").severity).toBe("page");
});
