import type { Finding, Run } from "../../collector/api/schemas/runs.ts";

export const SEVERITY_CLASSES: Record<Finding["severity"], string> = {
  error: "critical",
  warning: "warning",
  info: "",
};

/** A finding that was marked wrong is grey and struck through. */
export const toneOf = ({ severity, review }: Finding): string =>
  review?.correct === false ? "dismissed" : SEVERITY_CLASSES[severity];

/** Only a check can show that a run passed. A run that ends normally with no check is shown as unchecked. */
function resultOf({ failed, suspect, ending, verdict }: Run): [text: string, className: string] {
  if (failed) return ["failed", "critical"];
  if (suspect) return ["suspect", "warning"];
  if (ending !== "normal") return [ending, ending === "cancelled" ? "" : "active"];
  return verdict === "pass" ? ["passed", "good"] : ["unchecked", ""];
}

export function ResultBadge({ run }: { run: Run }) {
  const [text, className] = resultOf(run);
  return (
    <span
      class={`result ${className}`}
      title={`How the run ended: ${run.ending}. Verdict of its checks: ${run.verdict}.`}
    >
      {text}
    </span>
  );
}
