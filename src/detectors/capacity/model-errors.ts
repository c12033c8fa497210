import type { ErrorClass } from "../../contract/error-classes.ts";
import type { Blame } from "../../runs/finding.ts";
import type { Label } from "../catalogue.ts";
import type { Detector } from "../detector.ts";
import { excerpt, quoted } from "../text/quote.ts";

const BY_ERROR_CLASS: Record<ErrorClass, readonly [Label, Blame, string]> = {
  rate_limit: ["capacity_error", "provider", "hit a rate limit"],
  quota_exhausted: ["capacity_error", "provider", "found the quota or credit spent"],
  overloaded: ["capacity_error", "provider", "found the provider overloaded"],
  timeout: ["model_error", "provider", "timed out"],
  connection: ["model_error", "provider", "lost its connection"],
  server_error: ["model_error", "provider", "met a server error"],
  unknown: ["model_error", "provider", "failed"],
  bad_request: ["model_error", "agent", "was rejected as invalid"],
  auth: ["model_error", "agent", "was refused for its credentials"],
  model_not_found: ["model_error", "agent", "named a model that is unknown or retired"],
  context_overflow: ["context_overflow", "agent", "did not fit the context window"],
  content_filter: ["refusal", "provider", "was blocked by a content filter"],
};

/** Every failed model call gets the label of its error's class. */
export const modelErrors: Detector = function* (context) {
  for (const step of context.modelCalls) {
    if (!step.error || step.finishReason === "cancelled") continue;
    const { class: errorClass, retryable, status, message, retryAfterMs } = step.error;
    const [label, blame, what] = BY_ERROR_CLASS[errorClass];
    const retryNote = label === "capacity_error" && retryable === false ? ", and a retry cannot help" : "";
    yield {
      label,
      step,
      severity: context.severityOfModelError(step),
      blame: step.failedAtGateway && blame === "provider" ? "gateway" : blame,
      message: `The call to ${quoted(step.model)} ${what}${retryNote}`,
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
