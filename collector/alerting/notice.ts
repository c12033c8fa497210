/** What a notification says about one alert. It is made of names, figures and a problem's title, and no run's content. */

import { DateTime } from "luxon";
import { ruleHref, silenceHref } from "../../src/output/alert-links.ts";
import { withoutErrorText } from "../../src/problems/problem.ts";
import { count, dollars, formatDuration, percent, plural } from "../../src/reports/document/numbers.ts";
import { printable } from "../../src/reports/document/printable.ts";
import type { Episode, Explanation } from "./alert-set.ts";
import { PLACEHOLDER } from "./check-rule.ts";
import type { Labels } from "./labels.ts";
import { problemHref, runsHref } from "./links.ts";
import type { Rule } from "./rules.ts";
import type { AlertingSettings } from "./settings.ts";

/** Every text is one line. Times are epoch milliseconds. */
export interface Notice {
  fingerprint: string;
  group: string;
  status: "firing" | "resolved";
  labels: Labels;
  startsAt: number;
  endsAt?: number;
  /** Such as `support: 38% of runs fail since 02:41 UTC`. */
  summary: string;
  likelyCause?: string;
  /** Such as `212 runs, 140 users`. */
  impact?: string;
  topProblem?: string;
  links: { runs: string; problem?: string; runbook?: string; silence?: string };
}

/** With an `external_url` of `""`, the links into the console begin with `#`. */
export type NoticeSettings = Pick<AlertingSettings, "runbook_url" | "time_zone" | "quote_errors"> & {
  external_url: string;
};

const MAX_NAME = 100;
const MAX_TEXT = 300;
const MAX_LABEL = 2000;

export const cut = (text: string, most: number): string =>
  (text.length > most ? `${text.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…` : text).toWellFormed();

const line = (text: string, most: number): string => cut(printable(text.slice(0, most + 1)), most);

const plainNumber = (value: number): string =>
  String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)));

const UNITS: Partial<Record<Rule["unit"], (value: number) => string>> = {
  count,
  ratio: (value) => percent(value).replace(".0%", "%"),
  times: (value) => `${Number(value.toPrecision(3))}×`,
  ms: formatDuration,
  usd: dollars,
};

function shown(value: unknown, unit: Rule["unit"] = "number"): string {
  if (value === null || value === undefined) return "unknown";
  if (typeof value === "number") return (UNITS[unit] ?? plainNumber)(value);
  return line(typeof value === "string" ? value || "(none)" : JSON.stringify(value), MAX_NAME);
}

function clockTime(time: number, now: number, zone: string): string {
  const local = DateTime.fromMillis(time, { zone, locale: "en" });
  return local.toFormat(now - time < 12 * 3_600_000 ? "HH:mm ZZZZ" : "LLL d, HH:mm ZZZZ");
}

function summaryOf(rule: Rule, episode: Omit<Episode, "told">, zone: string, now: number): string {
  const { labels, row, explanation: { incident, impact } = {} } = episode;
  if (rule.summary) {
    const filled = rule.summary.replace(PLACEHOLDER, (_, name) => shown(labels[name] ?? row[name]));
    return line(filled, 1000);
  }

  const { alertname, severity, problem_id, environment, ...names } = labels;
  if (rule.project) delete names.project;
  const parts = [Object.values(names).join(", "), environment].filter(Boolean);
  const subject = parts.length > 0 ? `${parts.map((name) => shown(name)).join(" in ")}: ` : "";
  const since = incident
    ? ` since ${incident.isOnsetKnown ? "" : "at least "}${clockTime(incident.onset, now, zone)}`
    : "";
  // The last figures are those of the trouble, and would read as if it went on.
  if (episode.endsAt !== undefined) return subject + rule.title;
  if (incident?.failedShare) return `${subject}${shown(incident.failedShare, "ratio")} of runs fail${since}`;
  // Two counts of runs over different times would look like a contradiction.
  const hasMeasure = "value" in row && !(impact && rule.measure === "Runs");
  return `${subject}${rule.title}${since}${hasMeasure ? `. ${rule.measure}: ${shown(row.value, rule.unit)}` : ""}`;
}

function impactOf({ incident, impact }: Explanation): string | undefined {
  const { runs, users } = incident?.impact ?? impact ?? {};
  if (!runs) return undefined;
  const window = impact && !incident?.impact ? ` in ${formatDuration(impact.minutes * 60_000)}` : "";
  // Without user ids the users are unknown, which is not the same as none.
  return `${plural(runs, "run")}${users ? `, ${plural(users, "user")}` : ""}${window}`;
}

export function noticeOf(rule: Rule, episode: Omit<Episode, "told">, settings: NoticeSettings, now: number): Notice {
  const { fingerprint, group, labels, startsAt, endsAt, explanation = {} } = episode;
  const { likelyCause, problem } = explanation;
  const { severity, ...match } = labels;
  const inConsole = (href: string) => settings.external_url + href;
  const manual = rule.origin !== "own" && settings.runbook_url ? `${settings.runbook_url}#${rule.id}` : undefined;
  return {
    fingerprint,
    group,
    status: endsAt === undefined ? "firing" : "resolved",
    labels: Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, cut(value, MAX_LABEL)])),
    startsAt,
    endsAt,
    summary: summaryOf(rule, episode, settings.time_zone ?? "UTC", now),
    likelyCause: likelyCause && line(likelyCause, MAX_TEXT),
    impact: impactOf(explanation),
    topProblem: problem && line(settings.quote_errors ? withoutErrorText(problem.title) : problem.label, MAX_TEXT),
    links: {
      runs: inConsole(runsHref(rule, episode)),
      problem: problem && inConsole(problemHref(problem.id)),
      runbook: rule.runbookUrl ?? manual ?? inConsole(ruleHref(rule.id)),
      silence: inConsole(silenceHref(match)),
    },
  };
}

/** The whole page, as it reads on a phone. */
export function textOf({
  status,
  summary,
  likelyCause,
  impact,
  topProblem,
  startsAt,
  endsAt = startsAt,
}: Notice): string {
  if (status === "resolved") return `Resolved after ${formatDuration(endsAt - startsAt)}: ${summary}`;
  return [summary, likelyCause && `Likely cause: ${likelyCause}`, impact, topProblem && `Top problem: ${topProblem}`]
    .flatMap((sentence) => sentence?.replace(/\.$/, "") ?? [])
    .join(". ");
}
