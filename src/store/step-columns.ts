import { effectByName } from "../detectors/context/tool-effect.ts";
import { costOfStep, type Step } from "../runs/step.ts";
import { Arrays } from "./native/block.ts";
import { LowCardinalityStrings } from "./native/dictionaries.ts";
import { Bools, Floats, Nullables, Strings, Times, UInt32s } from "./native/values.ts";

const counts = () => new Nullables(new UInt32s());
const amounts = () => new Nullables(new Floats());

/** The `Nested` column `step` of `stored_runs`, which ClickHouse keeps as one array per field. */
export class StepColumns {
  readonly #fields = {
    id: new Strings(),
    parent_id: new Strings(),
    has_span: new Bools(),
    kind: new LowCardinalityStrings(),
    name: new LowCardinalityStrings(),
    agent: new LowCardinalityStrings(),
    started_at: new Times(),
    duration_ms: amounts(),
    error_class: new LowCardinalityStrings(),
    error_type: new LowCardinalityStrings(),
    http_status: counts(),
    retryable: new Nullables(new Bools()),
    retry_after_ms: amounts(),
    provider: new LowCardinalityStrings(),
    gateway: new LowCardinalityStrings(),
    request_model: new LowCardinalityStrings(),
    model: new LowCardinalityStrings(),
    response_id: new Strings(),
    attempt: counts(),
    time_to_first_token_ms: amounts(),
    input_tokens: counts(),
    cached_input_tokens: counts(),
    cache_write_tokens: counts(),
    output_tokens: counts(),
    reasoning_tokens: counts(),
    cost_usd: amounts(),
    cost_source: new LowCardinalityStrings(),
    cost_is_partial: new Bools(),
    service_tier: new LowCardinalityStrings(),
    requests_headroom: amounts(),
    tokens_headroom: amounts(),
    effect: new LowCardinalityStrings(),
    likely_effect: new LowCardinalityStrings(),
    dependency: new LowCardinalityStrings(),
    dependency_ms: amounts(),
    dependency_failed: new Bools(),
    outcome: new LowCardinalityStrings(),
    detail: new Strings(),
  };
  readonly columns = Object.entries(this.#fields).map(([name, items]) => [`step.${name}`, new Arrays(items)] as const);

  /** The steps of one run. */
  add(steps: Step[]): void {
    for (const step of steps) this.#addStep(step);
    for (const [, list] of this.columns) list.end(steps.length);
  }

  /** Naming each column here is several times faster than going through a list of them. */
  #addStep(step: Step): void {
    const to = this.#fields;
    const call = step.kind === "model" ? step : undefined;
    const tool = step.kind === "tool" ? step : undefined;
    const spent = step.kind === "agent" ? step.spending : call;
    to.id.add(step.id);
    to.parent_id.add(step.parentId);
    // Where a step has a span, its id begins with that span's.
    to.has_span.add(step.spanId !== "");
    to.kind.add(step.kind);
    to.name.add(step.name);
    to.agent.add(step.agent);
    to.started_at.add(step.startedAt);
    to.duration_ms.add(step.durationMs);
    to.error_class.add(errorClassOf(step));
    to.error_type.add(step.error?.type.slice(0, 200) ?? "");
    to.http_status.add(step.error?.status);
    to.retryable.add(call?.error?.retryable);
    to.retry_after_ms.add(call?.error?.retryAfterMs);
    to.provider.add(call?.provider ?? "");
    to.gateway.add(call?.gateway ?? "");
    to.request_model.add(call?.requestModel ?? "");
    to.model.add(call?.model ?? "");
    to.response_id.add(call?.responseId ?? "");
    to.attempt.add(call?.attempt);
    to.time_to_first_token_ms.add(call?.timeToFirstTokenMs);
    to.input_tokens.add(spent?.usage.input);
    to.cached_input_tokens.add(spent?.usage.cacheRead);
    to.cache_write_tokens.add(spent?.usage.cacheWrite);
    to.output_tokens.add(spent?.usage.output);
    to.reasoning_tokens.add(spent?.usage.reasoning);
    to.cost_usd.add(spent?.cost?.usd);
    to.cost_source.add(spent?.cost?.source ?? "");
    to.cost_is_partial.add(Boolean(spent?.cost?.missing.length));
    to.service_tier.add(call?.serviceTier ?? "");
    to.requests_headroom.add(call?.requestsHeadroom);
    to.tokens_headroom.add(call?.tokensHeadroom);
    to.effect.add(tool?.effect ?? "");
    to.likely_effect.add(tool ? tool.effect || effectByName(tool.name) : "");
    to.dependency.add(tool?.dependency?.address ?? call?.host ?? "");
    to.dependency_ms.add(tool?.dependency?.durationMs);
    to.dependency_failed.add(tool?.dependency?.failed ?? false);
    to.outcome.add(outcomeOf(step));
    to.detail.add(detailOf(step));
  }
}

function errorClassOf(step: Step): string {
  if (step.kind === "model") return step.error?.class ?? "";
  return step.kind === "tool" && step.error ? "tool_error" : "";
}

/** How the step ended, in its own kind's words. */
export function outcomeOf(step: Step): string {
  switch (step.kind) {
    case "model":
      return step.error ? "error" : step.finishReason;
    case "tool":
      return step.error ? "error" : step.answered ? "ok" : "unanswered";
    case "route":
      if (step.chosen !== "") return step.failed.length > 0 ? "fallback" : "first_choice";
      return step.failed.length >= Math.max(1, step.candidates.length) ? "exhausted" : "stopped";
    case "check":
      return step.passed === null ? "scored" : step.passed ? "pass" : "fail";
    case "approval":
      return step.decision;
    default:
      return step.error ? "error" : "ok";
  }
}

/** What only a few steps have. It holds no content, so it stays as long as the run. */
function detailOf(step: Step): string {
  switch (step.kind) {
    case "model":
    case "agent": {
      const missing = costOfStep(step)?.missing;
      return missing?.length ? JSON.stringify({ cost_leaves_out: missing }) : "";
    }
    case "route":
      return JSON.stringify({
        candidates: step.candidates,
        failed: step.failed,
        chosen: step.chosen,
        reason: step.reason,
      });
    case "check":
      return JSON.stringify({
        constraint: step.constraint,
        score: step.score?.value,
        score_label: step.score?.label,
        differences: step.differences.map(({ path, kind }) => ({ path, kind })),
      });
    case "approval":
      return JSON.stringify({ decider: step.decider, by_person: step.byPerson, tool_step_id: step.toolStepId });
    default:
      return "";
  }
}
