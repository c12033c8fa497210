/** The opening of a postmortem: what happened, why, and what it cost. */
import { describeLabel } from "../../judge/labels.ts";
import { ratio } from "../../statistics/sums.ts";
import { type Block, joined, paragraph, stored, type Text, words } from "../document/document.ts";
import { count, dollars, formatDuration, percent, plural } from "../document/numbers.ts";
import { ASSESSMENTS, type Change } from "./changes.ts";
import { BUDGET_DAYS, type Impact } from "./impact.ts";
import { causeSentence, courseOf, type TimeFormatter } from "./incident-sections.ts";
import type { Cause } from "./main-incident.ts";
import type { Postmortem } from "./postmortem.ts";

export const CHANGE_NAMES: Record<Change["kind"], string> = {
  release: "release",
  tools: "tool definitions",
  prompt: "system prompt",
  model: "model",
};

export const changeText = ({ kind, value, agent }: Change): Text =>
  words`${CHANGE_NAMES[kind]} ${stored(value)} of ${stored(agent)}`;

/** With fewer runs than this, only an almost total failure is statistically significant. */
const FEW_RUNS = 30;

export function summary(report: Postmortem, at: TimeFormatter): Block[] {
  const { incident, incidents, impact } = report;
  const [main] = incidents;
  if (!main) return [noIncidentVerdict(report, percent(ratio(impact.affected_runs, impact.runs)))];

  const label = incident?.cause.label ?? "";
  const advice = describeLabel(label)?.advice;
  const others =
    incidents.length > 1 ? `The window has ${plural(incidents.length - 1, "other incident")}, explained below.` : "";
  const cut = report.complete ? "" : "There may be more: narrow the report by time or agent.";
  const verdict = [causeSentence(main), ...(incident ? reasons(incident.cause, at) : [])];
  return [
    { kind: "verdict", tone: "bad", text: joined(verdict, " ") },
    courseOf(main, report.to, at),
    ...(advice ? [paragraph(words`Advice for ${stored(label)}: ${advice}`)] : []),
    ...(others || cut ? [paragraph(`${others} ${cut}`.trim())] : []),
  ];
}

function noIncidentVerdict({ impact, first_causes }: Postmortem, rate: string): Block {
  if (impact.runs === 0) {
    const text = "No run ended in this window. Check its times and filters, and whether telemetry was arriving.";
    return { kind: "verdict", tone: "warn", text };
  }
  const isHigh = impact.affected_runs > impact.runs / 4;
  // Even one successful prompt injection is a security breach, although it is too rare to change a rate.
  const hijacked = first_causes.reduce((sum, { blame, runs }) => sum + (blame === "attacker" ? runs : 0), 0);
  const sentences = [
    hijacked > 0
      ? `An agent appears to have followed a prompt injection in ${plural(hijacked, "run")}. See the first causes below.`
      : "",
    `Nothing ${hijacked > 0 ? "else " : ""}stands out: no part of the window has significantly more failures, findings, slow runs or expensive runs than the rest, and no agent fell silent.`,
    `Of the ${plural(impact.runs, "run")} in the window, ${rate} failed or were suspect.`,
    impact.affected_runs > 0
      ? "A fault that affected only a few runs would not stand out, so check the first causes below."
      : "",
    impact.runs < FEW_RUNS ? "There are too few runs to detect anything but a severe incident." : "",
    isHigh
      ? "That share is high, but the window has no healthier period to compare it with. Start the window earlier."
      : "",
  ];
  const tone = hijacked > 0 || isHigh || impact.runs < FEW_RUNS ? "warn" : "calm";
  return { kind: "verdict", tone, text: sentences.filter(Boolean).join(" ") };
}

function* reasons({ kind, label, step, change }: Cause, at: TimeFormatter): Generator<Text> {
  if (change?.kind === kind)
    yield `It was first seen at ${at(change.first_seen)}. ${ASSESSMENTS[change.bearing ?? "began_with_it"]}.`;
  if (label) yield words`The main finding is ${stored(label)}${step ? words`, at the step ${stored(step)}` : ""}.`;
}

/** The field `impact` includes the failures that an incident has nothing to do with, so its own figures replace those. */
function shownImpact({ incident, incidents: [main], impact }: Postmortem): Impact {
  if (!incident || !main) return impact;
  const { affected_runs, users, runs_without_user, known_cost_usd, calls_without_price } = main.impact;
  const usualPerRun = impact.usual_cost_usd === null ? null : ratio(impact.usual_cost_usd, impact.affected_runs);
  return {
    ...{ ...impact, affected_runs, users: users ?? 0, runs_without_user, known_cost_usd, calls_without_price },
    usual_cost_usd: usualPerRun === null ? null : usualPerRun * affected_runs,
  };
}

export function impactBlock(report: Postmortem): Block {
  const { incident, budget } = report;
  const impact = shownImpact(report);
  const about = impact.sampled ? "about " : "";
  const isProjected = budget.history_days < BUDGET_DAYS - 1;
  const usualCost =
    incident && impact.usual_cost_usd !== null
      ? ` The same number of ordinary runs costs ${dollars(impact.usual_cost_usd)}.`
      : "";
  const unpriced = impact.calls_without_price > 0;
  const hasUsers = impact.users > 0 || impact.runs_without_user === 0;
  const items = [
    {
      name: incident ? "Affected runs" : "Failed or suspect runs",
      value: about + count(impact.affected_runs),
      note: `Of ${plural(impact.runs, "run")}, ${count(impact.failed_runs)} failed and ${count(impact.suspect_runs)} ${Math.round(impact.suspect_runs) === 1 ? "was" : "were"} suspect${incident ? ", for any reason" : ""}.`,
    },
    {
      name: "Users",
      value: hasUsers
        ? (impact.sampled || impact.runs_without_user > 0 ? "at least " : "") + count(impact.users)
        : "unknown",
      note:
        impact.runs_without_user > 0
          ? `The user is unknown for ${count(impact.runs_without_user)} of these runs.`
          : "These users had at least one such run.",
    },
    {
      name: "Cost of these runs",
      value:
        (unpriced && impact.known_cost_usd !== null ? "at least " : "") +
        dollars(impact.affected_runs > 0 ? impact.known_cost_usd : 0),
      note: unpriced
        ? `The price of ${plural(impact.calls_without_price, "model call")} is unknown.`
        : `This counts only model calls.${usualCost}`,
    },
    {
      name: `${BUDGET_DAYS}-day error budget spent`,
      value: percent(budget.share_spent),
      note: [
        budget.burn_rate === null ? "" : `The burn rate was ${budget.burn_rate.toFixed(1)} times the allowed rate.`,
        isProjected
          ? `The budget is projected from ${formatDuration(budget.history_days * 86_400_000)} of traffic.`
          : "",
      ]
        .join(" ")
        .trim(),
    },
  ];
  return { kind: "figures", items };
}
