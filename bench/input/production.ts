/** What a transcript lacks and the dashboards show: several providers, their errors, routes, checks and people. */
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import type { Random } from "./random.ts";
import type { SpanTemplate } from "./spans.ts";

const MODELS = [
  ["openai", "gpt-4o", "api.openai.com"],
  ["anthropic", "claude-sonnet-4-5", "api.anthropic.com"],
  ["openai", "gpt-4o-mini", "api.openai.com"],
  ["gcp.gemini", "gemini-2.5-flash", "generativelanguage.googleapis.com"],
  ["anthropic", "claude-haiku-4-5", "api.anthropic.com"],
  ["self-hosted", "house-model", "models.internal"],
] as const;

const ERRORS = [
  [429, "Rate limit reached for requests"],
  [500, "The server had an error while processing your request"],
  [503, "The service is overloaded"],
  [400, "This model's maximum context length is 128000 tokens"],
] as const;

const RARER_STEPS: [probability: number, kind: string, attributes: (random: Random) => SpanTemplate["attributes"]][] = [
  [0.5, "check", (random) => ({ [RUNLIGHT.checkName]: "task done", [RUNLIGHT.checkPassed]: random.chance(0.9) })],
  [0.1, "feedback", (random) => ({ [RUNLIGHT.feedbackRating]: random.fraction(), [RUNLIGHT.feedbackReviewMs]: 9000 })],
  [0.1, "approval", (random) => ({ [RUNLIGHT.approvalDecision]: random.pickCommon(["approved", "refused"]) })],
  [
    0.2,
    "route",
    (random) => {
      const [candidates, chosen] = [["gpt-4o", "gpt-4o-mini"], random.chance(0.1) ? 1 : 0];
      return {
        [RUNLIGHT.routeCandidates]: candidates,
        [RUNLIGHT.routeFailed]: candidates.slice(0, chosen),
        [RUNLIGHT.routeChosen]: candidates[chosen],
      };
    },
  ],
];

export function asInProduction(templates: SpanTemplate[], random: Random): SpanTemplate[] {
  const model = random.pickCommon(MODELS);
  const root = templates.at(-1) as SpanTemplate;
  const steps = templates
    .slice(0, -1)
    .flatMap((step) => (step.attributes[GEN_AI.operation] === "chat" ? attempts(step, model, random) : step));
  const rarer = RARER_STEPS.filter(([probability]) => random.chance(probability)).map(([, kind, attributes]) => ({
    name: kind,
    ms: random.around(300),
    attributes: { [RUNLIGHT.kind]: kind, ...attributes(random) },
  }));
  const attributes = { ...root.attributes, [RUNLIGHT.allowedTools]: random.chance(0.05) ? ["get_order"] : undefined };
  return [...steps, ...rarer, { ...root, attributes, error: random.chance(0.03) ? "the agent gave up" : undefined }];
}

function attempts(
  call: SpanTemplate,
  [provider, model, host]: (typeof MODELS)[number],
  random: Random,
): SpanTemplate[] {
  const name = `chat ${model}`;
  const request = {
    [GEN_AI.operation]: "chat",
    [GEN_AI.provider]: provider,
    [GEN_AI.requestModel]: model,
    "server.address": host,
  };
  const failures = Array.from({ length: random.chance(0.03) ? random.between(1, 3) : 0 }, (_, i): SpanTemplate => {
    const [status, error] = random.pickCommon(ERRORS);
    const attributes = { ...request, "error.type": String(status), "http.response.status_code": status };
    return { name, ms: random.around(200), error, attributes: { ...attributes, [RUNLIGHT.attempt]: i + 1 } };
  });
  const attributes = {
    ...call.attributes,
    ...request,
    [GEN_AI.responseModel]: model,
    [GEN_AI.cacheReadTokens]: Math.floor(Number(call.attributes[GEN_AI.inputTokens]) * random.fraction()),
    [GEN_AI.timeToFirstChunk]: (call.ms * random.fraction()) / 2000,
    [RUNLIGHT.attempt]: failures.length + 1,
    [RUNLIGHT.requestsLimit]: 5000,
    [RUNLIGHT.requestsRemaining]: random.between(200, 5000),
  };
  return [...failures, { ...call, name, attributes }];
}
