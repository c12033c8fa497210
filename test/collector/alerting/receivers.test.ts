import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { fingerprintOf } from "../../../collector/alerting/labels.ts";
import { noticeOf, textOf } from "../../../collector/alerting/notice.ts";
import { post } from "../../../collector/alerting/post.ts";
import { createReceiver } from "../../../collector/alerting/receivers/receivers.ts";
import { freePort } from "../../../src/store/embedded/server.ts";
import { scratch } from "../../support/collector.ts";
import { available } from "../../support/programs.ts";
import { startReceiver } from "../../support/receiver.ts";
import { CONSOLE, configured, MINUTE, NOW } from "./builders.ts";

const EXPLANATION = {
  likelyCause: "release 1.8.0",
  problem: { id: "p1", title: "refund: amount must be a number", label: "tool_error" },
  incident: {
    onset: NOW - 9 * MINUTE,
    isOnsetKnown: true,
    failedShare: 0.38,
    impact: { runs: 212, users: 140, query: { agent: "support", failed: "true", from: "2026-03-01T02:41:00Z" } },
  },
};

function notice({ id = "success-burn-fast", row = { agent: "support", value: 7.6 }, alerting, ...episode } = {}) {
  const { settings, rules } = configured(alerting);
  const rule = rules.find((each) => each.id === id);
  const texts = Object.entries(row).filter(([, value]) => value && typeof value === "string");
  const labels = { ...Object.fromEntries(texts), alertname: id, severity: rule.severity };
  const source = { labels, row, fingerprint: fingerprintOf(labels), group: "g", startsAt: NOW, ...episode };
  return noticeOf(rule, source, { ...settings, external_url: CONSOLE }, NOW);
}

const receiverOf = (type, url = "http://127.0.0.1:1/") =>
  createReceiver({ type, url, routing_key: "key" }, { name: "it", consoleUrl: CONSOLE, repeatMs: MINUTE });
const bodyOf = (type, notices) => receiverOf(type).message(notices, notices, NOW).body;

describe("a page", () => {
  it("names the share, the start, the cause, the impact and the top problem, and links to each", () => {
    const page = notice({ explanation: EXPLANATION });
    expect(textOf(page)).toBe(
      "support: 38% of runs fail since 02:41 UTC. Likely cause: release 1.8.0. 212 runs, 140 users. Top problem: refund: amount must be a number",
    );
    expect(page.links).toMatchObject({
      runs: `${CONSOLE}#/runs?agent=support&failed=true&from=2026-03-01T02:41:00Z`,
      problem: `${CONSOLE}#/problems/p1`,
      runbook: `${CONSOLE}#/alerts/success-burn-fast`,
    });
    const match = new URLSearchParams(page.links.silence.split("?")[1]).get("silence");
    expect(JSON.parse(match)).toEqual({ agent: "support", alertname: "success-burn-fast" });
  });

  it.each([
    ["without a diagnosis", {}, "support: Runs are failing. Burn rate: 7.6×"],
    [
      "without user ids",
      {
        row: { environment: "prod", agent: "a", value: 20 },
        explanation: { impact: { runs: 1, users: 0, minutes: 10 } },
      },
      "a in prod: Runs are failing. Burn rate: 20×. 1 run in 10 min",
    ],
    [
      "without error text, in another zone, when the start was not seen",
      {
        alerting: { quote_errors: false, time_zone: "America/New_York" },
        explanation: { problem: EXPLANATION.problem, incident: { onset: NOW, isOnsetKnown: false, failedShare: 1 } },
      },
      "support: 100% of runs fail since at least 21:50 EST. Top problem: tool_error",
    ],
    [
      "without the error's own text, which a problem has if it is split by values",
      { explanation: { problem: { id: "p1", title: "refund: no card <id> (eu) (“no card 4242 (“Ann”)”)" } } },
      "support: Runs are failing. Burn rate: 7.6×. Top problem: refund: no card <id> (eu)",
    ],
    [
      "at its end",
      { endsAt: NOW + 23 * MINUTE, explanation: EXPLANATION },
      "Resolved after 23 min: support: Runs are failing",
    ],
    [
      "of one's own rule, whose values stay on one line and are not filled in again",
      {
        id: "mine",
        alerting: { rules: [{ name: "mine", summary: "{{tenant}} spent {{ value }} of {{cap}}", sql: "-" }] },
        row: { tenant: "a\n{{value}}", value: 51.237, cap: null },
      },
      "a\\n{{value}} spent 51.24 of unknown",
    ],
  ])("reads well %s", (_, given, text) => {
    expect(textOf(notice(given))).toBe(text);
  });
});

