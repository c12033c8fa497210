import { memoizeByLayout } from "../otlp/layout.ts";
import type { LogRecord, SpanRecord, TelemetryRecord } from "../otlp/record.ts";
import { adk } from "./adk.ts";
import { anyAgent } from "./any-agent.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import type { Dialect } from "./dialect.ts";
import { evaluation } from "./evaluation.ts";
import { geminiCli } from "./gemini-cli.ts";
import { genai } from "./genai.ts";
import { genaiEvents } from "./genai-events.ts";
import { langfuse } from "./langfuse.ts";
import { langsmith } from "./langsmith.ts";
import { litellm } from "./litellm.ts";
import { livekit } from "./livekit.ts";
import { logfire } from "./logfire.ts";
import { mastra } from "./mastra.ts";
import { mcp } from "./mcp.ts";
import { mlflow } from "./mlflow.ts";
import { openinference } from "./openinference.ts";
import { openlit } from "./openlit.ts";
import { openllmetry } from "./openllmetry.ts";
import { openrouter } from "./openrouter.ts";
import { pipecat } from "./pipecat.ts";
import { pydanticAi } from "./pydantic-ai.ts";
import { runlight } from "./runlight.ts";
import { sentry } from "./sentry.ts";
import { springAi } from "./spring-ai.ts";
import { strands } from "./strands.ts";
import { transcript } from "./transcript.ts";
import { vercel } from "./vercel.ts";
import { vllm } from "./vllm.ts";

/**
 * The first dialect that matches a record reads it. A record that matches none is read by the GenAI conventions. A
 * tracing vendor's processor adds its attributes to other libraries' spans, so those libraries come before the vendors.
 */
export const SPAN_DIALECTS: Dialect<SpanRecord>[] = [
  runlight,
  evaluation,
  transcript,
  vercel,
  mastra,
  pydanticAi,
  strands,
  litellm,
  claudeCode,
  geminiCli,
  mcp,
  openinference,
  adk,
  livekit,
  pipecat,
  langfuse,
  openlit,
  openllmetry,
  logfire,
  anyAgent,
  springAi,
  vllm,
  openrouter,
  mlflow,
  langsmith,
  sentry,
];

export const LOG_DIALECTS: Dialect<LogRecord>[] = [runlight, evaluation, claudeCode, codex, geminiCli, openlit];

/** For each layout, the dialect that its keys choose in the scope that it was last seen in, and those that can overrule it. */
const choiceOf = memoizeByLayout<{ scope?: string; byKeys: Dialect<SpanRecord>; earlier: Dialect<SpanRecord>[] }>(
  () => ({ scope: undefined, byKeys: genai, earlier: [] }),
);

function spanDialectOf(span: SpanRecord): Dialect<SpanRecord> {
  const choice = choiceOf(span.attributes.layout);
  if (choice.scope !== span.scope.name) {
    const index = SPAN_DIALECTS.findIndex((dialect) => !dialect.matchesByValue && dialect.matches(span));
    choice.scope = span.scope.name;
    choice.byKeys = SPAN_DIALECTS[index] ?? genai;
    choice.earlier = SPAN_DIALECTS.filter((dialect, at) => dialect.matchesByValue && (index < 0 || at < index));
  }
  return choice.earlier.find((dialect) => dialect.matches(span)) ?? choice.byKeys;
}

export function dialectOf(record: TelemetryRecord): Dialect {
  return record.signal === "span"
    ? spanDialectOf(record)
    : (LOG_DIALECTS.find((dialect) => dialect.matches(record)) ?? genaiEvents);
}
