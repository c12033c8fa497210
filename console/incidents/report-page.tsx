import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Postmortem } from "../../collector/api/schemas/postmortem.ts";
import { formatTime } from "../../src/input/time.ts";
import { consoleUrl, get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { ScrollBox } from "../components/scroll-box.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText, TextWithCode } from "../components/text.tsx";
import { count, format, UNKNOWN } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation, runHref } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { percent } from "./claims.tsx";
import { IncidentCard } from "./incident-card.tsx";
import { incidentParameters, incidentsHref } from "./use-incidents.ts";

const FILES = [
  { format: "html", title: "Download as a web page", name: "postmortem.html" },
  { format: "markdown", title: "Download as Markdown", name: "postmortem.md" },
];
const MAX_ROWS = 10;

export function ReportPage() {
  const { range, error } = useTimeRange({ autoRefresh: false });
  const onset = appLocation.value.query.get("onset");
  const parameters = range && incidentParameters(range);
  if (onset) parameters?.set("onset", onset);
  const report = useRequest(
    async (signal) => parameters && get<Postmortem>(`postmortem?${parameters}`, signal),
    [String(parameters)],
  );
  const [download, setDownload] = useState<{ isBusy?: true; error?: string }>({});

  async function save({ format, name }: (typeof FILES)[number]) {
    setDownload({ isBusy: true });
    const more = new URLSearchParams({ format, zone: preferences.value.zone, console_url: consoleUrl() });
    const reply = await get<Postmortem>(`postmortem?${parameters}&${more}`, new AbortController().signal);
    const href = URL.createObjectURL(new Blob([reply.document ?? ""]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    setDownload({});
  }

  const { value } = report;
  const [incident] = value?.incidents ?? [];
  return (
    <div class="page">
      <PageHeader title="Incident report" note="The downloads add charts, a timeline and the SQL behind each figure.">
        <a href={incidentsHref({})}>All incidents</a>
        {FILES.map((file) => (
          <button
            key={file.format}
            type="button"
            disabled={!value || download.isBusy}
            onClick={() => save(file).catch(({ message }) => setDownload({ error: message }))}
          >
            {file.title}
          </button>
        ))}
      </PageHeader>
      {(error ?? download.error) && <ErrorMessage error={error ?? download.error} />}
      {report.error ? <ErrorMessage {...report} /> : !value && range && <Loading />}
      {value && !incident && <Empty>No incident was found in this time range.</Empty>}
      {value && incident && <IncidentCard incident={incident} end={value.to} />}
      {value?.incident && <Evidence {...value} />}
    </div>
  );
}

const example = ([run]: string[]) => run && <a href={runHref(run)}>{run.slice(0, 8)}</a>;

function Evidence({ first_causes, changes, dependencies, attributes, writes }: Postmortem) {
  const { zone } = preferences.value;
  return (
    <>
      <Section
        title="First causes"
        columns={["Finding", "Runs", "Usual runs", "Example"]}
        rows={first_causes.map(({ label, message, runs, usual_runs, example_runs }) => [
          <TextWithCode key={label} text={shortText(message || label)} />,
          count(Math.round(runs)),
          usual_runs === null ? UNKNOWN : count(Math.round(usual_runs)),
          example(example_runs),
        ])}
        nothing="No finding explains these runs."
      />
      <Section
        title="What changed"
        columns={["First seen", "Agent", "Change", "Before"]}
        rows={changes
          .toReversed()
          .map(({ first_seen, agent, kind, value, previous }) => [
            formatTime(first_seen, zone),
            ...[agent, `${kind} ${value}`, previous].map(shortText),
          ])}
        nothing="No new release, model, prompt or tool definition appeared."
      />
      <Section
        title="Models and tools that did worse"
        columns={["Model or tool", "Errors", "Usual errors", "Median time", "Usual time"]}
        rows={dependencies.map((each) => [
          shortText(each.name),
          ...[each.error_rate, each.usual_error_rate].map(percent),
          ...[each.median_ms, each.usual_median_ms].map((ms) => format(ms, "ms")),
        ])}
        nothing="No model or tool became slower or failed more often."
      />
      <Section
        title="How these runs differ from healthy runs"
        columns={["Attribute", "Value", "Of these runs", "Of healthy runs"]}
        rows={attributes.map((each) => [
          ...[each.attribute, each.value].map(shortText),
          ...[each.affected_share, each.healthy_share].map(percent),
        ])}
        nothing="No attribute stands out."
      />
      <Section
        title="Calls to tools that change data"
        columns={["Tool", "Agent", "Calls", "Errors", "Example"]}
        rows={writes.map(({ tool, agent, calls, errors, runs }) => [
          ...[tool, agent].map(shortText),
          ...[calls, errors].map(count),
          example(runs),
        ])}
        nothing="None of these runs called a tool that is known to change data."
      />
    </>
  );
}

interface SectionProps {
  title: string;
  columns: string[];
  rows: ComponentChildren[][];
  nothing: string;
}

function Section({ title, columns, rows, nothing }: SectionProps) {
  return (
    <section class="card alert incident" aria-label={title}>
      <h2>{title}</h2>
      {rows.length === 0 ? (
        <p class="faint">{nothing}</p>
      ) : (
        <ScrollBox>
          <table>
            <thead>
              <tr>
                {columns.map((column) => (
                  <th key={column}>{column}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.slice(0, MAX_ROWS).map((cells, row) => (
                <tr key={row}>
                  {cells.map((cell, column) => (
                    <td key={column}>{cell}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </ScrollBox>
      )}
      {rows.length > MAX_ROWS && <p class="faint">And {rows.length - MAX_ROWS} more.</p>}
    </section>
  );
}
