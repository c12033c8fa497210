import type { RunSummary } from "../../src/reports/run-list.ts";
import type { Severity } from "../../src/runs/finding.ts";

export const TONES: Record<Severity, string> = { error: "critical", warning: "warning", info: "" };

/** A run that nothing checked has ended; only a check can say that it passed. */
function resultOf({ failed, suspect, ending, verdict }: RunSummary): [word: string, tone: string] {
  if (failed) return ["failed", "critical"];
  if (suspect) return ["suspect", "warning"];
  if (ending !== "normal") return [ending, ending === "cancelled" ? "" : "active"];
  return verdict === "pass" ? ["passed", "good"] : ["unchecked", ""];
}

export function Result({ run }: { run: RunSummary }) {
  const [word, tone] = resultOf(run);
  return (
    <span class={`result ${tone}`} title={`Ending: ${run.ending}. Verdict: ${run.verdict}.`}>
      {word}
    </span>
  );
}
