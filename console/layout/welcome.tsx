import type { ComponentChildren } from "preact";
import { BASE_URL, select } from "../api.ts";
import { CopyButton } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Failure, Loading } from "../components/status-messages.tsx";
import { useRequest, useTick } from "../hooks/use-request.ts";

const ARRIVED = `SELECT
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

const WAYS = [
  {
    title: "A Node.js agent",
    advice: "Install the SDK and load it before your code. Every model call is then traced.",
    command: `RUNLIGHT_URL=${ENDPOINT} node --import @runlight/sdk/register agent.js`,
  },
  {
    title: "An app that already has OpenTelemetry",
    advice: "Point its exporter here, in any language.",
    command: `export OTEL_EXPORTER_OTLP_ENDPOINT=${ENDPOINT}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf`,
  },
  { title: "One span by hand", advice: "To see that the way here is open.", command: TEST_SPAN },
];

let hasRuns = false;

/** Shows how to send the first span, and gives way to the page by itself once there is a run. */
export function UntilFirstRun({ children }: { children: ComponentChildren }) {
  const tick = useTick(hasRuns ? null : 2000);
  const request = useRequest(
    async (signal) =>
      hasRuns ? undefined : (await select<{ runs: number; spans: number }>(ARRIVED, {}, signal)).rows[0],
    [],
    tick,
  );
  hasRuns ||= Boolean(request.value?.runs);
  if (hasRuns) return <>{children}</>;
  if (!request.value) return <div class="page">{request.error ? <Failure of={request} /> : <Loading />}</div>;

  return (
    <div class="page welcome">
      <PageHeader title="Send your first span" />
      <p class="result active" role="status">
        {request.value.spans
          ? "Spans have arrived, but no run yet: a run needs an agent, model or tool span."
          : "No runs yet. This page changes as soon as one arrives."}
      </p>
      {WAYS.map(({ title, advice, command }) => (
        <section key={title} class="card">
          <header>
            <h2>{title}</h2>
            <CopyButton label="Copy" text={() => command} />
          </header>
          <p class="faint">{advice}</p>
          <pre class="passage code">{command}</pre>
        </section>
      ))}
      <p class="faint">
        If the collector has keys, send an ingest key too: in <code>RUNLIGHT_API_KEY</code> for the SDK, or as{" "}
        <code>Authorization: Bearer KEY</code>. To look around first, <code>runlight demo</code> serves a simulated day.
      </p>
    </div>
  );
}
