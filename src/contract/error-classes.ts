/** Why a model call failed. The class is `unknown` if the error gives no recognisable cause. */
export type ErrorClass =
  | "rate_limit"
  | "quota_exhausted"
  | "overloaded"
  | "timeout"
  | "connection"
  | "server_error"
  | "context_overflow"
  | "bad_request"
  | "content_filter"
  | "auth"
  | "model_not_found"
  | "unknown";

export const CAPACITY_CLASSES: readonly ErrorClass[] = ["rate_limit", "quota_exhausted", "overloaded"];

/** What a sender said about a failure. Missing text is `""`. */
export interface ErrorReport {
  /** The provider's code or the exception's class; several may be joined by spaces. */
  type: string;
  message: string;
  status: number | null;
  retryAfterMs?: number | null;
  /** Present if the failure was reported as an exception. `type` is its class alone. */
  exception?: { type: string; stack: string };
}

export interface ErrorDiagnosis {
  class: ErrorClass;
  /** Whether the same request can succeed within minutes; null when the class is unknown. */
  retryable: boolean | null;
}
