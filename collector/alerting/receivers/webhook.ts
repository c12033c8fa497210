/** Sends the body of Alertmanager's webhook, version 4, so that receivers written for it work. */

import { iso } from "../../../src/input/time.ts";
import { shortHash } from "../../../src/runs/hash.ts";
import type { Labels } from "../labels.ts";
import type { ReceiverSettings } from "../settings.ts";
import { annotationsOf } from "./annotations.ts";
import type { Receiver, ReceiverContext } from "./receiver.ts";

/** With usual labels this is under 100 kB, which is the default limit of many web frameworks. */
const MAX_ALERTS = 50;
/** Go's zero time, which Alertmanager sends while an alert has no end. */
const NO_END = "0001-01-01T00:00:00Z";

const common = ([first = {}, ...others]: Labels[]): Labels =>
  Object.fromEntries(Object.entries(first).filter(([name, value]) => others.every((other) => other[name] === value)));

export const webhook = (
  { url, headers }: Extract<ReceiverSettings, { type: "webhook" }>,
  { name, consoleUrl }: ReceiverContext,
): Receiver => ({
  url,
  headers,
  gapMs: 0,
  keepsAlertsOpen: true,
  message(due) {
    const covers = due.slice(0, MAX_ALERTS);
    const alerts = covers.map((notice) => ({
      status: notice.status,
      labels: notice.labels,
      annotations: annotationsOf(notice),
      startsAt: iso(notice.startsAt),
      endsAt: notice.endsAt === undefined ? NO_END : iso(notice.endsAt),
      generatorURL: notice.links.runs,
      fingerprint: notice.fingerprint,
    }));
    const commonLabels = common(alerts.map(({ labels }) => labels));
    const body = {
      version: "4",
      // A message holds only what has changed, so a key that outlived it would let one end resolve other alerts.
      groupKey: `${name}:${shortHash(JSON.stringify(alerts.map(({ fingerprint }) => fingerprint).sort()), 16)}`,
      truncatedAlerts: 0,
      status: alerts.some(({ status }) => status === "firing") ? "firing" : "resolved",
      receiver: name,
      groupLabels: commonLabels.alertname ? { alertname: commonLabels.alertname } : {},
      commonLabels,
      commonAnnotations: common(alerts.map(({ annotations }) => annotations)),
      // Templates append a path to this, so it cannot have the query that chooses the project.
      externalURL: consoleUrl.replace(/\/(\?.*)?$/, ""),
      alerts,
    };
    return { covers, body };
  },
});
