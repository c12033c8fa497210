import { labelEntry } from "../../src/detectors/catalogue.ts";
import type { FindingDetail, RunDetail } from "../../src/reports/run-detail.ts";
import { TONES } from "../components/badges.tsx";
import { Sentence } from "../components/text.tsx";
import { amend } from "../state/location.ts";
import { alikeHref } from "./run-header.tsx";
import type { Outline } from "./step-tree.ts";

export const openStep = (stepId: string): void => amend({ step: stepId, find: undefined });

/** The run's verdict in a glance: its first cause, who is to blame and what to do, then its other labels. */
export function Diagnosis({ detail: { run, findings }, outline }: { detail: RunDetail; outline: Outline }) {
  if (findings.length === 0) return null;
  const cause = findings.find((finding) => finding.is_first_cause);
  const advice = cause && labelEntry(cause.label)?.advice;
  const others = new Map<string, FindingDetail[]>();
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
              title="Open its step"
              disabled={!outline.byId.has(cause.step_id)}
              onClick={() => openStep(cause.step_id)}
            >
              {cause.label}
            </button>
            <strong>
              <Sentence text={cause.message} />
            </strong>
          </p>
          <p>
            <span class="faint">First cause{cause.basis === "inference" && ", inferred"}. Blame:</span> {cause.blame}.{" "}
            {advice} <a href={alikeHref(run, "cause", cause.label)}>Other runs with this cause</a>
          </p>
        </>
      )}
      {others.size > 0 && (
        <p class="others">
          <span class="faint">{cause ? "Also" : "Found"}</span>
          {[...others].map(
            ([label, [first, ...more]]) =>
              first && (
                <button
                  key={label}
                  type="button"
                  class={`tag ${TONES[first.severity]}`}
                  title={labelEntry(label)?.meaning}
                  onClick={() => openStep(first.step_id)}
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
