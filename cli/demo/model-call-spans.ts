/** Records the model calls of one turn as spans, including the retries and fallbacks that provider errors cause. */
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import {
  cachedTokens,
  headroomOf,
  MODELS,
  type ModelName,
  type ProviderError,
  providerErrorOf,
  TOKENS_PER_MINUTE,
  tokensIn,
} from "./providers.ts";
import { type Agent, definitionsOf } from "./script.ts";
import type { SpanRecorder } from "./span-recorder.ts";
import type { IsActive } from "./timeline.ts";

/** The messages follow OpenTelemetry's GenAI semantic conventions. */
export interface ModelCall {
  agent: Agent;
  history: object[];
  reply: { role: "assistant"; parts: object[]; finish_reason: string };
  isActive: IsActive;
}

const ATTEMPTS = 2;

/** Returns the last provider error if no model answered. */
export function recordCalls(recorder: SpanRecorder, parent: string, modelCall: ModelCall): ProviderError | undefined {
  const { models } = modelCall.agent;
  const route = models.length > 1 ? recorder.startSpan("route", parent) : undefined;
  const failed: string[] = [];
  let providerError: ProviderError | undefined;
  for (const model of models) {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      providerError = recordAttempt(recorder, route?.id ?? parent, modelCall, model, attempt);
      if (!providerError || providerError.type === "insufficient_quota") break;
      if (attempt < ATTEMPTS) recorder.now += providerError.retryAfterMs ?? recorder.random.logNormal(600, 0.15);
    }
    if (!providerError) break;
    failed.push(model);
  }
  route?.end(
    {
      [RUNLIGHT.kind]: "route",
      [RUNLIGHT.routeCandidates]: models,
      [RUNLIGHT.routeFailed]: failed,
      [RUNLIGHT.routeChosen]: models[failed.length],
      [RUNLIGHT.routeReason]: failed.length > 0 ? `${failed.join(" and ")} did not answer` : "first choice",
    },
    providerError?.message,
  );
  return providerError;
}

function recordAttempt(
  recorder: SpanRecorder,
  parent: string,
  modelCall: ModelCall,
  model: ModelName,
  attempt: number,
) {
  const { agent, history, reply, isActive } = modelCall;
  const { provider, firstTokenMs, msPerToken } = MODELS[model];
  const { random } = recorder;
  const span = recorder.startSpan(`chat ${model}`, parent);
  const input = JSON.stringify(history);
  const tools = JSON.stringify(definitionsOf(agent).map((tool) => ({ type: "function", ...tool })));
  const request = {
    [GEN_AI.operation]: "chat",
    [GEN_AI.provider]: provider,
    [GEN_AI.requestModel]: model,
    [GEN_AI.inputMessages]: input,
    [GEN_AI.toolDefinitions]: tools,
    [RUNLIGHT.attempt]: attempt,
  };

  const providerError = providerErrorOf(model, isActive, random);
  if (providerError) {
    recorder.now += random.logNormal(providerError.status === 429 ? 90 : 900);
    const failure = {
      "error.type": providerError.type,
      "http.response.status_code": providerError.status,
      [RUNLIGHT.retryAfterMs]: providerError.retryAfterMs,
    };
    span.end({ ...request, ...failure }, providerError.message);
    return providerError;
  }

  const output = JSON.stringify([reply]);
  const [inputTokens, outputTokens] = [tokensIn(input + tools), tokensIn(output)];
  const waitMs = random.logNormal(firstTokenMs * (provider === "openai" && isActive("outage") ? 5 : 1));
  const headroom = headroomOf(model, isActive, random);
  recorder.now += waitMs + outputTokens * random.logNormal(msPerToken, 0.15);
  span.end({
    ...request,
    [GEN_AI.responseId]: `resp-${random.hex(16)}`,
    [GEN_AI.responseModel]: model,
    [GEN_AI.finishReasons]: [reply.finish_reason],
    [GEN_AI.outputMessages]: output,
    [GEN_AI.timeToFirstChunk]: waitMs / 1000,
    // The self-hosted server leaves the usage out of some streams.
    ...((provider !== "vllm" || random.bool(0.8)) && {
      [GEN_AI.inputTokens]: inputTokens,
      [GEN_AI.cacheReadTokens]: cachedTokens(inputTokens, history.length),
      [GEN_AI.outputTokens]: outputTokens,
    }),
    ...(headroom !== undefined && {
      [RUNLIGHT.tokensLimit]: TOKENS_PER_MINUTE,
      [RUNLIGHT.tokensRemaining]: Math.round(headroom * TOKENS_PER_MINUTE),
    }),
  });
  return undefined;
}
