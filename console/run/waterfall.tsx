import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RunDetail } from "../../collector/api/schemas/runs.ts";
import { Empty } from "../components/status-messages.tsx";
import { duration, plural } from "../format.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { appLocation, replaceQuery } from "../state/location.ts";
import { isPhone } from "../state/screen.ts";
import { seesContent } from "../state/session.ts";
import { areSpansShown, type SpansRequest, SpansStatus, toggleSpans } from "./other-spans.tsx";
import { RequestSummary } from "./request-summary.tsx";
import { ancestorsOf, expandedRows, type StepNode, type StepTree, searchSteps } from "./step-tree.ts";
import { WaterfallRow } from "./waterfall-row.tsx";

const OVERSCAN_ROWS = 10;
const PAGE_ROWS = 20;

interface Props {
  detail: RunDetail;
  tree: StepTree;
  selected: StepNode;
  spans: SpansRequest;
}

/** The list is virtualised: only the rows in view are rendered, so a run of any length scrolls smoothly. */
export function Waterfall({ detail, tree: { nodes, totalMs }, selected, spans }: Props) {
  const find = appLocation.value.query.get("find") ?? "";
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(
    () => (find ? searchSteps(nodes, find) : expandedRows(nodes, collapsed)),
    [nodes, collapsed, find],
  );
  const [scrolled, setScrolled] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const rowHeight = isPhone.use() ? 48 : 28;
  const at = rows.indexOf(selected);

  const select = (node: StepNode | undefined) => node && replaceQuery({ step: node.step.step_id });
  const move = (by: number) => select(rows[Math.max(0, Math.min(rows.length - 1, at < 0 ? 0 : at + by))]);
  const changeCollapsed = (changed: StepNode[], isCollapsed: boolean) => {
    const next = new Set(collapsed);
    for (const { step } of changed) next[isCollapsed ? "add" : "delete"](step.step_id);
    setCollapsed(next);
  };
  const isExpanded = selected.children.length > 0 && !collapsed.has(selected.step.step_id);
  const keys: Record<string, () => void> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    PageDown: () => move(PAGE_ROWS),
    PageUp: () => move(-PAGE_ROWS),
    Home: () => select(rows[0]),
    End: () => select(rows.at(-1)),
    ArrowLeft: () => (isExpanded ? changeCollapsed([selected], true) : select(selected.parent)),
    ArrowRight: () => (isExpanded ? move(1) : changeCollapsed([selected], false)),
  };
  useShortcuts({ j: () => move(1), k: () => move(-1), s: toggleSpans, "/": () => search.current?.select() });

  useLayoutEffect(() => {
    if (at < 0 && !find) changeCollapsed([...ancestorsOf(selected)], false);
  }, [selected.step.step_id]);
  useLayoutEffect(() => {
    if (list.current) setScrolled(scrollToRow(list.current, Math.max(0, at), rowHeight));
  }, [at, find, rowHeight]);
  useLayoutEffect(() => list.current?.focus({ preventScroll: true }), []);

  const first = Math.max(0, Math.min(Math.floor(scrolled / rowHeight), rows.length) - OVERSCAN_ROWS);
  const inView = rows.slice(first, first + Math.ceil(innerHeight / rowHeight) + 2 * OVERSCAN_ROWS);
  return (
    <section class={`card pane waterfall ${detail.run.cost_usd === null ? "" : "with-cost"}`} aria-label="Waterfall">
      <div class="toolbar">
        <input
          ref={search}
          type="search"
          aria-label="Find steps"
          placeholder="Find steps  ( / )"
          value={find}
          onInput={(event) => replaceQuery({ find: event.currentTarget.value || undefined })}
          onKeyDown={({ key }) => {
            if (key !== "Enter") return;
            select(rows[0]);
            list.current?.focus();
          }}
        />
        {seesContent() && (
          <label class="spans-switch" title="Show HTTP, database and queue spans  ( s )">
            <input type="checkbox" checked={areSpansShown()} onChange={toggleSpans} /> Other spans
          </label>
        )}
        <span class="faint">{find && `${plural(rows.length, "step")}`}</span>
        <span class="axis faint">
          <span>0</span>
          <span>{totalMs > 0 ? duration(totalMs) : "no times were reported"}</span>
        </span>
      </div>
      <SpansStatus request={spans} />
      <div
        ref={list}
        class="steps"
        style={{ "--row-height": `${rowHeight}px` }}
        role="tree"
        tabIndex={0}
        aria-label="Steps"
        aria-activedescendant={inView.includes(selected) ? `step-${at}` : undefined}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
        onKeyDown={(event) => {
          if (!Object.hasOwn(keys, event.key) || event.altKey || event.metaKey) return;
          event.preventDefault();
          keys[event.key]?.();
        }}
      >
        <div style={{ height: `${rows.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
          {inView.map((node, index) => (
            <WaterfallRow
              key={node.step.step_id}
              id={`step-${first + index}`}
              node={node}
              totalMs={totalMs}
              isSelected={node === selected}
              isCollapsed={!find && collapsed.has(node.step.step_id)}
              onSelect={() => select(node)}
              onToggle={() => changeCollapsed([node], !collapsed.has(node.step.step_id))}
            />
          ))}
        </div>
        {rows.length === 0 && <Empty>No step matches the search.</Empty>}
      </div>
      <RequestSummary asked={detail.asked} answered={detail.answered} />
    </section>
  );
}

/** Scrolls as little as possible for a nearby row, and centres a distant one. */
function scrollToRow(list: HTMLElement, row: number, rowHeight: number): number {
  const top = row * rowHeight;
  const gap = Math.min(0, top - list.scrollTop) + Math.max(0, top + rowHeight - list.scrollTop - list.clientHeight);
  list.scrollTop = Math.abs(gap) > 2 * rowHeight ? top - list.clientHeight / 2 : list.scrollTop + gap;
  return list.scrollTop;
}
