/** The ways to send a first span, as the empty console shows them. They repeat README.md and docs/frameworks.md. */
import { BASE_URL } from "../api.ts";

export interface SetupOption {
  title: string;
  /** Text between backticks in `advice` is shown as code. */
  steps: { advice: string; command?: string }[];
}

const ENDPOINT = BASE_URL.slice(0, -1);

const OTLP_VARIABLES = `export OTEL_SERVICE_NAME=my-agent
export OTEL_EXPORTER_OTLP_ENDPOINT=${ENDPOINT}`;

const TRACER_PROVIDER = `from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)`;

const TEST_SPAN = `NOW=$(date +%s)
curl ${ENDPOINT}/v1/traces -H "Authorization: Bearer $RUNLIGHT_API_KEY" -H 'Content-Type: application/json' -d '
{"resourceSpans": [{
  "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "test"}}]},
  "scopeSpans": [{"spans": [{
    "traceId": "'$(printf %032x $NOW)'", "spanId": "0000000000000001", "name": "chat gpt-4o",
    "startTimeUnixNano": "'$((NOW - 1))'000000000", "endTimeUnixNano": "'$NOW'000000000",
    "attributes": [
      {"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}},
      {"key": "gen_ai.provider.name", "value": {"stringValue": "openai"}},
      {"key": "gen_ai.request.model", "value": {"stringValue": "gpt-4o"}},
      {"key": "gen_ai.usage.input_tokens", "value": {"intValue": 1200}},
      {"key": "gen_ai.usage.output_tokens", "value": {"intValue": 300}}]}]}]}]}'`;

export const SETUP_OPTIONS: SetupOption[] = [
  {
    title: "Node.js",
    steps: [
      {
        advice: "The SDK is not on the npm registry, so pack it in your clone of Runlight.",
        command: "npm pack ./sdk",
      },
      {
        advice: "Install the packed file in your application.",
        command: "npm install path/to/runlight-sdk-*.tgz",
      },
      {
        advice: "Load the SDK before your code. Every model call is then traced.",
        command: `OTEL_SERVICE_NAME=my-agent RUNLIGHT_URL=${ENDPOINT} node --import @runlight/sdk/register agent.js`,
      },
    ],
  },
  {
    title: "Python",
    steps: [
      {
        advice: "The SDK is not on PyPI, so install it from your clone of Runlight.",
        command: "pip install path/to/runlight/sdk/python",
      },
      { advice: "Add one import to your code. Every model call is then traced.", command: "import runlight.auto" },
      {
        advice: "Name your application, and point it at this collector.",
        command: `OTEL_SERVICE_NAME=my-agent RUNLIGHT_URL=${ENDPOINT} python agent.py`,
      },
    ],
  },
  {
    title: "Python without the SDK",
    steps: [
      {
        advice: "Install OpenTelemetry's own packages, and point them at this collector.",
        command: `pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http\n${OTLP_VARIABLES}`,
      },
      { advice: "Set up a tracer provider once, before your agent starts.", command: TRACER_PROVIDER },
      {
        advice:
          "Then turn on your framework's instrumentation, such as `Agent.instrument_all()` in Pydantic AI. `docs/frameworks.md` has a recipe for each framework and client.",
      },
    ],
  },
  {
    title: "Any app that already has OpenTelemetry",
    steps: [
      {
        advice:
          "Point its OTLP exporter at this collector. Turn on content capture too, because most labels need the messages.",
        command: `${OTLP_VARIABLES}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf`,
      },
    ],
  },
  {
    title: "A test span",
    steps: [
      {
        advice:
          "Send one made-up model call with curl, to check that the collector can be reached. No model is called.",
        command: TEST_SPAN,
      },
    ],
  },
];
