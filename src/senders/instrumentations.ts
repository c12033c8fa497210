/**
 * What is known about each instrumentation, by the name of its scope. An entry states only what a recording or the
 * sender's source or documentation has shown. `test/recipes/` checks those with a recipe against the newest packages.
 */
import { SDK_SCOPE } from "../contract/attributes.ts";
import type { Gap } from "./gap.ts";

export interface Instrumentation {
  name: string;
  scope: RegExp;
  /** Tells apart packages that share a scope. */
  version?: RegExp;
  /** `sent` means whenever there are some. A later version than `notSentUpTo` is treated as unknown. */
  cachedTokens?: "sent" | { notSentUpTo: string; fix: string };
  /** These replace the general advice. That for `price` is for calls that name no model. */
  fixes: Partial<Record<Gap["kind"], string>>;
}

const CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const LATEST_CONVENTIONS = `Set \`OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental\` and \`${CAPTURE}=span_only\`.`;
const SHOW_CONTENT = "Unset `OPENINFERENCE_HIDE_INPUTS` and `OPENINFERENCE_HIDE_OUTPUTS`.";
const TRACELOOP_CONTENT = "Set `TRACELOOP_TRACE_CONTENT=true`.";
const USE_SDK = "Use Runlight's SDK for the model calls instead. It reads the count from the provider's reply.";
const TRACE_CALLER = "Trace the application that calls it too, and send its `traceparent` header with each request.";

