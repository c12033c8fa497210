import { useShortcuts } from "../hooks/use-shortcuts.ts";
import type { StepNode } from "../run/step-tree.ts";
import { appLocation, replaceQuery } from "../state/location.ts";
import { mayWrite } from "../state/session.ts";
import { type RunReviews, VERDICT_KEYS } from "./review-controls.tsx";
import { type FindingId, type Mark, useSaveReview } from "./save-review.ts";

interface Options {
  runId: string;
  selected: StepNode | undefined;
  /** The queue has its own keys, for its own finding. */
  queued: FindingId | undefined;
  refresh(): void;
}

/** Of the step's findings, this is the one that the address names, or else the first cause, or else the first. */
export function selectedFinding({ findings }: StepNode) {
  const label = appLocation.value.query.get("finding");
  return findings.find((each) => each.label === label) ?? findings.find((each) => each.is_first_cause) ?? findings[0];
}

/** Lets the findings of the run on the page be reviewed, and binds the keys to the selected one. */
export function useRunReviews({ runId, selected, queued, refresh }: Options): RunReviews & { problem?: string } {
  const { save, problem, isSaving } = useSaveReview();
  const mark = (finding: FindingId, given: Mark) => {
    // Without this, the page would jump to the new first cause, and the next key would apply there.
    replaceQuery({ step: finding.step_id, finding: finding.label });
    return save(runId, finding, given).finally(refresh);
  };
  const target = selected && selectedFinding(selected);
  const keys = target &&
    mayWrite() &&
    !queued && {
      ...Object.fromEntries(VERDICT_KEYS.map(({ key, correct }) => [key, () => mark(target, { correct })])),
      u: () => mark(target, null),
    };
  useShortcuts(keys || {}, { repeats: false });
  return { target: queued ?? target, mark, problem, isSaving };
}
