/** Which questions the judge asks about a run. */
import { LABELS } from "../detectors/catalogue.ts";
import { isListed } from "../detectors/policy.ts";
import type { Judgement } from "../runs/run.ts";
import { FIRST_MISTAKE, JUDGE_LABELS, judgeLabel } from "./labels.ts";
import type { JudgeSettings } from "./settings.ts";

export interface Question {
  label: string;
  ask: string;
  severity: Judgement["severity"];
  /** The user worded it. */
  isOwn: boolean;
  /** Patterns for the agents that it is asked about. Without them, it is asked about all. */
  agents?: string[];
}

/** A failed run has no cause if its first cause is one of these. Exhausted capacity is a symptom, but no agent's mistake. */
export const UNEXPLAINED_CAUSES = [
  "",
  ...Object.entries(LABELS).flatMap(([label, { symptom, cluster }]) =>
    symptom && cluster !== "capacity" ? label : [],
  ),
];

/** The built-in questions and the user's, without those that are turned off. */
export function allQuestions({ questions }: Pick<JudgeSettings, "questions">): Question[] {
  const configured = new Map(Object.entries(questions));
  return [...new Set([...Object.keys(JUDGE_LABELS), ...configured.keys()])].flatMap((label) => {
    const { ask, severity = "error", agents, enabled = true } = configured.get(label) ?? {};
    return enabled ? { label, ask: ask ?? judgeLabel(label)?.ask ?? "", severity, agents, isOwn: Boolean(ask) } : [];
  });
}

export function questionsFor(
  settings: Pick<JudgeSettings, "questions">,
  { agent, isUnexplained, disabled = [] }: { agent: string; isUnexplained: boolean; disabled?: string[] },
): Question[] {
  return allQuestions(settings).filter(
    ({ label, agents }) =>
      !disabled.includes(label) && (!agents || isListed(agent, agents)) && (label !== FIRST_MISTAKE || isUnexplained),
  );
}
