import type { ComponentChildren } from "preact";
import type { Arrivals } from "../../collector/api/schemas/arrivals.ts";
import { get } from "../api.ts";
import { CopyButton } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { TextWithCode } from "../components/text.tsx";
import { useRequest, useTick } from "../hooks/use-request.ts";
import { SETUP_OPTIONS, type SetupOption } from "./setup-options.ts";

function statusText(isBlocked: boolean, hasRecords: boolean): string {
  if (isBlocked) return "No run can appear until the collector stores spans. The message above says what stops it.";
  return hasRecords
    ? "Telemetry has arrived, but it has made no run yet."
    : "No runs have arrived yet. This page updates as soon as one does.";
}

const Setup = ({ title, steps }: SetupOption) => (
  <section class="card" aria-label={title}>
    <h2>{title}</h2>
    {steps.map(({ advice, command }) => (
      <div key={advice} class="setup-step">
        <p class="faint">
          <TextWithCode text={advice} />
        </p>
        {command && (
          <>
            <CopyButton label="Copy" text={() => command} />
            <pre class="text-block code">{command}</pre>
          </>
        )}
      </div>
    ))}
  </section>
);

let hasRuns = false;

/** Shows setup instructions until the first run arrives, and its children from then on. */
export function UntilFirstRun({ isBlocked, children }: { isBlocked: boolean; children: ComponentChildren }) {
  const tick = useTick(hasRuns ? null : 2000);
  const request = useRequest(async (signal) => (hasRuns ? undefined : get<Arrivals>("arrivals", signal)), [], tick);
  hasRuns ||= Boolean(request.value?.has_runs);
  if (hasRuns) return <>{children}</>;
  if (!request.value) return <div class="page">{request.error ? <ErrorMessage {...request} /> : <Loading />}</div>;

  const hasRecords = request.value.has_records;
  return (
    <div class="page welcome">
      <PageHeader title="Send your first span" />
      <p class="result active" role="status">
        {statusText(isBlocked, hasRecords)}
      </p>
      <p>
        <a href="#/senders">
          {hasRecords ? "See what arrived, and what is missing from it" : "Already sending? Check for refused requests"}
        </a>
      </p>
      {SETUP_OPTIONS.map((option) => (
        <Setup key={option.title} {...option} />
      ))}
      <p class="faint">
        If the collector requires keys, send an ingest key too. Put it in <code>RUNLIGHT_API_KEY</code> for the SDK and
        the test span. For OpenTelemetry, set <code>OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20KEY"</code>. To
        try the console with simulated data, run <code>runlight demo</code>.
      </p>
    </div>
  );
}
