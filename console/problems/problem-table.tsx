import { useRef } from "preact/hooks";
import type { ProblemList, ProblemSummary } from "../../collector/api/schemas/problems.ts";
import { describeLabel } from "../../src/judge/labels.ts";
import { rowLink } from "../components/row-link.ts";
import { shortText } from "../components/text.tsx";
import { format } from "../format.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { filterHref } from "../runs/run-filters.tsx";
import { appLocation } from "../state/location.ts";
import { ONLY_FAILED, problemRunsHref } from "./links.ts";
import { costOfRuns, ProblemTags, TimeAgo, Trend } from "./problem-parts.tsx";

/** The problems that are ticked. A table without this has no checkboxes, and cannot be sorted. */
export interface Ticks {
  ids: string[];
  set(ids: string[]): void;
}

interface Props {
  list: ProblemList;
  /** The filters and the time range that the list was loaded with. */
  selection: URLSearchParams;
  hrefFor(id: string): string;
  ticks?: Ticks;
}

const COLUMNS = [
  { title: "Problem", order: "priority" },
  { title: "Trend" },
  { title: "Runs", order: "runs", class: "number" },
  { title: "Failed", class: "number" },
  { title: "Users", order: "users", class: "number" },
  { title: "Cost", order: "cost", class: "number" },
  { title: "Last seen", order: "last_seen" },
  { title: "First seen", order: "first_seen" },
];

const toggled = (ids: string[], id: string): string[] =>
  ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id];

export function ProblemTable(props: Props) {
  const { list, ticks } = props;
  const body = useRef<HTMLTableSectionElement>(null);
  const ids = list.problems.map(({ problem_id }) => problem_id);
  const rows = () => [...(body.current?.rows ?? [])];
  const focused = () => rows().findIndex((row) => row.contains(document.activeElement));
  const move = (by: number) => rows()[Math.max(0, focused() + by)]?.querySelector("a")?.focus();
  const tickFocused = () => {
    const id = ids[focused()];
    if (id) ticks?.set(toggled(ticks.ids, id));
  };
  useShortcuts({ j: () => move(1), k: () => move(-1), x: tickFocused });
  const sort = appLocation.value.query.get("sort") ?? "priority";

  return (
    <div class="scroll">
      <table class="problems">
        <thead>
          <tr>
            {ticks && (
              <th class="tick">
                <input
                  type="checkbox"
                  aria-label="Select all problems on this page"
                  checked={ticks.ids.length === ids.length}
                  indeterminate={ticks.ids.length > 0 && ticks.ids.length < ids.length}
                  onChange={() => ticks.set(ticks.ids.length === ids.length ? [] : ids)}
                />
              </th>
            )}
            {COLUMNS.map(({ title, order, class: alignment }) => (
              <th key={title} class={alignment} aria-sort={ticks && order === sort ? "descending" : undefined}>
                {ticks && order ? <a href={filterHref({ sort: order })}>{title}</a> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body}>
          {list.problems.map((problem) => (
            <ProblemRow key={problem.problem_id} problem={problem} {...props} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function ProblemRow({ problem, list, selection, hrefFor, ticks }: Props & { problem: ProblemSummary }) {
  const { problem_id: id, label, runs, failed_runs, users } = problem;
  const title = shortText(problem.title);
  return (
    <tr {...rowLink(hrefFor(id))}>
      {ticks && (
        <td class="tick">
          <label>
            <input
              type="checkbox"
              aria-label={`Select ${title}`}
              checked={ticks.ids.includes(id)}
              onChange={() => ticks.set(toggled(ticks.ids, id))}
            />
          </label>
        </td>
      )}
      <td class="summary">
        <a href={hrefFor(id)} title={title}>
          {title}
        </a>
        <p class="faint">
          <ProblemTags {...problem} />
          <code title={describeLabel(label)?.meaning}>{label}</code>
          <span class="clip">{shortText(problem.agents.join(", "))}</span>
          <span>blame: {problem.blame}</span>
          {problem.sampled && (
            <span title="Only some of the runs were sent, so the true figures are higher">sampled</span>
          )}
        </p>
      </td>
      <td>
        <Trend trend={problem.trend} range={list.range} traffic={list.traffic} />
      </td>
      <td class="number" data-title="Runs">
        <a href={problemRunsHref(id, selection)}>{format(runs, "count")}</a>
      </td>
      <td class={failed_runs > 0 ? "number" : "number faint"} data-title="Failed">
        {failed_runs > 0 ? <a href={problemRunsHref(id, selection, ONLY_FAILED)}>{format(failed_runs, "count")}</a> : 0}
      </td>
      <td class="number" data-title="Users" title={users === null ? "These runs name no user" : undefined}>
        {format(users, "count")}
      </td>
      <td class="number" data-title="Cost">
        {costOfRuns(problem)}
      </td>
      <td data-title="Last seen">
        <TimeAgo time={problem.last_seen} />
      </td>
      <td class="first-seen" data-title="First seen">
        <TimeAgo time={problem.first_seen} />
        {problem.first_release && <p class="faint clip">in {shortText(problem.first_release)}</p>}
      </td>
    </tr>
  );
}
