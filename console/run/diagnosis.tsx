import type { Finding, RunDetail } from "../../collector/api/schemas/runs.ts";
import { describeLabel } from "../../src/judge/labels.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import { toneOf } from "../components/badges.tsx";
import { FindingMessage } from "../components/finding-message.tsx";
import { ProblemLink } from "../problems/problem-parts.tsx";
import { replaceQuery } from "../state/location.ts";
import { similarRunsHref } from "./run-header.tsx";
import type { StepTree } from "./step-tree.ts";

/** `label` selects one of the step's findings. */
export const selectStep = (stepId: string, label?: string): void =>
  replaceQuery({ step: stepId, finding: label, find: undefined });

/** The banner above a run: its first cause, who is to blame and what to do, followed by its other labels. */
export function Diagnosis({ detail, tree }: { detail: RunDetail; tree: StepTree }) {
  const { run, findings, dismissed_findings: dismissed } = detail;
  if (findings.length + dismissed.length === 0) return null;
  const cause = findings.find((finding) => finding.is_first_cause);
  const advice = cause && describeLabel(cause.label)?.advice;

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
              onClick={() => selectStep(cause.step_id, cause.label)}
            >
              {cause.label}
            </button>
            <strong>
              <FindingMessage {...cause} />
            </strong>
          </p>
          <p>
            <span class="faint">
              This is the run's first cause{cause.basis === "inference" && ", inferred by a rule"}
              {cause.basis === "judge" && ", according to the judge"}. Blame:
            </span>{" "}
            {cause.blame}. {advice} <a href={similarRunsHref(run, "cause", cause.label)}>Other runs with this cause</a>
          </p>
          <ProblemLink finding={cause} startedAt={run.started_at} />
        </>
      )}
      <LabelTags title={cause ? "Other findings" : "Findings"} findings={findings.filter((each) => each !== cause)} />
      <LabelTags title="Marked wrong" findings={dismissed} />
    </section>
  );
}

function LabelTags({ title, findings }: { title: string; findings: Finding[] }) {
  if (findings.length === 0) return null;
  return (
    <p class="others">
      <span class="faint">{title}</span>
      {[...groupBy(findings, ({ label }) => label)].map(
        ([label, [first, ...more]]) =>
          first && (
            <button
              key={label}
              type="button"
              class={`tag ${toneOf(first)}`}
              title={describeLabel(label)?.meaning}
              onClick={() => selectStep(first.step_id, label)}
            >
              {label}
              {more.length > 0 && ` ×${more.length + 1}`}
            </button>
          ),
      )}
    </p>
  );
}
