import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { QueuedFinding } from "../../collector/api/schemas/reviews.ts";
import type { RunDetail } from "../../collector/api/schemas/runs.ts";
import { get } from "../api.ts";
import { MarkedWords } from "../components/marked-text.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest, useTick } from "../hooks/use-request.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { Reviewing } from "../reviews/review-controls.tsx";
import { selectedFinding, useRunReviews } from "../reviews/use-run-reviews.ts";
import { appLocation, replaceQuery } from "../state/location.ts";
import { Comments } from "./comments.tsx";
import { Conversation } from "./conversation.tsx";
import { Diagnosis, selectStep } from "./diagnosis.tsx";
import { SpanView, useOtherSpans } from "./other-spans.tsx";
import { RunAttributes } from "./run-attributes.tsx";
import { RunHeader } from "./run-header.tsx";
import { buildStepTree } from "./step-tree.ts";
import { StepView } from "./step-view.tsx";
import { Waterfall } from "./waterfall.tsx";

const POLL_MS = 4000;
/** Checks and feedback can arrive long after a run has ended. */
const FINISHED_POLL_MS = 15_000;

interface LoadedRun {
  /** It finds this run and no other. */
  id: string;
  detail: RunDetail;
}

/** The review queue shows a finding in its run, below a bar of its own. */
interface Queued {
  finding: QueuedFinding;
  /** It gets the id that finds the run, once the run is loaded. */
  bar(runId: string | undefined): ComponentChildren;
}

export function RunPage({ id, queued }: { id: string; queued?: Queued }) {
  const [isInProgress, setInProgress] = useState(false);
  const tick = useTick(isInProgress ? POLL_MS : FINISHED_POLL_MS);
  // A prefix takes a scan to look up, and may come to match a second run. Refreshes therefore use the whole id.
  const fullId = useMemo<{ value?: string }>(() => ({}), [id]);
  const load = async (signal: AbortSignal) => {
    const open = async (by: string): Promise<LoadedRun> => {
      const detail = await get<RunDetail>(`runs/${encodeURIComponent(by)}`, signal);
      return { id: uniqueIdOf(detail, by), detail };
    };
    const newest = await open(fullId.value ?? id);
    const isOther = queued && newest.detail.same_id_traces.includes(queued.finding.trace_id);
    const loaded = isOther ? await open(queued.finding.trace_id) : newest;
    fullId.value = loaded.id;
    return loaded;
  };
  const request = useRequest(load, [id], tick);
  const ending = request.value?.detail.run.ending;
  useEffect(() => ending && setInProgress(ending === "open" || ending === "waiting"), [ending]);

  if (request.value) {
    const { query } = appLocation.value;
    return (
      <MarkedWords.Provider value={query.get("find") || (query.get("mark") ?? "")}>
        <RunView {...request.value} queued={queued} refresh={request.retry} />
      </MarkedWords.Provider>
    );
  }
  return (
    <div class="page">
      {queued?.bar(undefined)}
      <PageHeader title="Run" />
      {request.error ? <ErrorMessage {...request} /> : <Loading />}
    </div>
  );
}

/** Of several runs with one id, the id finds the newest, so a run that was opened by its trace keeps that address. */
const uniqueIdOf = ({ run, same_id_traces }: RunDetail, openedBy: string): string =>
  same_id_traces.length > 0 && run.trace_id === openedBy ? run.trace_id : run.run_id;

function RunView({ detail, id, queued, refresh }: LoadedRun & { queued?: Queued; refresh(): void }) {
  const { query } = appLocation.value;
  const { run, findings } = detail;
  const wanted = query.get("step") ?? "";
  const otherSpans = useOtherSpans(run, id);
  const spans = otherSpans.value?.spans;
  const plain = useMemo(() => buildStepTree(detail, "", spans), [detail, spans]);
  const hidden = plain.byId.has(wanted) ? "" : wanted;
  const tree = useMemo(() => (hidden ? buildStepTree(detail, hidden, spans) : plain), [plain, hidden]);
  const { byId, nodes } = tree;
  const selected =
    byId.get(wanted) ??
    byId.get(run.first_cause_step_id) ??
    byId.get((findings[0] ?? detail.dismissed_findings[0])?.step_id ?? "") ??
    nodes.find(({ span }) => !span);

  const isConversation = query.get("view") === "conversation";
  const show = (conversation: boolean) => replaceQuery({ view: conversation ? "conversation" : undefined });
  const toFinding = (direction: 1 | -1) => {
    const inOrder = <Item,>(items: Item[]) => (direction === 1 ? items : items.toReversed());
    const ordered = inOrder(nodes);
    const from = selected ? ordered.indexOf(selected) + 1 : 0;
    const here = inOrder(selected?.findings ?? []);
    const current = selected && selectedFinding(selected);
    const later = here.slice(here.findLastIndex(({ label }) => label === current?.label) + 1);
    const [next] = [...later, ...[...ordered.slice(from), ...ordered].flatMap((node) => inOrder(node.findings))];
    if (next) selectStep(next.step_id, next.label);
  };
  useShortcuts({ n: () => toFinding(1), p: () => toFinding(-1), c: () => show(!isConversation) });
  const reviews = useRunReviews({ runId: id, selected, queued: queued?.finding, refresh });

  return (
    <div class="page run">
      {queued?.bar(id)}
      <RunHeader detail={detail} refresh={refresh} />
      <RunAttributes run={run} />
      <Diagnosis detail={detail} tree={tree} />
      {reviews.problem && <ErrorMessage error={reviews.problem} />}
      <Comments comments={detail.comments} />
      {selected && (
        <div class="split">
          <Waterfall detail={detail} tree={tree} selected={selected} spans={otherSpans} />
          <section class="card pane" aria-label="Selected step">
            <div class="toolbar">
              <div class="segments">
                <button type="button" aria-pressed={!isConversation} onClick={() => show(false)}>
                  Step
                </button>
                <button type="button" aria-pressed={isConversation} onClick={() => show(true)}>
                  Conversation
                </button>
              </div>
              <span class="keys faint">
                <kbd>j</kbd> <kbd>k</kbd> steps <kbd>n</kbd> <kbd>p</kbd> findings <kbd>c</kbd> view
              </span>
            </div>
            <Reviewing.Provider value={reviews}>
              {selected.span ? (
                <SpanView span={selected.span} run={run} />
              ) : isConversation ? (
                <Conversation detail={detail} tree={tree} selected={selected} />
              ) : (
                <StepView key={selected.step.step_id} node={selected} run={run} tree={tree} />
              )}
            </Reviewing.Provider>
          </section>
        </div>
      )}
    </div>
  );
}
