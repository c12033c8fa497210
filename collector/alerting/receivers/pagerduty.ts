/** Sends to PagerDuty's Events API, version 2. A group of alerts is one incident, which is resolved with its last alert. */
import { iso } from "../../../src/input/time.ts";
import { cut, type Notice, textOf } from "../notice.ts";
import type { ReceiverSettings } from "../settings.ts";
import type { Receiver, ReceiverContext } from "./receiver.ts";

/** PagerDuty accepts about 120 events a minute for each key. */
const GAP_MS = 500;
const MAX_SUMMARY = 1024;
/** These two keep an event far below PagerDuty's limit of 512 KB. */
const MAX_LISTED = 50;
const MAX_LINK = 4000;

function summaryOf([first, ...others]: [Notice, ...Notice[]]): string {
  const more = others.length > 0 ? ` (and ${others.length} more like it)` : "";
  return cut(textOf(first), MAX_SUMMARY - more.length) + more;
}

function trigger(members: [Notice, ...Notice[]], consoleUrl: string): object {
  const [{ labels, links, startsAt, likelyCause, impact, topProblem }] = members;
  const named = { Runs: links.runs, Problem: links.problem, Runbook: links.runbook, Silence: links.silence };
  return {
    event_action: "trigger",
    payload: {
      summary: summaryOf(members),
      source: new URL(consoleUrl).host,
      severity: { page: "critical", ticket: "warning" }[labels.severity ?? ""] ?? "info",
      timestamp: iso(startsAt),
      component: labels.agent && cut(labels.agent, 255),
      group: labels.environment && cut(labels.environment, 255),
      class: labels.alertname,
      custom_details: {
        likely_cause: likelyCause,
        impact,
        top_problem: topProblem,
        labels,
        firing: members.length,
        alerts: members.length > 1 ? members.slice(0, MAX_LISTED).map(textOf) : undefined,
      },
    },
    client: "Runlight",
    client_url: consoleUrl,
    links: Object.entries(named).flatMap(([text, href]) => (href && href.length <= MAX_LINK ? { href, text } : [])),
  };
}

export const pagerduty = (
  { url, routing_key }: Extract<ReceiverSettings, { type: "pagerduty" }>,
  { consoleUrl }: ReceiverContext,
): Receiver => ({
  url,
  gapMs: GAP_MS,
  keepsAlertsOpen: true,
  message(due, firing) {
    const inGroup = ({ group }: Notice) => group === due[0].group;
    const covers = due.filter(inGroup);
    const key = { routing_key, dedup_key: `runlight-${due[0].group}` };
    const [first, ...others] = firing.filter(inGroup);
    if (!first) return { covers, body: { ...key, event_action: "resolve" } };
    if (covers.every(({ status }) => status === "resolved")) return { covers };
    return { covers, body: { ...key, ...trigger([first, ...others], consoleUrl) } };
  },
});
