/** Posts alerts to Alertmanager's API, version 2, as Prometheus does. Alertmanager groups and repeats them itself. */
import { iso } from "../../../src/input/time.ts";
import type { ReceiverSettings } from "../settings.ts";
import { annotationsOf } from "./annotations.ts";
import type { Receiver, ReceiverContext } from "./receiver.ts";

const PATH = "/api/v2/alerts";
const MAX_ALERTS = 256;
/** Alertmanager resolves an alert that is not sent again in time, so this must outlast a restart or a takeover. */
export const validityMs = (repeatMs: number): number => Math.max(4 * repeatMs, 300_000);

/** One invalid name makes Alertmanager refuse the request. */
const labelName = (name: string): string => name.replace(/\W/g, "_").replace(/^\d|^$/, "_$&");

function endpoint(address: string): string {
  const url = new URL(address);
  const path = url.pathname.replace(/\/$/, "");
  url.pathname = path.endsWith(PATH) ? path : path + PATH;
  return url.href;
}

export const alertmanager = (
  { url, headers }: Extract<ReceiverSettings, { type: "alertmanager" }>,
  { repeatMs }: ReceiverContext,
): Receiver => ({
  url: endpoint(url),
  headers,
  gapMs: 0,
  message(due, _, now) {
    const covers = due.slice(0, MAX_ALERTS);
    const body = covers.map((notice) => ({
      labels: Object.fromEntries(Object.entries(notice.labels).map(([name, value]) => [labelName(name), value])),
      annotations: annotationsOf(notice),
      startsAt: iso(notice.startsAt),
      endsAt: iso(Math.max(notice.startsAt, notice.endsAt ?? now + validityMs(repeatMs))),
      generatorURL: notice.links.runs,
    }));
    return { covers, body };
  },
});
