import { useEffect, useMemo, useState } from "preact/hooks";
import type { RunDetail } from "../../src/reports/run-detail.ts";
import { get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { Failure, Loading } from "../components/status-messages.tsx";
import { useRequest, useTick } from "../hooks/use-request.ts";
import { useKeys } from "../hooks/use-shortcuts.ts";
import { amend, place } from "../state/location.ts";
import { Conversation } from "./conversation.tsx";
import { Diagnosis } from "./diagnosis.tsx";
import { RunHeader } from "./run-header.tsx";
import { outlineOf } from "./step-tree.ts";
import { StepView } from "./step-view.tsx";
import { Waterfall } from "./waterfall.tsx";

const FOLLOW_MS = 4000;

export function RunPage({ id }: { id: string }) {
  const [isUnderWay, setUnderWay] = useState(false);
  const tick = useTick(isUnderWay ? FOLLOW_MS : null);
  const request = useRequest((signal) => get<RunDetail>(`runs/${encodeURIComponent(id)}`, signal), [id], tick);
  const ending = request.value?.run.ending;
  useEffect(() => ending && setUnderWay(ending === "open" || ending === "waiting"), [ending]);

  if (request.value) return <Run detail={request.value} />;
  return (
    <div class="page">
      <PageHeader title="Run" />
      {request.error ? <Failure of={request} /> : <Loading />}
    </div>
  );
}

function Run({ detail }: { detail: RunDetail }) {
  const { query } = place.value;
  const { run, findings } = detail;
  const wanted = query.get("step") ?? "";
  const plain = useMemo(() => outlineOf(detail), [detail]);
  const hidden = plain.byId.has(wanted) ? "" : wanted;
  const outline = useMemo(() => (hidden ? outlineOf(detail, hidden) : plain), [plain, hidden]);
  const { byId, nodes } = outline;
  const open =
    byId.get(wanted) ?? byId.get(run.first_cause_step_id) ?? byId.get(findings[0]?.step_id ?? "") ?? nodes[0];

  const isConversation = query.get("view") === "conversation";
  const show = (conversation: boolean) => amend({ view: conversation ? "conversation" : undefined });
  const toFinding = (direction: 1 | -1) => {
    const ordered = direction === 1 ? nodes : nodes.toReversed();
    const from = open ? ordered.indexOf(open) + 1 : 0;
    const next = [...ordered.slice(from), ...ordered].find((node) => node.findings.length > 0);
    if (next) amend({ step: next.step.step_id, find: undefined });
  };
  useKeys({ n: () => toFinding(1), p: () => toFinding(-1), c: () => show(!isConversation) });

  return (
    <div class="page run">
      <RunHeader run={run} />
      <Diagnosis detail={detail} outline={outline} />
      {open && (
        <div class="split">
          <Waterfall outline={outline} open={open} />
          <section class="card pane" aria-label="The open step">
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
            {isConversation ? (
              <Conversation outline={outline} open={open} />
            ) : (
              <StepView key={open.step.step_id} node={open} run={run} outline={outline} />
            )}
          </section>
        </div>
      )}
    </div>
  );
}
