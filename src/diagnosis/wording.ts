/** The words for an incident, which the report and the console share. */
import type { Symptom } from "./cause.ts";

export const SYMPTOM_NAMES: Record<Symptom, string> = {
  failures: "Failures",
  silence: "Missing traffic",
  latency: "Slow runs",
  cost: "Higher cost",
  absorbed: "Absorbed errors",
};

interface Figures {
  symptom: Symptom;
  rate: number | null;
  usual_rate: number | null;
  factor: number | null;
}

/** One sentence on how large the change was. */
export function sizeSentence(
  { symptom, rate, usual_rate, factor }: Figures,
  percent: (share: number) => string,
): string {
  const times = `${factor?.toFixed(1)} times`;
  if (symptom === "silence")
    return factor ? `Traffic fell to ${percent(factor)} of its usual level.` : "No run arrived.";
  if (symptom === "latency") return `The exposed runs took ${times} as long as usual.`;
  if (symptom === "cost")
    return rate === null
      ? `The total cost was ${times} the usual.`
      : `The exposed runs cost ${times} as much as usual.`;
  const usual =
    usual_rate === null ? "There is no healthy time to compare with" : `The usual share is ${percent(usual_rate)}`;
  const outcome = symptom === "absorbed" ? ", and nearly all of them still succeeded" : "";
  return `Without retries, ${percent(rate ?? 0)} of the exposed runs were affected${outcome}. ${usual}.`;
}

/** The figures behind a reason for ruling a candidate out. */
export function controlSentence(reason: string, control: { runs: number; affected: number } | null): string {
  if (!control) return "";
  const { runs, affected } = control;
  return reason === "unrelated" ? `${affected} of ${runs} had it.` : `${affected} of ${runs} were affected.`;
}
