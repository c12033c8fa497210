import type { Finding, RunDetail } from "../../collector/api/schemas/runs.ts";
import { labelEntry } from "../../src/detectors/catalogue.ts";
import { SEVERITY_CLASSES } from "../components/badges.tsx";
import { TextWithCode } from "../components/text.tsx";
import { ProblemLink } from "../problems/problem-parts.tsx";
import { replaceQuery } from "../state/location.ts";
import { similarRunsHref } from "./run-header.tsx";
import type { StepTree } from "./step-tree.ts";

export const selectStep = (stepId: string): void => replaceQuery({ step: stepId, find: undefined });

/** The banner above a run: its first cause, who is to blame and what to do, followed by its other labels. */
export function Diagnosis({ detail: { run, findings }, tree }: { detail: RunDetail; tree: StepTree }) {
  if (findings.length === 0) return null;
  const cause = findings.find((finding) => finding.is_first_cause);
  const advice = cause && labelEntry(cause.label)?.advice;
  const others = new Map<string, Finding[]>();
  for (const finding of findings.filter((each) => each !== cause)) {
    if (!others.get(finding.label)?.push(finding)) others.set(finding.label, [finding]);
  }

  return (
    <section class={`diagnosis ${cause ? (run.failed ? "critical" : "warning") : ""}`} aria-label="Findings">
      {cause && (
        <>
          <p class="cause">
            <button
              type="button"
              class={`tag solid ${run.failed ? "critical" : "warning"}`}
              title="Show the step where it began"
              disabled={!tree.byId.has(cause.step_id)}
              onClick={() => selectStep(cause.step_id)}
            >
              {cause.label}
            </button>
            <strong>
              <TextWithCode text={cause.message} />
            </strong>
          </p>
          <p>
            <span class="faint">
              This is the run's first cause{cause.basis === "inference" && ", inferred by a rule"}. Blame:
            </span>{" "}
            {cause.blame}. {advice} <a href={similarRunsHref(run, "cause", cause.label)}>Other runs with this cause</a>
          </p>
          <ProblemLink finding={cause} startedAt={run.started_at} />
        </>
      )}
      {others.size > 0 && (
        <p class="others">
          <span class="faint">{cause ? "Other findings" : "Findings"}</span>
          {[...others].map(
            ([label, [first, ...more]]) =>
              first && (
                <button
                  key={label}
                  type="button"
                  class={`tag ${SEVERITY_CLASSES[first.severity]}`}
                  title={labelEntry(label)?.meaning}
                  onClick={() => selectStep(first.step_id)}
                >
                  {label}
                  {more.length > 0 && ` ×${more.length + 1}`}
                </button>
              ),
          )}
        </p>
      )}
    </section>
  );
}
