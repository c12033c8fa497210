import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { interceptor } from "../interceptor.ts";
import { sanitizeValue } from "../privacy/values.ts";
import { settings } from "../settings.ts";
import { Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";

export interface Feedback {
  /** From 0 (worst) to 1 (best). */
  rating?: number;
  /** The person rejected or replaced the agent's result. */
  overridden?: boolean;
  /** The person's time: reading the result, correcting it, and moving between tools. */
  reviewMs?: number;
  fixMs?: number;
  switchMs?: number;
  comment?: string;
}

const isDuration = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0;
const duration = (attribute: string) => ({ attribute, wants: "milliseconds", accepts: isDuration });

const FIELDS: Record<keyof Feedback, { attribute: string; wants: string; accepts(value: unknown): boolean }> = {
  rating: {
    attribute: RUNLIGHT.feedbackRating,
    wants: "a number from 0 to 1",
    accepts: (value) => isDuration(value) && (value as number) <= 1,
  },
  overridden: {
    attribute: RUNLIGHT.feedbackOverridden,
    wants: "a boolean",
    accepts: (value) => typeof value === "boolean",
  },
  reviewMs: duration(RUNLIGHT.feedbackReviewMs),
  fixMs: duration(RUNLIGHT.feedbackFixMs),
  switchMs: duration(RUNLIGHT.feedbackSwitchMs),
  comment: { attribute: RUNLIGHT.feedbackComment, wants: "text", accepts: (value) => typeof value === "string" },
};

/**
 * Attaches what a person thought of a run, at any later time and from any process.
 *
 *     feedback(runId, { rating: 0.2, overridden: true, fixMs: 90_000 });
 */
export function feedback(runId: string, given: Feedback): void {
  const span = new Span("feedback");
  span.set(RUNLIGHT.kind, "feedback");
  span.set(RUNLIGHT.targetRunId, targetOf("feedback", runId));
  const entries = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  const known = Object.keys(FIELDS).join(", ");
  if (entries.length === 0) throw new TypeError(`feedback needs at least one of ${known}`);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(FIELDS, name)) throw new TypeError(`feedback: ${name} is not one of ${known}`);
    const { attribute, wants, accepts } = FIELDS[name as keyof Feedback];
    if (!accepts(value)) throw new TypeError(`feedback: ${name} must be ${wants}`);
    if (name !== "comment") span.set(attribute, value);
    else if (settings().content) span.set(attribute, sanitizeValue(value));
  }
  // A replay must not add to what people said of a real run.
  if (interceptor.isLive) safely(() => span.end());
}

export function targetOf(helper: string, runId: unknown): string {
  if (typeof runId !== "string" || runId === "")
    throw new TypeError(`${helper} needs the id that run() gave its function`);
  return runId;
}
