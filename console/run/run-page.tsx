import { useEffect, useMemo, useState } from "preact/hooks";
import type { RunDetail } from "../../collector/api/schemas/runs.ts";
import { get } from "../api.ts";
import { MarkedWords } from "../components/marked-text.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest, useTick } from "../hooks/use-request.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { appLocation, replaceQuery } from "../state/location.ts";
import { Comments } from "./comments.tsx";
import { Conversation } from "./conversation.tsx";
import { Diagnosis } from "./diagnosis.tsx";
import { SpanView, useOtherSpans } from "./other-spans.tsx";
import { RunAttributes } from "./run-attributes.tsx";
import { RunHeader } from "./run-header.tsx";
import { buildStepTree } from "./step-tree.ts";
import { StepView } from "./step-view.tsx";
import { Waterfall } from "./waterfall.tsx";

const POLL_MS = 4000;
/** Checks and feedback can arrive long after a run has ended. */
const FINISHED_POLL_MS = 15_000;

export function RunPage({ id }: { id: string }) {
  const [isInProgress, setInProgress] = useState(false);
  const tick = useTick(isInProgress ? POLL_MS : FINISHED_POLL_MS);
  // A prefix takes a scan to look up, and may come to match a second run. Refreshes therefore use the whole id.
  const fullId = useMemo<{ value?: string }>(() => ({}), [id]);
  const load = async (signal: AbortSignal) => {
    const detail = await get<RunDetail>(`runs/${encodeURIComponent(fullId.value ?? id)}`, signal);
    fullId.value = uniqueIdOf(detail, id);
    return detail;
  };
  const request = useRequest(load, [id], tick);
  const ending = request.value?.run.ending;
  useEffect(() => ending && setInProgress(ending === "open" || ending === "waiting"), [ending]);

  if (request.value) {
    const { query } = appLocation.value;
    return (
      <MarkedWords.Provider value={query.get("find") || (query.get("mark") ?? "")}>
        <RunView detail={request.value} id={uniqueIdOf(request.value, id)} refresh={request.retry} />
      </MarkedWords.Provider>
    );
  }
  return (
    <div class="page">
      <PageHeader title="Run" />
      {request.error ? <ErrorMessage {...request} /> : <Loading />}
    </div>
  );
}

/** Of several runs with one id, the id finds the newest, so a run that was opened by its trace keeps that address. */
const uniqueIdOf = ({ run, same_id_traces }: RunDetail, openedBy: string): string =>
  same_id_traces.length > 0 && run.trace_id === openedBy ? run.trace_id : run.run_id;

function RunView({ detail, id, refresh }: { detail: RunDetail; id: string; refresh(): void }) {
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
    byId.get(findings[0]?.step_id ?? "") ??
    nodes.find(({ span }) => !span);

  const isConversation = query.get("view") === "conversation";
  const show = (conversation: boolean) => replaceQuery({ view: conversation ? "conversation" : undefined });
  const toFinding = (direction: 1 | -1) => {
    const ordered = direction === 1 ? nodes : nodes.toReversed();
    const from = selected ? ordered.indexOf(selected) + 1 : 0;
    const next = [...ordered.slice(from), ...ordered].find((node) => node.findings.length > 0);
    if (next) replaceQuery({ step: next.step.step_id, find: undefined });
  };
  useShortcuts({ n: () => toFinding(1), p: () => toFinding(-1), c: () => show(!isConversation) });

  return (
    <div class="page run">
      <RunHeader detail={detail} refresh={refresh} />
      <RunAttributes run={run} />
      <Diagnosis detail={detail} tree={tree} />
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
            {selected.span ? (
              <SpanView span={selected.span} run={run} />
            ) : isConversation ? (
              <Conversation detail={detail} tree={tree} selected={selected} />
            ) : (
              <StepView key={selected.step.step_id} node={selected} run={run} tree={tree} />
            )}
          </section>
        </div>
      )}
    </div>
  );
}
