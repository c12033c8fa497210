import { useLayoutEffect, useState } from "preact/hooks";
import type { QueuedFinding, ReviewQueue } from "../../collector/api/schemas/reviews.ts";
import { describeLabel } from "../../src/judge/labels.ts";
import { get } from "../api.ts";
import { SEVERITY_CLASSES } from "../components/badges.tsx";
import { FindingMessage } from "../components/finding-message.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { RunPage } from "../run/run-page.tsx";
import { replaceQuery } from "../state/location.ts";
import { VERDICT_KEYS } from "./review-controls.tsx";
import { useSaveReview } from "./save-review.ts";
import { selectionHref, useFindingSelection } from "./selection.ts";

/** Shows a sample of findings one after the other, each in its run. */
export function QueuePage() {
  const { timeRange, query, inputs } = useFindingSelection();
  const request = useRequest(async (signal) => query && get<ReviewQueue>(`reviews/queue?${query}`, signal), inputs);
  const findings = request.loading ? undefined : request.value?.findings;
  if (findings?.length) return <Queue findings={findings} drawAgain={timeRange.refresh} />;
  const error = timeRange.error ?? request.error;
  return (
    <div class="page">
      <PageHeader title="Review findings" />
      {error && <ErrorMessage error={error} retry={request.error ? request.retry : undefined} />}
      {request.loading && <Loading />}
      {findings && (
        <Empty>
          No finding in this time range is left to review. <a href={selectionHref("/labels")}>Back to the labels</a>
        </Empty>
      )}
    </div>
  );
}

/** A review that was made in this queue, and can be undone. */
interface Done {
  index: number;
  runId: string;
}

function Queue({ findings, drawAgain }: { findings: QueuedFinding[]; drawAgain(): void }) {
  const [index, setIndex] = useState(0);
  const [done, setDone] = useState<Done[]>([]);
  const { save, problem, isSaving } = useSaveReview();
  const finding = findings[index];
  useLayoutEffect(() => replaceQuery({ step: finding?.step_id, finding: finding?.label, find: undefined }), [finding]);

  const mark = async (id: string, correct: boolean) => {
    if (!finding || isSaving) return;
    if (!(await save(id, finding, { correct }))) return;
    setDone([...done.filter((each) => each.index !== index), { index, runId: id }]);
    setIndex(index + 1);
  };
  const last = done.at(-1);
  const undo = async () => {
    const undone = last && findings[last.index];
    if (!undone || isSaving || !(await save(last.runId, undone, null))) return;
    setDone(done.slice(0, -1));
    setIndex(last.index);
  };
  const move = (to: number) => () => isSaving || setIndex(to);
  const history: Action[] = [
    { key: "b", title: "Back", run: index > 0 ? move(index - 1) : undefined },
    { key: "u", title: "Undo", run: last && undo },
  ];

  if (!finding) {
    return (
      <div class="page">
        <PageHeader title="Review findings" />
        <section class="card queue">
          <p role="status">
            You have reviewed {done.length} of {plural(findings.length, "finding")}.{" "}
            <a href={selectionHref("/labels")}>See the precision of the labels</a>
          </p>
          <Actions actions={[{ key: "m", title: "Review more", run: drawAgain }, ...history]} />
          {problem && <ErrorMessage error={problem} />}
        </section>
      </div>
    );
  }

  // A finding can be marked only once its run is on the screen.
  const bar = (runId: string | undefined) => (
    <section class="card queue" aria-label="Review queue">
      <div>
        <p>
          <span class={`tag ${SEVERITY_CLASSES[finding.severity]}`}>{finding.label}</span>{" "}
          <strong>
            <FindingMessage {...finding} />
          </strong>
        </p>
        <p class="faint">
          <span role="status">
            Finding {index + 1} of {findings.length}.{isSaving && " Saving…"}
          </span>{" "}
          Is it right? {describeLabel(finding.label)?.meaning} <a href={selectionHref("/labels")}>Back to the labels</a>
        </p>
      </div>
      <Actions
        actions={[
          ...VERDICT_KEYS.map(({ key, title, correct }) => ({
            key,
            title,
            run: runId ? () => mark(runId, correct) : undefined,
          })),
          { key: "x", title: "Skip", run: move(index + 1) },
          ...history,
        ]}
      />
      {problem && <ErrorMessage error={problem} />}
    </section>
  );
  // An undo can return to the finding that is shown, whose run must then be loaded again.
  return <RunPage key={`${index} ${done.length}`} id={finding.run_id} queued={{ finding, bar }} />;
}

interface Action {
  key: string;
  title: string;
  /** Without it, the action is disabled. */
  run: (() => unknown) | undefined;
}

function Actions({ actions }: { actions: Action[] }) {
  useShortcuts(Object.fromEntries(actions.flatMap(({ key, run }) => (run ? [[key, run]] : []))), { repeats: false });
  return (
    <div class="review">
      {actions.map(({ key, title, run }) => (
        <button key={key} type="button" disabled={!run} onClick={run}>
          {title} <kbd>{key}</kbd>
        </button>
      ))}
    </div>
  );
}
