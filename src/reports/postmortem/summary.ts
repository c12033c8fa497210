/** The top of a postmortem: what happened, why, and what it cost. */
import { labelEntry } from "../../detectors/catalogue.ts";
import { type Block, joined, paragraph, stored, type Text, words } from "../document/document.ts";
import { count, dollars, formatDuration, percent, plural } from "../document/numbers.ts";
import { ratio } from "../statistics/sums.ts";
import { ASSESSMENTS, type Change } from "./changes.ts";
import { BUDGET_DAYS } from "./impact.ts";
import type { Cause } from "./likely-cause.ts";
import type { Postmortem } from "./postmortem.ts";
import { FAILED_OR_SUSPECT, runsWith } from "./signals.ts";

export type TimeFormatter = (time: string) => string;

export const CHANGE_NAMES: Record<Change["kind"], string> = {
  release: "release",
  tools: "tool definitions",
  prompt: "system prompt",
  model: "model",
};

export const changeText = ({ kind, value, agent }: Change): Text =>
  words`${CHANGE_NAMES[kind]} ${stored(value)} of ${stored(agent)}`;

export function causeText({ kind, name, change }: Cause): Text {
  if (change?.kind === kind) return changeText(change);
  if (kind === "provider" || kind === "tool") return name ? words`the ${kind} ${stored(name)}` : `a ${kind}`;
  if (kind === "gateway") return "the gateway";
  return kind === "attacker" ? "injected instructions" : "no cause found";
}

/** Below this, only a near-total failure could stand out. */
const FEW_RUNS = 30;

export function summary(report: Postmortem, at: TimeFormatter): Block[] {
  const { incident, impact } = report;
  const rate = percent(ratio(impact.affected_runs, impact.runs));
  if (!incident) return [noIncidentVerdict(report, rate)];

  const { signal, agents, onset, recovery, cause } = incident;
  const length = formatDuration(Date.parse(recovery ?? report.to) - Date.parse(onset));
  const when = recovery
    ? `From ${at(onset)} to ${at(recovery)} (${length})`
    : `From ${at(onset)}, with no recovery seen by ${at(report.to)} (${length})`;
  const whose = agents.length > 5 ? plural(agents.length, "agent") : joined(agents.map(stored));
  const which =
    signal === FAILED_OR_SUSPECT
      ? "failed or were suspect"
      : words`were affected: ${runsWith(signal)}, and any that failed or were suspect`;
  const advice = labelEntry(cause.label)?.advice;
  return [
    { kind: "verdict", tone: "bad", text: joined([...reasons(cause, at)], " ") },
    paragraph(
      words`${when}, ${rate} of the runs of ${whose} ${which}. At other times it was ${percent(impact.usual_rate)}.`,
    ),
    ...(advice ? [paragraph(words`Advice for ${stored(cause.label)}: ${advice}`)] : []),
  ];
}

function noIncidentVerdict({ impact, first_causes }: Postmortem, rate: string): Block {
  if (impact.runs === 0) {
    const text = "No run ended in this window. Check its times and filters, and whether telemetry was arriving.";
    return { kind: "verdict", tone: "warn", text };
  }
  const isHigh = impact.affected_runs > impact.runs / 4;
  // One such run is a breach, though no rate can show it.
  const hijacked = first_causes.reduce((sum, { blame, runs }) => sum + (blame === "attacker" ? runs : 0), 0);
  const sentences = [
    hijacked > 0
      ? `Injected instructions seem to have been followed in ${plural(hijacked, "run")}: see the first causes.`
      : "",
    `Nothing ${hijacked > 0 ? "else " : ""}stands out: no stretch of the window has more failures, labels, slow runs or costly runs than luck explains.`,
    `Of its ${plural(impact.runs, "run")}, ${rate} failed or were suspect.`,
    impact.affected_runs > 0 ? "A fault that struck only a few runs can hide among those: see their first causes." : "",
    impact.runs < FEW_RUNS ? "There are too few runs to show any but the gravest incident." : "",
    isHigh ? "The share is high, with no healthier time to compare it with: start the window earlier." : "",
  ];
  const tone = hijacked > 0 || isHigh || impact.runs < FEW_RUNS ? "warn" : "calm";
  return { kind: "verdict", tone, text: sentences.filter(Boolean).join(" ") };
}

function* reasons(cause: Cause, at: TimeFormatter): Generator<Text> {
  const { kind, label, step, change } = cause;
  if (kind === "agent" || kind === "unknown") {
    yield "No cause found: no change of release, model, prompt or tool definitions fits, and no provider or tool is blamed.";
  } else if (change?.kind === kind) {
    yield words`Likely cause: ${causeText(cause)}, first seen at ${at(change.first_seen)}.`;
    yield `${ASSESSMENTS[change.bearing ?? "began_with_it"]}.`;
  } else yield words`Likely cause: ${causeText(cause)}.`;
  if (label) yield words`The leading finding is ${stored(label)}${step ? words`, at ${stored(step)}` : ""}.`;
  if (change && change.kind !== kind) yield words`It began with ${changeText(change)}, which is not ruled out.`;
}

export function impactBlock({ incident, impact, budget }: Postmortem): Block {
  const about = impact.sampled ? "about " : "";
  const isProjected = budget.history_days < BUDGET_DAYS - 1;
  const usualCost =
    incident && impact.usual_cost_usd !== null ? ` As many ordinary runs cost ${dollars(impact.usual_cost_usd)}.` : "";
  const unpriced = impact.calls_without_price > 0;
  const hasUsers = impact.users > 0 || impact.runs_without_user === 0;
  const items = [
    {
      name: incident ? "Affected runs" : "Failed or suspect runs",
      value: about + count(impact.affected_runs),
      note: `Of ${count(impact.runs)}: ${count(impact.failed_runs)} failed and ${count(impact.suspect_runs)} suspect.`,
    },
    {
      name: "Users",
      value: hasUsers
        ? (impact.sampled || impact.runs_without_user > 0 ? "at least " : "") + count(impact.users)
        : "unknown",
      note:
        impact.runs_without_user > 0
          ? `${count(impact.runs_without_user)} of these runs name no user.`
          : "With at least one such run.",
    },
    {
      name: "Spent on these runs",
      value:
        (unpriced && impact.known_cost_usd !== null ? "at least " : "") +
        dollars(impact.affected_runs > 0 ? impact.known_cost_usd : 0),
      note: unpriced ? `No price for ${plural(impact.calls_without_price, "call")}.` : `Model calls only.${usualCost}`,
    },
    {
      name: `Error budget of ${BUDGET_DAYS} days`,
      value: percent(budget.share_spent),
      note: [
        budget.burn_rate === null ? "" : `Burnt at ${budget.burn_rate.toFixed(1)} times the allowed rate.`,
        isProjected ? `Projected from ${formatDuration(budget.history_days * 86_400_000)} of traffic.` : "",
      ]
        .join(" ")
        .trim(),
    },
  ];
  return { kind: "figures", items };
}
