import { formatTime } from "../../src/input/time.ts";
import type { RunSummary } from "../../src/reports/run-list.ts";
import { Result } from "../components/badges.tsx";
import { CopyButton, CopyLink } from "../components/copy-button.tsx";
import { useTitle } from "../components/page-header.tsx";
import { line } from "../components/text.tsx";
import { duration, format, named, words } from "../format.ts";
import { pinned } from "../hooks/use-time-range.ts";
import { hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { type Fact, Facts } from "./properties.tsx";
import { costOf, tokensOf } from "./totals.ts";

const DAY_MS = 86_400_000;

/** To the runs that share something with this one, from a day before it to a day after. */
export function alikeHref(run: RunSummary, filter: string, value: string): string {
  const time = Date.parse(run.started_at);
  const range = time > Date.now() - DAY_MS ? {} : pinned({ from: time - DAY_MS, to: time + DAY_MS });
  return hrefOf("/runs", { ...range, [filter]: value });
}

export function RunHeader({ run }: { run: RunSummary }) {
  const agent = line(run.agent || "Unnamed agent");
  useTitle(`${agent} ${run.run_id.slice(0, 8)}`);
  const alike = (title: string, value: string): Fact => [
    title,
    value && <a href={alikeHref(run, title.toLowerCase(), value)}>{line(named(value))}</a>,
  ];
  const waited = run.waiting_ms > 0 ? `, ${duration(run.waiting_ms)} waiting` : "";

  return (
    <>
      <header class="page-header">
        <h1 class="clip">{agent}</h1>
        <Result run={run} />
        <code class="faint clip">{line(run.run_id)}</code>
        <div class="controls">
          <CopyButton label="Copy id" text={() => run.run_id} />
          <CopyLink />
        </div>
      </header>
      <Facts
        facts={[
          ["Started", formatTime(run.started_at, preferences.value.zone)],
          ["Duration", format(run.duration_ms, "ms") + waited],
          ["Ending", run.ending],
          ["Verdict", run.verdict],
          ["Calls", `${format(run.model_calls, "count")} model, ${format(run.tool_calls, "count")} tool`],
          ["Tokens", tokensOf(run)],
          ["Cost", costOf(run)],
          alike("Release", run.release),
          alike("Service", run.service),
          alike("Environment", run.environment),
          alike("Source", run.source === "live" ? "" : run.source),
          alike("Task", run.task_id),
          ["Trial", run.trial],
          alike("User", run.user_id),
          alike("Conversation", run.conversation_id),
          ["Sampled", run.sample_weight > 1 && `1 in ${format(run.sample_weight, "number")}`],
          ["Rating", run.rating !== null && format(run.rating, "ratio")],
          ["Overridden", run.overridden && "by a person"],
          ["Flaws in the telemetry", run.flaws.map(words).join(", ")],
        ]}
      />
    </>
  );
}
