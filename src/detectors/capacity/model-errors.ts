import type { ErrorClass } from "../../contract/error-classes.ts";
import { UNEXPLAINED_RETRY } from "../../runs/attempts.ts";
import type { Blame } from "../../runs/finding.ts";
import type { Label } from "../catalogue.ts";
import type { Detector } from "../detector.ts";
import { excerpt, quoted } from "../text/quote.ts";

const BY_ERROR_CLASS: Record<ErrorClass, readonly [Label, Blame, string]> = {
  rate_limit: ["capacity_error", "provider", "hit a rate limit"],
  quota_exhausted: ["capacity_error", "provider", "failed because the quota or credit is used up"],
  overloaded: ["capacity_error", "provider", "failed because the provider is overloaded"],
  timeout: ["model_error", "provider", "timed out"],
  connection: ["model_error", "provider", "failed with a connection error"],
  server_error: ["model_error", "provider", "failed with a server error"],
  unknown: ["model_error", "provider", "failed"],
  bad_request: ["model_error", "agent", "was rejected as an invalid request"],
  auth: ["model_error", "agent", "was rejected because its credentials are missing or not accepted"],
  model_not_found: ["model_error", "agent", "failed because the model is unknown or retired"],
  context_overflow: ["context_overflow", "agent", "failed because its input does not fit the context window"],
  content_filter: ["refusal", "provider", "was blocked by a content filter"],
};

/** The step's class stays `unknown`, so that no count of rate limits or overloads includes a guess. */
const LIKELY_CAPACITY = [
  "capacity_error",
  "provider",
  "failed and was retried. The sender gives no reason, and the usual one is a rate limit or an overload",
] as const;

/** Every failed model call gets the label of its error's class. */
export const modelErrors: Detector = function* (context) {
  for (const step of context.modelCalls) {
    if (!step.error || step.finishReason === "cancelled") continue;
    const { class: errorClass, retryable, status, message, retryAfterMs } = step.error;
    const isUnexplained = step.error.type === UNEXPLAINED_RETRY.type;
    const [label, blame, what] = isUnexplained ? LIKELY_CAPACITY : BY_ERROR_CLASS[errorClass];
    const retryNote = label === "capacity_error" && retryable === false ? ", and retrying will not help" : "";
    yield {
      label,
      step,
      severity: context.severityOfModelError(step),
      basis: isUnexplained ? "inference" : undefined,
      blame: step.failedAtGateway && blame === "provider" ? "gateway" : blame,
      message: `The call to the model ${quoted(step.model)} ${what}${retryNote}`,
      evidence: {
        provider: step.provider,
        model: step.model,
        error_class: errorClass,
        retryable,
        status,
        retry_after_ms: retryAfterMs ?? null,
        error: excerpt(message, 300),
      },
    };
  }
};