it("keeps within Slack's and PagerDuty's limits, and gives Slack no markup to act on, whatever the names are", () => {
  const pieces = fc.constantFrom(
    "<!channel>",
    "<http://127.0.0.1|x>",
    "&",
    "\n",
    "😀",
    "\ud83d",
    "*",
    "long".repeat(900),
  );
  const names = fc.array(pieces, { minLength: 1, maxLength: 6 }).map((parts) => parts.join(""));
  const check = (agent, cause, count) => {
    const explanation = { likelyCause: cause, problem: { id: "p1", title: cause, label: "loop" } };
    const notices = new Array(count).fill(notice({ row: { agent, value: 1 }, explanation }));
    const { text, blocks } = bodyOf("slack", notices);
    const texts = blocks.flatMap((block) => block.elements ?? block.text);
    expect([blocks.length <= 50, JSON.stringify(blocks).length < 13_000]).toEqual([true, true]);
    expect(texts.filter((each) => each.text.length > 3000 || !each.text.isWellFormed())).toEqual([]);
    const read = [text, ...texts.flatMap((each) => (each.type === "mrkdwn" ? each.text : []))].join();
    expect(read.replace(/<https:\/\/runlight\.example\/[^<>|]*\|[\w ]+>/g, "")).not.toMatch(/[<>]/);

    const event = bodyOf("pagerduty", notices);
    expect(event.payload.summary.length).toBeLessThanOrEqual(1024);
    expect(Buffer.byteLength(JSON.stringify(event))).toBeLessThan(512_000);
  };
  fc.assert(fc.property(names, names, fc.constantFrom(1, 5, 1000), check), { seed: 1, numRuns: 25 });
});

it.runIf(available("prometheus-alertmanager", ["--version"]))(
  "a real Alertmanager accepts the alerts, and its webhook has the fields of ours",
  async () => {
    const [folder, hook, port] = [scratch(), await startReceiver(), await freePort()];
    const route = { receiver: "hook", group_wait: "0s", group_interval: "100ms" };
    const receivers = [{ name: "hook", webhook_configs: [{ url: hook.url }] }];
    writeFileSync(join(folder, "config.yml"), JSON.stringify({ route, receivers }));
    const flags = [`--config.file=${folder}/config.yml`, `--storage.path=${folder}`, "--cluster.listen-address="];
    const server = spawn("prometheus-alertmanager", [...flags, `--web.listen-address=127.0.0.1:${port}`], {
      stdio: "ignore",
    });
    onTestFinished(() => void server.kill("SIGKILL"));
    const polling = { timeout: 20_000, interval: 50 };
    const receiver = receiverOf("alertmanager", `http://127.0.0.1:${port}/`);
    const send = (notices) => post(receiver, receiver.message(notices, [], Date.now()).body);

    const row = { agent: `é"😀\ud83d\n`, "attributes['tenant.id']": "acme", "2nd": "x", value: 1 };
    const page = notice({ row, explanation: EXPLANATION, startsAt: Date.now() - MINUTE });
    await expect.poll(() => send([page]), polling).toEqual({ outcome: "delivered" });
    await expect.poll(() => hook.requests.length, polling).toBe(1);
    const [theirs, ours] = [hook.requests[0].body, bodyOf("webhook", [page])];
    const { annotations, generatorURL, startsAt, endsAt } = ours.alerts[0];
    expect(theirs.alerts).toMatchObject([{ status: "firing", annotations, generatorURL, endsAt }]);
    expect(Date.parse(theirs.alerts[0].startsAt)).toBe(Date.parse(startsAt));
    expect(theirs.alerts[0].labels).toMatchObject({ attributes__tenant_id__: "acme", _2nd: "x", severity: "page" });
    const types = (object) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, typeof value]));
    expect([types(ours), types(ours.alerts[0])]).toEqual([types(theirs), types(theirs.alerts[0])]);

    await send([{ ...page, status: "resolved", endsAt: Date.now() }]);
    await expect.poll(() => hook.requests.at(-1).body.status, polling).toBe("resolved");
  },
);