/** The first entry that matches is used. */
const INSTRUMENTATIONS: Instrumentation[] = [
  {
    name: "Runlight SDK",
    scope: new RegExp(`^${SDK_SCOPE}$`),
    cachedTokens: "sent",
    fixes: { content: "Set `RUNLIGHT_CONTENT=on`.", root: "Wrap the agent's loop in the SDK's `run`." },
  },
  {
    // With the latest conventions, its spans have the scope and the version of `opentelemetry-util-genai`.
    name: "openai-v2",
    scope: /^opentelemetry\.(?:instrumentation\.openai_v2|util\.genai\.handler)$/,
    version: /^(?:0\.|2\.|$)/,
    cachedTokens: {
      notSentUpTo: "2.4b0",
      fix: "Replace `opentelemetry-instrumentation-openai-v2` with `opentelemetry-instrumentation-genai-openai`, which also traces the Responses API.",
    },
    fixes: {
      content: LATEST_CONVENTIONS,
    },
  },
  {
    name: "OpenTelemetry GenAI for Python",
    scope: /^opentelemetry\.(?:instrumentation|util)\.genai\./,
    fixes: { content: `Set \`${CAPTURE}=span_only\`.` },
  },
  {
    name: "@opentelemetry/instrumentation-openai",
    scope: /^@opentelemetry\/instrumentation-openai$/,
    cachedTokens: { notSentUpTo: "0.22.0", fix: USE_SDK },
    fixes: { content: `Set \`${CAPTURE}=true\` and \`OTEL_LOGS_EXPORTER=otlp\`, because it sends messages as logs.` },
  },
  {
    name: "Anthropic SDK",
    scope: /^com\.anthropic\.sdk\./,
    cachedTokens: "sent",
    fixes: { content: "Set `ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content`." },
  },
  {
    name: "Google ADK",
    scope: /^gcp\.vertex\.agent$/,
    cachedTokens: "sent",
    fixes: { content: LATEST_CONVENTIONS },
  },
  {
    name: "openinference-instrumentation-smolagents",
    scope: /^openinference\.instrumentation\.smolagents$/,
    cachedTokens: {
      notSentUpTo: "0.1.43",
      fix: "Add the instrumentor of your model's client, such as `openinference-instrumentation-openai`. Each call still counts once.",
    },
    fixes: { content: SHOW_CONTENT },
  },
  {
    name: "OpenInference",
    scope: /^(?:@arizeai\/)?openinference[.-]instrumentation[.-](?:openai|openai_agents|langchain|llama_index)$/,
    cachedTokens: "sent",
    fixes: { content: SHOW_CONTENT },
  },
  {
    name: "OpenInference",
    scope: /^(?:@arizeai\/)?openinference[.-]/,
    fixes: {
      content: SHOW_CONTENT,
      model_calls: "Add the instrumentor of your model's client, such as `openinference-instrumentation-openai`.",
    },
  },
  {
    name: "@traceloop/instrumentation-openai",
    scope: /^@traceloop\/instrumentation-openai$/,
    cachedTokens: { notSentUpTo: "0.27.0", fix: USE_SDK },
    fixes: { content: TRACELOOP_CONTENT },
  },
  {
    name: "OpenLLMetry",
    scope:
      /^(?:@traceloop\/|traceloop\.|opentelemetry\.instrumentation\.(?:openai\.v1|anthropic|bedrock|google_generativeai|langchain)$)/,
    fixes: { content: TRACELOOP_CONTENT },
  },
  {
    name: "Pydantic AI",
    scope: /^pydantic-ai$/,
    cachedTokens: "sent",
    fixes: { content: "Remove `include_content=False` from `InstrumentationSettings`." },
  },
  { name: "Strands Agents", scope: /^strands\./, cachedTokens: "sent", fixes: {} },
  {
    name: "Vercel AI SDK",
    scope: /^(?:ai|gen_ai)$/,
    fixes: { content: "Remove `recordInputs: false` and `recordOutputs: false` from the call's telemetry settings." },
  },
  {
    name: "Mastra",
    scope: /^@mastra\//,
    cachedTokens: "sent",
    fixes: { content: "Remove `hideInput` and `hideOutput` from `tracingOptions`." },
  },
  {
    name: "OpenLIT",
    scope: /^@?openlit\b/,
    fixes: { content: "Remove `capture_message_content=False` from `openlit.init`." },
  },
  { name: "Logfire", scope: /^logfire\b/, fixes: {} },
  { name: "Langfuse", scope: /^langfuse-sdk$/, fixes: { root: "Wrap the agent's loop in Langfuse's `observe`." } },
  {
    name: "LiteLLM",
    scope: /^litellm$/,
    cachedTokens: "sent",
    fixes: {
      content: `Remove \`turn_off_message_logging\` from the proxy's config. With \`LITELLM_OTEL_V2\`, set \`${CAPTURE}=span_only\`.`,
      root: "Open a span around the agent's loop in the application, and send its `traceparent` header to the proxy.",
    },
  },
  {
    name: "OpenRouter",
    scope: /^openrouter$/,
    fixes: {
      content: "Turn off Privacy Mode for this destination in OpenRouter's settings.",
      root: "Give all requests of a run the same `trace.trace_id` in their body.",
    },
  },
  {
    name: "vLLM",
    scope: /^vllm\b/,
    fixes: {
      content: `vLLM has no setting that sends messages. ${TRACE_CALLER}`,
      price: `vLLM does not send the model's name. ${TRACE_CALLER} Then add the model under \`prices\` in the collector's config file.`,
    },
  },
  {
    name: "Spring Boot",
    scope: /^org\.springframework\.boot$/,
    fixes: {
      content:
        "Set `spring.ai.tools.observations.include-content=true` for tools' arguments and results. Spring AI has no setting that puts messages on spans, so add an `ObservationFilter` that sets `gen_ai.input.messages` and `gen_ai.output.messages`.",
    },
  },
  {
    name: "Sentry",
    scope: /^@sentry\//,
    fixes: { content: "Pass `recordInputs: true` and `recordOutputs: true` to Sentry's AI integration." },
  },
  {
    name: "LangSmith",
    scope: /^langsmith$/,
    fixes: {
      content: "Unset `LANGSMITH_HIDE_INPUTS` and `LANGSMITH_HIDE_OUTPUTS`.",
      root: "Wrap the agent's loop in LangSmith's `traceable`.",
    },
  },
  {
    name: "MLflow Tracing",
    scope: /^mlflow\./,
    fixes: { root: "Wrap the agent's loop in `mlflow.trace`." },
  },
  {
    name: "LiveKit Agents",
    scope: /^livekit-agents$/,
    fixes: {
      content: `Unset \`LIVEKIT_TELEMETRY_ALLOW_PII\` and \`${CAPTURE}\`, and remove \`allow_pii=False\` from \`set_tracer_provider\`. Redaction in the LiveKit project also removes content.`,
    },
  },
  { name: "Pipecat", scope: /^pipecat(?:\.turn)?$/, fixes: {} },
  {
    name: "Claude Code",
    scope: /^com\.anthropic\.claude_code\b/,
    cachedTokens: "sent",
    fixes: { content: "Set `OTEL_LOG_USER_PROMPTS=1` and `OTEL_LOG_TOOL_DETAILS=1`." },
  },
  {
    name: "Codex CLI",
    scope: /^codex[_-]/,
    cachedTokens: "sent",
    fixes: { content: "Set `log_user_prompt = true` under `[otel]` in `~/.codex/config.toml`." },
  },
  {
    name: "Gemini CLI",
    scope: /^gemini-cli$/,
    cachedTokens: "sent",
    fixes: { content: "Set `telemetry.logPrompts` to `true` in `.gemini/settings.json`." },
  },
];

export const instrumentationOf = (scope: string, version: string): Instrumentation | undefined =>
  INSTRUMENTATIONS.find((known) => known.scope.test(scope) && (known.version?.test(version) ?? true));
