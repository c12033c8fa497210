import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Empty } from "../components/status-messages.tsx";
import { duration, plural } from "../format.ts";
import { useKeys } from "../hooks/use-shortcuts.ts";
import { amend, place } from "../state/location.ts";
import { Exchange } from "./request-summary.tsx";
import { ancestorsOf, matching, type Node, type Outline, unfolded } from "./step-tree.ts";
import { ROW_HEIGHT, WaterfallRow } from "./waterfall-row.tsx";

const SPARE_ROWS = 10;
const PAGE_ROWS = 20;

/** Only the rows in view exist, so a run of any length scrolls alike. */
export function Waterfall({ outline: { nodes, spanMs }, open }: { outline: Outline; open: Node }) {
  const find = place.value.query.get("find") ?? "";
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => (find ? matching(nodes, find) : unfolded(nodes, folded)), [nodes, folded, find]);
  const [scrolled, setScrolled] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const at = rows.indexOf(open);

  const select = (node: Node | undefined) => node && amend({ step: node.step.step_id });
  const move = (by: number) => select(rows[Math.max(0, Math.min(rows.length - 1, at < 0 ? 0 : at + by))]);
  const setFold = (changed: Node[], isFolded: boolean) => {
    const next = new Set(folded);
    for (const { step } of changed) next[isFolded ? "add" : "delete"](step.step_id);
    setFolded(next);
  };
  const isUnfolded = open.children.length > 0 && !folded.has(open.step.step_id);
  const keys: Record<string, () => void> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    PageDown: () => move(PAGE_ROWS),
    PageUp: () => move(-PAGE_ROWS),
    Home: () => select(rows[0]),
    End: () => select(rows.at(-1)),
    ArrowLeft: () => (isUnfolded ? setFold([open], true) : select(open.parent)),
    ArrowRight: () => (isUnfolded ? move(1) : setFold([open], false)),
  };
  useKeys({ j: () => move(1), k: () => move(-1), "/": () => search.current?.select() });

  useLayoutEffect(() => {
    if (at < 0 && !find) setFold([...ancestorsOf(open)], false);
  }, [open.step.step_id]);
  useLayoutEffect(() => {
    if (list.current) setScrolled(reveal(list.current, Math.max(0, at)));
  }, [at, find]);
  useLayoutEffect(() => list.current?.focus({ preventScroll: true }), []);

  const first = Math.max(0, Math.min(Math.floor(scrolled / ROW_HEIGHT), rows.length) - SPARE_ROWS);
  const inView = rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  return (
    <section class="card pane waterfall" aria-label="Waterfall">
      <div class="toolbar">
        <input
          ref={search}
          type="search"
          aria-label="Find steps"
          placeholder="Find steps  ( / )"
          value={find}
          onInput={(event) => amend({ find: event.currentTarget.value || undefined })}
          onKeyDown={({ key }) => {
            if (key !== "Enter") return;
            select(rows[0]);
            list.current?.focus();
          }}
        />
        <span class="faint">{find && `${plural(rows.length, "step")}`}</span>
        <span class="axis faint">
          <span>0</span>
          <span>{spanMs > 0 ? duration(spanMs) : "no times were reported"}</span>
        </span>
      </div>
      <div
        ref={list}
        class="steps"
        role="tree"
        tabIndex={0}
        aria-label="Steps"
        aria-activedescendant={inView.includes(open) ? `step-${at}` : undefined}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
        onKeyDown={(event) => {
          if (!Object.hasOwn(keys, event.key) || event.altKey || event.metaKey) return;
          event.preventDefault();
          keys[event.key]?.();
        }}
      >
        <div style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
          {inView.map((node, index) => (
            <WaterfallRow
              key={node.step.step_id}
              id={`step-${first + index}`}
              node={node}
              spanMs={spanMs}
              isOpen={node === open}
              isFolded={folded.has(node.step.step_id)}
              onSelect={() => select(node)}
              onFold={() => setFold([node], !folded.has(node.step.step_id))}
            />
          ))}
        </div>
        {rows.length === 0 && <Empty>No step matches.</Empty>}
      </div>
      <Exchange nodes={nodes} />
    </section>
  );
}

/** Scrolls a row into view: just enough for a neighbour, and to the middle for one that is far off. */
function reveal(list: HTMLElement, row: number): number {
  const top = row * ROW_HEIGHT;
  const gap = Math.min(0, top - list.scrollTop) + Math.max(0, top + ROW_HEIGHT - list.scrollTop - list.clientHeight);
  list.scrollTop = Math.abs(gap) > 2 * ROW_HEIGHT ? top - list.clientHeight / 2 : list.scrollTop + gap;
  return list.scrollTop;
}
