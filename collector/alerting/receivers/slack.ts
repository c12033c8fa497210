/** Posts to a Slack incoming webhook. Names and error text go in `plain_text`, where Slack reads no markup. */
import { ALERTS_HREF } from "../../../src/output/alert-links.ts";
import { plural } from "../../../src/reports/document/numbers.ts";
import { cut, type Notice, textOf } from "../notice.ts";
import type { ReceiverSettings } from "../settings.ts";
import type { Receiver, ReceiverContext } from "./receiver.ts";

/** Slack allows a webhook one message a second. */
const GAP_MS = 1000;
/** Slack's limit for one text object. */
const MAX_TEXT = 3000;
/** Slack documents a limit of 50 blocks, but has been reported to refuse about 13,000 characters of blocks too. */
const MAX_DETAILED = 5;
const MAX_DETAILED_CHARACTERS = 7000;
const MAX_LINK = 700;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const escapeMarkup = (text: string): string => text.replace(/[&<>]/g, (character) => ENTITIES[character] as string);

const section = (text: string) => ({
  type: "section",
  text: { type: "plain_text", text: cut(text, MAX_TEXT), emoji: false },
});

function linkRow(links: Record<string, string | undefined>): object[] {
  const text = Object.entries(links)
    .map(([label, url = ""]) => [label, escapeMarkup(url).replaceAll("|", "%7C")] as const)
    .flatMap(([label, url]) => (url && url.length <= MAX_LINK ? `<${url}|${label}>` : []))
    .join(" · ");
  return text ? [{ type: "context", elements: [{ type: "mrkdwn", text, verbatim: true }] }] : [];
}

function markerOf({ status, labels: { severity } }: Notice): string {
  if (status === "resolved") return "✅";
  return severity === "page" ? "🔴 Page:" : severity === "ticket" ? "🟠 Ticket:" : "🔵";
}

function detailed(notice: Notice): object[] {
  const { runs, problem, runbook, silence } = notice.links;
  const links = notice.status === "firing" ? { Problem: problem, Runbook: runbook, Silence: silence } : {};
  return [section(`${markerOf(notice)} ${textOf(notice)}`), ...linkRow({ Runs: runs, ...links })];
}

function listed(notices: Notice[], consoleUrl: string): object[] {
  if (notices.length === 0) return [];
  const lines = notices.map((notice) => `${markerOf(notice)} ${cut(notice.summary, 120)}`);
  return [
    section([`And ${notices.length} more:`, ...lines].join("\n")),
    ...linkRow({ "All alerts": consoleUrl + ALERTS_HREF }),
  ];
}

export const slack = (
  { url }: Extract<ReceiverSettings, { type: "slack" }>,
  { consoleUrl }: ReceiverContext,
): Receiver => ({
  url,
  gapMs: GAP_MS,
  message(due) {
    const blocks: object[] = [];
    let shown = 0;
    for (const more of due.slice(0, MAX_DETAILED).map(detailed)) {
      if (shown > 0 && JSON.stringify([...blocks, ...more]).length > MAX_DETAILED_CHARACTERS) break;
      blocks.push(...more);
      shown++;
    }
    const others = due.length > 1 ? ` (and ${plural(due.length - 1, "more alert")})` : "";
    const body = {
      // A phone's notification shows this text.
      text: escapeMarkup(cut(textOf(due[0]), 500)) + others,
      blocks: [...blocks, ...listed(due.slice(shown), consoleUrl)],
      mrkdwn: false,
      unfurl_links: false,
    };
    return { covers: due, body };
  },
});
