import type { ComponentChildren } from "preact";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { Problem, ProblemDetail } from "../../collector/api/schemas/problems.ts";
import { formatTime } from "../../src/input/time.ts";
import { consoleUrl, get } from "../api.ts";
import { Notes } from "../breakdown/figures.tsx";
import { CopyButton } from "../components/copy-button.tsx";
import { PageHeader, useTitle } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { StackTraceView } from "../components/stack-trace.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText, TextBlock, TextWithCode } from "../components/text.tsx";
import { duration, format, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { ProblemCause } from "../incidents/problem-cause.tsx";
import { Properties } from "../run/properties.tsx";
import { SelectionFilters, useRunSelection } from "../runs/use-run-selection.tsx";
import { sharedQuery } from "../state/filters.ts";
import { hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { Contrasts, Distributions } from "./affected-runs.tsx";
import { Examples } from "./examples.tsx";
import { History, StatusButtons } from "./history.tsx";
import { ONLY_FAILED, problemHrefAt, problemRunsHref } from "./links.ts";
import { costOfRuns, ProblemTags, TimeAgo, Trend } from "./problem-parts.tsx";

interface Loaded {
  detail: ProblemDetail;
  /** The filters and the time range that the detail was loaded with. */
  selection: URLSearchParams;
}

export function ProblemPage({ id, overview }: { id: string; overview: Dashboard }) {
  const { timeRange, query: selection, inputs } = useRunSelection();
  selection?.delete("problem");
  const own = new URLSearchParams({ zone: preferences.value.zone, console_url: consoleUrl() });
  const path = `problems/${encodeURIComponent(id)}?${selection}&${own}`;
  const request = useRequest(
    async (signal) => selection && { selection, detail: await get<ProblemDetail>(path, signal) },
    [...inputs, String(own)],
  );
  const loaded = request.value;
  return (
    <div class="page">
      {loaded ? <Heading detail={loaded.detail} onChanged={request.retry} /> : <PageHeader title="Problem" />}
      <div class="page-header">
        {loaded && <Facts problem={loaded.detail.problem} />}
        <div class="controls">
          <RangePicker timeRange={timeRange} />
        </div>
      </div>
      <SelectionFilters overview={overview} timeRange={timeRange} />
      {request.error && <ErrorMessage {...request} />}
      <Notes warnings={loaded?.detail.warnings} />
      {!loaded && request.loading && <Loading />}
      {loaded && (
        <div class="problem" aria-busy={request.loading}>
          <div>
            <Impact {...loaded} />
            <WhatHappened detail={loaded.detail} />
            {loaded.detail.in_range.runs > 0 && (
              <>
                <Card title="Cause">
                  <ProblemCause {...loaded} />
                </Card>
                <Card title="What sets these runs apart">
                  <Contrasts {...loaded} />
                </Card>
                <Card title="Example runs">
                  <Examples detail={loaded.detail} />
                </Card>
              </>
            )}
          </div>
          <div>
            {loaded.detail.in_range.runs > 0 && (
              <Card title="Who is affected">
                <Distributions {...loaded} />
              </Card>
            )}
            <Card title="History">
              <History detail={loaded.detail} onChanged={request.retry} />
            </Card>
          </div>
        </div>
      )}
    </div>
  );
}

const Card = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section class="card" aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
);

function Heading({ detail, onChanged }: { detail: ProblemDetail; onChanged(): void }) {
  const { problem } = detail;
  useTitle(shortText(problem.title));
  return (
    <header class="page-header problem-header">
      <div>
        <p class="faint">
          <a href={hrefOf("/problems", sharedQuery())}>Problems</a> / <code>{problem.problem_id}</code>
          <ProblemTags {...detail} status={problem.status} />
        </p>
        <h1>{shortText(problem.title)}</h1>
      </div>
      <div class="controls">
        <StatusButtons problem={problem} onChanged={onChanged} />
        <CopyButton label="Copy as Markdown" text={() => detail.markdown} />
      </div>
    </header>
  );
}

function Facts({ problem }: { problem: Problem }) {
  return (
    <Properties
      items={[
        ["Status", problem.status],
        ["Label", <code key="label">{problem.label}</code>],
        ["Blame", problem.blame],
        ["Agents", problem.agents.join(", ")],
        ["First seen", <TimeAgo key="first" time={problem.first_seen} />],
        ["First release", problem.first_release],
        ["Last seen", <TimeAgo key="last" time={problem.last_seen} />],
        ["All stored runs", format(problem.runs, "count")],
      ]}
    />
  );
}

function Impact({ detail: { problem, in_range: figures, range, traffic }, selection }: Loaded) {
  const { problem_id: id, last_seen } = problem;
  const timeOf = (time: string) => formatTime(time, preferences.value.zone).slice(0, 16);
  if (figures.runs === 0) {
    return (
      <Card title="In this time range">
        <Empty>
          No run in this time range and with these filters has the problem.{" "}
          <a href={problemHrefAt(id, last_seen, selection)}>Show the time of its last run</a>
        </Empty>
      </Card>
    );
  }
  const failed = format(figures.failed_runs, "count");
  return (
    <Card title="In this time range">
      <div class="impact">
        <Properties
          items={[
            [
              "Runs",
              <a key="runs" href={problemRunsHref(id, selection)}>
                {format(figures.runs, "count")}
              </a>,
            ],
            [
              "Failed",
              figures.failed_runs > 0 ? <a href={problemRunsHref(id, selection, ONLY_FAILED)}>{failed}</a> : 0,
            ],
            ["Users", format(figures.users, "count")],
            ["Cost of these runs", costOfRuns(figures)],
          ]}
        />
        <Trend trend={figures.trend} range={range} traffic={traffic} />
        <p class="faint">
          <span>{timeOf(range.from)}</span>
          <span>
            A bar is {duration(range.bucket_ms)}, and the highest has {plural(Math.max(...figures.trend), "run")}.
          </span>
          <span>{timeOf(range.to)}</span>
        </p>
      </div>
      {figures.sampled && <p class="faint">Some of these runs were sampled, so the true figures are higher.</p>}
    </Card>
  );
}

function WhatHappened({ detail: { meaning, advice, template, components, exception } }: { detail: ProblemDetail }) {
  return (
    <Card title="What happened">
      <p>
        <TextWithCode text={meaning} />
      </p>
      {advice && (
        <p>
          <strong>What to do.</strong> <TextWithCode text={advice} />
        </p>
      )}
      {template && (
        <div>
          <h3 class="faint">The error's template</h3>
          <TextBlock code text={template} />
        </div>
      )}
      {exception && <StackTraceView exception={exception} />}
      {components.length > 0 && (
        <details>
          <summary>Why these runs are grouped</summary>
          <dl class="pairs">
            {components.flatMap(({ name, value }, index) => [
              <dt key={`name-${index}`}>{shortText(name)}</dt>,
              <dd key={`value-${index}`}>{shortText(value)}</dd>,
            ])}
          </dl>
        </details>
      )}
    </Card>
  );
}
