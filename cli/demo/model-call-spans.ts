/** Writes a turn's model calls as spans, with the retries and the fallback that the providers' state brings about. */
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import {
  cachedOf,
  headroomOf,
  MODELS,
  type ModelName,
  type Refusal,
  refusalOf,
  TOKENS_PER_MINUTE,
  tokensIn,
} from "./providers.ts";
import { type Agent, definitionsOf } from "./script.ts";
import type { Tape } from "./span-recorder.ts";
import type { Moment } from "./timeline.ts";

/** The messages are in the form of the GenAI conventions. */
export interface Exchange {
  agent: Agent;
  history: object[];
  reply: { role: "assistant"; parts: object[]; finish_reason: string };
  during: Moment;
}

const ATTEMPTS = 2;

/** Returns the last refusal if no model answered. */
export function recordCalls(tape: Tape, parent: string, exchange: Exchange): Refusal | undefined {
  const { models } = exchange.agent;
  const route = models.length > 1 ? tape.open("route", parent) : undefined;
  const failed: string[] = [];
  let refusal: Refusal | undefined;
  for (const model of models) {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      refusal = recordAttempt(tape, route?.id ?? parent, exchange, model, attempt);
      if (!refusal || refusal.type === "insufficient_quota") break;
      if (attempt < ATTEMPTS) tape.now += refusal.retryAfterMs ?? tape.random.around(600, 0.15);
    }
    if (!refusal) break;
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
    refusal?.message,
  );
  return refusal;
}

function recordAttempt(tape: Tape, parent: string, exchange: Exchange, model: ModelName, attempt: number) {
  const { agent, history, reply, during } = exchange;
  const { provider, firstTokenMs, msPerToken } = MODELS[model];
  const { random } = tape;
  const span = tape.open(`chat ${model}`, parent);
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

  const refusal = refusalOf(model, during, random);
  if (refusal) {
    tape.now += random.around(refusal.status === 429 ? 90 : 900);
    const failure = {
      "error.type": refusal.type,
      "http.response.status_code": refusal.status,
      [RUNLIGHT.retryAfterMs]: refusal.retryAfterMs,
    };
    span.end({ ...request, ...failure }, refusal.message);
    return refusal;
  }

  const output = JSON.stringify([reply]);
  const [inputTokens, outputTokens] = [tokensIn(input + tools), tokensIn(output)];
  const waitMs = random.around(firstTokenMs * (provider === "openai" && during("outage") ? 5 : 1));
  const headroom = headroomOf(model, during, random);
  tape.now += waitMs + outputTokens * random.around(msPerToken, 0.15);
  span.end({
    ...request,
    [GEN_AI.responseId]: `resp-${random.hex(16)}`,
    [GEN_AI.responseModel]: model,
    [GEN_AI.finishReasons]: [reply.finish_reason],
    [GEN_AI.outputMessages]: output,
    [GEN_AI.timeToFirstChunk]: waitMs / 1000,
    // The self-hosted server leaves the usage out of some streams.
    ...((provider !== "vllm" || random.chance(0.8)) && {
      [GEN_AI.inputTokens]: inputTokens,
      [GEN_AI.cacheReadTokens]: cachedOf(inputTokens, history.length),
      [GEN_AI.outputTokens]: outputTokens,
    }),
    ...(headroom !== undefined && {
      [RUNLIGHT.tokensLimit]: TOKENS_PER_MINUTE,
      [RUNLIGHT.tokensRemaining]: Math.round(headroom * TOKENS_PER_MINUTE),
    }),
  });
  return undefined;
}
