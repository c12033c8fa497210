import { useRef } from "preact/hooks";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { describeLabel } from "../../src/judge/labels.ts";
import { ResultBadge } from "../components/badges.tsx";
import { rowLink } from "../components/row-link.ts";
import { shortText, TextWithCode } from "../components/text.tsx";
import { format, nameOrNone } from "../format.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { problemHrefAt } from "../problems/links.ts";
import { costOf, tokensOf } from "../run/totals.ts";
import { appLocation, runHref } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { filterHref } from "./run-filters.tsx";
import { Excerpt, matchHref } from "./text-search.tsx";

type Run = RunList["runs"][number];

function SortableHeader({ order, title }: { order: string; title: string }) {
  const current = appLocation.value.query.get("sort") ?? "newest";
  const isReversed = order === "newest" && current === "oldest";
  const next = order === "newest" && current === "newest" ? "oldest" : order;
  return (
    <th
      class={order === "newest" ? "" : "number"}
      aria-sort={current === order ? "descending" : isReversed ? "ascending" : undefined}
    >
      <a href={filterHref({ sort: next === "newest" ? undefined : next })}>{title}</a>
    </th>
  );
}

/** `causes` holds the message of each run's first cause. */
export function RunTable({ runs, causes }: { runs: Run[]; causes?: Map<string, string> }) {
  const hasUsers = runs.some((run) => run.user_id !== "");
  const body = useRef<HTMLTableSectionElement>(null);
  const move = (by: number) => {
    const links = [...(body.current?.querySelectorAll<HTMLAnchorElement>("td:not(.user, .findings) > a") ?? [])];
    links[Math.max(0, links.indexOf(document.activeElement as HTMLAnchorElement) + by)]?.focus();
  };
  useShortcuts({ j: () => move(1), k: () => move(-1) });

  return (
    <div class="scroll">
      <table class="runs">
        <thead>
          <tr>
            <th>Result</th>
            <SortableHeader order="newest" title="Started" />
            <th>Agent</th>
            {hasUsers && <th>User</th>}
            <th>Findings</th>
            <th>Blame</th>
            <SortableHeader order="steps" title="Steps" />
            <SortableHeader order="duration" title="Duration" />
            <th class="number">Tokens</th>
            <SortableHeader order="cost" title="Cost" />
          </tr>
        </thead>
        <tbody ref={body}>
          {runs.map((run) => (
            <RunRow key={run.run_id} run={run} cause={causes?.get(run.run_id)} withUser={hasUsers} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function RunRow({ run, cause, withUser }: { run: Run; cause: string | undefined; withUser: boolean }) {
  const href = run.match ? matchHref(run.run_id, run.match) : runHref(run.run_id, run.first_cause_step_id);
  const labels = [...new Set([run.first_cause, ...run.labels])].filter(Boolean);
  const tone = run.failed ? "critical" : "warning";
  const row = (
    <tr {...rowLink(href)}>
      <td>
        <ResultBadge run={run} />
      </td>
      <td>
        <a href={href}>{formatTime(run.started_at, preferences.value.zone)}</a>
      </td>
      <td class="agent">
        {shortText(nameOrNone(run.agent))} <span class="faint">{shortText(run.release)}</span>{" "}
        {run.source !== "live" && <span class="tag">{run.source}</span>}
      </td>
      {withUser && (
        <td class="user" title={shortText(run.user_id)}>
          {run.user_id && <a href={filterHref({ user: run.user_id })}>{shortText(run.user_id)}</a>}
        </td>
      )}
      <td class="findings" title={cause && shortText(cause)}>
        {labels.map((label) => {
          const problem = run.problems.find((each) => each.label === label);
          return (
            <a
              key={label}
              class={`tag ${label === run.first_cause ? tone : ""}`}
              href={problem && problemHrefAt(problem.problem_id, run.started_at)}
              title={problem ? `Open the problem "${shortText(problem.title)}"` : describeLabel(label)?.meaning}
            >
              {label}
            </a>
          );
        })}
        {cause && <TextWithCode text={cause} />}
      </td>
      <td>{run.blame}</td>
      <td class="number">{format(run.step_count, "count")}</td>
      <td class="number">{format(run.duration_ms, "ms")}</td>
      <td class="number">{tokensOf(run)}</td>
      <td class="number">{costOf(run)}</td>
    </tr>
  );
  if (!run.match) return row;
  return (
    <>
      {row}
      <tr {...rowLink(href)} class="linked match">
        <td colSpan={withUser ? 10 : 9}>
          <Excerpt match={run.match} />
        </td>
      </tr>
    </>
  );
}
