/** What the list, a problem's page and the overview all show of a problem. */
import type { ProblemList, ProblemSummary } from "../../collector/api/schemas/problems.ts";
import type { Finding } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { shortText } from "../components/text.tsx";
import { ago, format, plural } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import { problemHrefAt } from "./links.ts";

export function ProblemTags({ status, is_new, is_rising }: Pick<ProblemSummary, "status" | "is_new" | "is_rising">) {
  if (status === "resolved") return <span class="tag good">resolved</span>;
  if (status === "ignored") return <span class="tag">ignored</span>;
  return (
    <>
      {status === "regressed" && (
        <span class="tag solid critical" title="It was resolved, and a later live run has it again">
          regressed
        </span>
      )}
      {status === "open" && is_new && (
        <span class="tag active" title="It was first seen in the 24 hours before the end of the time range">
          new
        </span>
      )}
      {is_rising && (
        <span class="tag warning" title="The share of runs that have it has lately doubled">
          rising
        </span>
      )}
    </>
  );
}

/** A finding that an earlier release stored has no problem. `startedAt` is the start of its run. */
export const ProblemLink = ({ finding, startedAt }: { finding: Finding; startedAt: string }) =>
  finding.problem_id ? (
    <p>
      <span class="faint">Problem:</span>{" "}
      <a href={problemHrefAt(finding.problem_id, startedAt)}>{shortText(finding.problem_title)}</a>
    </p>
  ) : null;

export const TimeAgo = ({ time }: { time: string }) => (
  <time dateTime={time} title={formatTime(time, preferences.value.zone)}>
    {ago(Date.now() - Date.parse(time))}
  </time>
);

export const costOfRuns = ({ cost_usd, unpriced_runs }: Pick<ProblemSummary, "cost_usd" | "unpriced_runs">): string =>
  (cost_usd !== null && unpriced_runs > 0 ? "≥ " : "") + format(cost_usd, "usd");

interface TrendProps extends Pick<ProblemList, "range" | "traffic"> {
  trend: number[];
}

/** One bar for each bucket, scaled to the highest. */
export function Trend({ trend, range, traffic }: TrendProps) {
  const peak = Math.max(...trend);
  const startOf = (bucket: number) =>
    formatTime(Date.parse(range.from) + bucket * range.bucket_ms, preferences.value.zone).slice(0, 16);
  const summary = `At most ${plural(peak, "run")}, from ${startOf(trend.indexOf(peak))}, and ${trend.at(-1)} in the last interval`;
  return (
    <div class="trend" role="img" aria-label={summary}>
      {trend.map((runs, bucket) => (
        <span
          key={bucket}
          class={runs > 0 ? "has-runs" : ""}
          title={`From ${startOf(bucket)}: ${runs} of ${plural(Math.max(runs, traffic[bucket] ?? 0), "run")}`}
          style={{ "--height": `${(100 * runs) / (peak || 1)}%` }}
        />
      ))}
    </div>
  );
}

export const UngroupedRuns = ({ count }: { count: number }) =>
  count > 0 ? (
    <p class="pagination warning">
      <span>
        This list leaves out {plural(count, "run")} that an earlier release of Runlight stored. Run{" "}
        <code>runlight relabel</code> to group their findings.
      </span>
    </p>
  ) : null;
