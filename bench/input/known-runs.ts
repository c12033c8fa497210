/** Runs that come with the values that the database must show for them. */
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import type { Span } from "./protobuf.ts";
import type { Random } from "./random.ts";
import type { SpanTemplate } from "./spans.ts";

/** What is compared between a run as it was sent and as it is stored. */
export interface RunFacts {
  runId: string;
  traceId: string;
  ending: string;
  /** The span ids of its model calls and tool calls, sorted and joined by spaces. */
  calls: string;
  inputTokens: number;
  outputTokens: number;
  checks: number;
  verdict: string;
  rating: number | null;
  /** This is a sum, so feedback that counts twice shows in it. */
  reviewMs: number | null;
}

export interface KnownRun {
  facts: RunFacts;
  steps: Span[];
  root: Span;
}

export interface Placement {
  startMs: number;
  /** Makes it a declared run within a trace that it shares with others. */
  within?: { traceId: string; parentId: string; runId: string };
}

const CALLS: unknown[] = ["chat", "execute_tool"];

export function knownRun(templates: SpanTemplate[], { startMs, within }: Placement, random: Random): KnownRun {
  const [traceId, rootId] = [within?.traceId ?? random.hex(16), random.hex(8)];
  let now = startMs;
  const steps = templates.map((template): Span => {
    const span = { ...template, traceId, spanId: random.hex(8), parentId: rootId, startMs: now + 1 };
    now += template.ms + 2;
    return span;
  });
  const root: Span = {
    name: "invoke_agent support",
    attributes: { [GEN_AI.operation]: "invoke_agent", [GEN_AI.agentName]: "support", [RUNLIGHT.runId]: within?.runId },
    traceId,
    spanId: rootId,
    parentId: within?.parentId ?? "",
    startMs,
    ms: now - startMs,
  };
  const calls = steps.filter(({ attributes }) => CALLS.includes(attributes[GEN_AI.operation]));
  const sum = (key: string) => calls.reduce((total, { attributes }) => total + Number(attributes[key] ?? 0), 0);
  const facts: RunFacts = {
    runId: within?.runId ?? traceId,
    traceId,
    ending: "normal",
    calls: calls
      .map(({ spanId }) => spanId)
      .sort()
      .join(" "),
    inputTokens: sum(GEN_AI.inputTokens),
    outputTokens: sum(GEN_AI.outputTokens),
    checks: 0,
    verdict: "unchecked",
    rating: null,
    reviewMs: null,
  };
  return { facts, steps, root };
}

/** Model calls and tool calls in turn, without content. */
export const bareSteps = (count: number, random: Random): SpanTemplate[] =>
  Array.from({ length: count }, (_, i) => (i % 2 === 0 ? modelCall(random) : toolCall(random)));

const modelCall = (random: Random): SpanTemplate => ({
  name: "chat gpt-4o",
  ms: random.around(1500),
  attributes: {
    [GEN_AI.operation]: "chat",
    [GEN_AI.provider]: "openai",
    [GEN_AI.requestModel]: "gpt-4o",
    [GEN_AI.responseId]: `chatcmpl-${random.hex(12)}`,
    [GEN_AI.inputTokens]: random.around(2000),
    [GEN_AI.outputTokens]: random.around(200),
  },
});

const toolCall = (random: Random): SpanTemplate => ({
  name: "execute_tool get_order",
  ms: random.around(150),
  attributes: {
    [GEN_AI.operation]: "execute_tool",
    [GEN_AI.toolName]: "get_order",
    [GEN_AI.toolCallId]: `call_${random.hex(12)}`,
  },
});
