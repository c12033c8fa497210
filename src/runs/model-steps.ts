import { classifyError } from "../contract/classify-error.ts";
import { serviceTierOf } from "../contract/service-tiers.ts";
import type { Prices } from "../pricing/prices.ts";
import type { ToolDefinition } from "./message.ts";
import type { CallReport, ModelCall } from "./model-call.ts";
import { finishReasonOf, providerOf } from "./normalize.ts";
import type { TokenCounts } from "./observation.ts";
import type { FinishReason, ModelStep, Usage } from "./step.ts";
import { stepBase } from "./step-base.ts";
import { sinceLastTurn } from "./turns.ts";

export const usageFrom = (counts: TokenCounts = {}): Usage => ({
  input: counts.input ?? null,
  cacheRead: counts.cacheRead ?? null,
  cacheWrite: counts.cacheWrite ?? null,
  cacheWriteHour: counts.cacheWriteHour ?? null,
  output: counts.output ?? null,
  reasoning: counts.reasoning ?? null,
});

function finishOf({ stopped, error, finish = "", output }: CallReport): FinishReason {
  if (stopped === "cancelled") return "cancelled";
  const reason = finishReasonOf(finish);
  if (error) return reason === "content_filter" ? reason : "error";
  if (reason !== "stop" && reason !== "") return reason;
  // Gemini and the Responses API have no finish reason for a tool call or a refusal, so the reply decides.
  return output?.toolCalls.length ? "tool_call" : output?.refusal ? "refusal" : reason;
}

interface ModelStepContext {
  prices: Prices;
  isFirst: boolean;
  tools: ToolDefinition[] | null;
}

export function modelStep({ node, report }: ModelCall, { prices, isFirst, tools }: ModelStepContext): ModelStep {
  const base = stepBase(node, report);
  const requestModel = report.requestModel ?? "";
  const model = report.model ?? requestModel;
  const provider = providerOf(report.provider, model);
  const usage = usageFrom(report.usage);
  const priced = {
    provider,
    host: report.host ?? "",
    model,
    requestModel,
    startedAt: base.startedAt,
    usage: report.embeddings ? { ...report.usage, output: usage.output ?? 0 } : (report.usage ?? usage),
    serviceTier: report.serviceTier ? serviceTierOf(report.serviceTier) : "",
    hostedTools: report.hostedTools,
    billedUsd: report.billedUsd,
    estimatedUsd: report.estimatedUsd,
  };
  // The base fields are copied one by one, because spreading or assigning this many is several times slower.
  return {
    kind: "model",
    id: base.id,
    parentId: base.parentId,
    spanId: base.spanId,
    agent: base.agent,
    startedAt: base.startedAt,
    durationMs: base.durationMs,
    name: model || report.name,
    error: report.error ? { ...report.error, ...classifyError(report.error) } : null,
    operation: report.embeddings ? "embeddings" : "chat",
    provider,
    host: priced.host,
    gateway: report.gateway ?? "",
    failedAtGateway: report.failedAtGateway ?? false,
    requestModel,
    model,
    responseId: report.responseId ?? "",
    serviceTier: priced.serviceTier,
    usage,
    cost: prices.cost(priced),
    timeToFirstTokenMs: report.timeToFirstTokenMs ?? null,
    finishReason: finishOf(report),
    rawFinishReason: report.finish ?? "",
    input: report.input ? (isFirst ? report.input : sinceLastTurn(report.input)) : null,
    inputBytes: report.inputBytes ?? null,
    output: report.output ?? null,
    tools,
    wantsJson: report.wantsJson ?? false,
    contextWindow: prices.contextWindow(priced),
    attempt: report.attempt ?? null,
    requestsHeadroom: report.requestsHeadroom ?? null,
    tokensHeadroom: report.tokensHeadroom ?? null,
  };
}
