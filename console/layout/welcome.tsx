import type { ComponentChildren } from "preact";
import { BASE_URL, select } from "../api.ts";
import { CopyButton } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest, useTick } from "../hooks/use-request.ts";

const HAS_DATA = `SELECT
  (SELECT count() FROM (SELECT run_id FROM runs LIMIT 1)) AS runs,
  (SELECT count() FROM (SELECT span_id FROM spans LIMIT 1)) AS spans`;
const ENDPOINT = BASE_URL.slice(0, -1);

const TEST_SPAN = `NOW=$(date +%s)
curl ${ENDPOINT}/v1/traces -H "Authorization: Bearer $RUNLIGHT_API_KEY" -H 'Content-Type: application/json' -d '
{"resourceSpans": [{"scopeSpans": [{"spans": [{
  "traceId": "'$(printf %032x $NOW)'", "spanId": "0000000000000001", "name": "chat gpt-4o",
  "startTimeUnixNano": "'$((NOW - 1))'000000000", "endTimeUnixNano": "'$NOW'000000000",
  "attributes": [
    {"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}},
    {"key": "gen_ai.request.model", "value": {"stringValue": "gpt-4o"}}]}]}]}]}'`;

const SETUP_OPTIONS = [
  {
    title: "A Node.js agent",
    advice: "Install the SDK and load it before your code. Every model call is then traced.",
    command: `RUNLIGHT_URL=${ENDPOINT} node --import @runlight/sdk/register agent.js`,
  },
  {
    title: "An app that already has OpenTelemetry",
    advice: "Point its OTLP exporter at this collector. This works in any language.",
    command: `export OTEL_EXPORTER_OTLP_ENDPOINT=${ENDPOINT}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf`,
  },
  {
    title: "A test span",
    advice: "Send one span with curl, to check that the collector can be reached.",
    command: TEST_SPAN,
  },
];

function statusText(isBlocked: boolean, hasSpans: boolean): string {
  if (isBlocked) return "No run can appear until the collector stores spans. The message above says what stops it.";
  return hasSpans
    ? "Spans have arrived, but none of them describes an agent, a model call or a tool call, so there is no run yet."
    : "No runs have arrived yet. This page updates as soon as one does.";
}

let hasRuns = false;

/** Shows setup instructions until the first run arrives, and its children from then on. */
export function UntilFirstRun({ isBlocked, children }: { isBlocked: boolean; children: ComponentChildren }) {
  const tick = useTick(hasRuns ? null : 2000);
  const request = useRequest(
    async (signal) =>
      hasRuns ? undefined : (await select<{ runs: number; spans: number }>(HAS_DATA, {}, signal)).rows[0],
    [],
    tick,
  );
  hasRuns ||= Boolean(request.value?.runs);
  if (hasRuns) return <>{children}</>;
  if (!request.value) return <div class="page">{request.error ? <ErrorMessage {...request} /> : <Loading />}</div>;

  return (
    <div class="page welcome">
      <PageHeader title="Send your first span" />
      <p class="result active" role="status">
        {statusText(isBlocked, request.value.spans > 0)}
      </p>
      {SETUP_OPTIONS.map(({ title, advice, command }) => (
        <section key={title} class="card">
          <header>
            <h2>{title}</h2>
            <CopyButton label="Copy" text={() => command} />
          </header>
          <p class="faint">{advice}</p>
          <pre class="text-block code">{command}</pre>
        </section>
      ))}
      <p class="faint">
        If the collector requires keys, send an ingest key too. Put it in <code>RUNLIGHT_API_KEY</code> for the SDK, or
        send the header <code>Authorization: Bearer KEY</code>. To try the console with simulated data, run{" "}
        <code>runlight demo</code>.
      </p>
    </div>
  );
}
