import type { Run, RunDetail } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { ResultBadge } from "../components/badges.tsx";
import { CopyButton, CopyLink } from "../components/copy-button.tsx";
import { Icon } from "../components/icon.tsx";
import { useTitle } from "../components/page-header.tsx";
import { shortText } from "../components/text.tsx";
import { duration, format, humanize, nameOrNone } from "../format.ts";
import { absoluteRange } from "../state/filters.ts";
import { conversationHref, hrefOf, type QueryChanges } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { Properties, type Property } from "./properties.tsx";
import { costOf, lossOf, tokensOf } from "./totals.ts";

const DAY_MS = 86_400_000;

/** The default time range or, for an old run, a day on each side of it. */
function rangeAround(run: Run): QueryChanges {
  const time = Date.parse(run.started_at);
  return time > Date.now() - DAY_MS ? {} : absoluteRange({ from: time - DAY_MS, to: time + DAY_MS });
}

/** Links to the runs with the same value of a filter. */
export const similarRunsHref = (run: Run, filter: string, value: string): string =>
  hrefOf("/runs", { ...rangeAround(run), [filter]: value });

export function RunHeader({
  detail: { run, retries, same_id_traces },
  refresh,
}: {
  detail: RunDetail;
  refresh(): void;
}) {
  const agent = shortText(run.agent || "Unnamed agent");
  useTitle(`${agent} ${run.run_id.slice(0, 8)}`);
  const link = (title: string, value: string, href: string): Property => [
    title,
    value && <a href={href}>{shortText(nameOrNone(value))}</a>,
  ];
  const filterLink = (title: string, value: string) =>
    link(title, value, similarRunsHref(run, title.toLowerCase(), value));
  const waited = run.waiting_ms > 0 ? `, ${duration(run.waiting_ms)} waiting for a person` : "";

  return (
    <>
      <header class="page-header">
        <h1 class="clip">{agent}</h1>
        <ResultBadge run={run} />
        <code class="faint clip">{shortText(run.run_id)}</code>
        <div class="controls">
          <button type="button" aria-label="Refresh" title="Refresh" onClick={refresh}>
            <Icon name="refresh" />
          </button>
          <CopyButton label="Copy id" text={() => run.run_id} />
          <CopyLink />
        </div>
      </header>
      <Properties
        items={[
          ["Started", formatTime(run.started_at, preferences.value.zone)],
          ["Duration", format(run.duration_ms, "ms") + waited],
          ["Ending", run.ending],
          ["Verdict", run.verdict],
          ["Calls", `${format(run.model_calls, "count")} model, ${format(run.tool_calls, "count")} tool`],
          ["Tokens", tokensOf(run)],
          ["Cost", costOf(run)],
          ["Lost to retries", lossOf(retries)],
          [run.dialects.includes("transcript") ? "Transcript id" : "External id", run.external_id],
          filterLink("Release", run.release),
          filterLink("Service", run.service),
          filterLink("Environment", run.environment),
          filterLink("Source", run.source === "live" ? "" : run.source),
          filterLink("Task", run.task_id),
          ["Trial", run.trial],
          filterLink("User", run.user_id),
          run.source === "replay"
            ? filterLink("Conversation", run.conversation_id)
            : link("Conversation", run.conversation_id, conversationHref(run.conversation_id, run.run_id)),
          link("Prompt version", run.prompt_hash, hrefOf(`/prompts/${run.prompt_hash}`, rangeAround(run))),
          ["Traces", run.linked_trace_ids.length > 0 && format(new Set(run.linked_trace_ids).size + 1, "count")],
          [
            "Other runs with this id",
            same_id_traces.length > 0 &&
              same_id_traces.map((traceId, index) => [
                index > 0 && ", ",
                <a key={traceId} href={hrefOf(`/runs/${traceId}`)}>
                  {traceId.slice(0, 8)}
                </a>,
              ]),
          ],
          ["Sampled", run.sample_weight > 1 && `1 in ${format(run.sample_weight, "number")}`],
          ["Rating", run.rating !== null && format(run.rating, "ratio")],
          ["Overridden", run.overridden && "by a person"],
          ["Flaws in the telemetry", run.flaws.map(humanize).join(", ")],
        ]}
      />
    </>
  );
}
