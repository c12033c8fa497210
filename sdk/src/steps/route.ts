import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { classifyError } from "../../../src/contract/classify-error.ts";
import { CAPACITY_CLASSES, type ErrorClass } from "../../../src/contract/error-classes.ts";
import { currentParent, scopes } from "../context/scope.ts";
import { errorReportOf, isAbort } from "../error-report.ts";
import type { PendingRoute } from "../loops/loop.ts";
import { Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import { StepSpan } from "./step.ts";

/** A model's name, or anything that has one: an object with a client, or a model of the Vercel AI SDK. */
export type Candidate = string | { name: string } | { model: string } | { modelId: string };

export interface RouteOptions {
  /** Why the candidates are in this order, such as "cheapest first". It is recorded as a name, also with content off. */
  reason?: string;
  /** The classes of error after which the next candidate is tried, or a function that decides. */
  fallbackOn?: readonly ErrorClass[] | ((error: unknown, errorClass: ErrorClass) => boolean);
}

const PROVIDER_FAULTS: readonly ErrorClass[] = [...CAPACITY_CLASSES, "server_error", "timeout", "connection"];

/**
 * Tries the candidates in order, and returns the first answer. If none gives one, it throws the last error.
 *
 *     await route(["gpt-4o", "gpt-4o-mini"], (model) => openai.chat.completions.create({ model, messages }));
 */
export async function route<Choice extends Candidate, Value>(
  candidates: readonly Choice[],
  attempt: (candidate: Choice) => Value,
  { reason, fallbackOn = PROVIDER_FAULTS }: RouteOptions = {},
): Promise<Awaited<Value>> {
  if (!Array.isArray(candidates) || candidates.length === 0 || typeof attempt !== "function") {
    throw new TypeError("route needs at least one candidate and a function that calls it");
  }
  const outer = scopes.getStore();
  const span = new Span("route", currentParent(outer));
  const pendingRoute: PendingRoute | undefined = outer ? undefined : {};
  const scope = { span, run: outer?.run, owner: outer?.owner ?? "", pendingRoute };
  const names = candidates.map(nameOf);
  const reasons = reason ? [reason] : [];
  const failed: string[] = [];

  const step = new StepSpan(span, () => {
    span.setAll(outer?.run?.stepAttributes);
    span.set(RUNLIGHT.kind, "route");
    span.set(RUNLIGHT.routeCandidates, names);
    span.set(RUNLIGHT.routeFailed, failed);
    span.set(RUNLIGHT.routeReason, reasons.join("; ") || "first choice");
    if (pendingRoute?.loop && (span.parent?.traceId !== span.traceId || span.parent.isRemote))
      span.parent = pendingRoute.loop.parent();
  });

  try {
    for (let index = 0; ; index++) {
      const name = names[index] as string;
      try {
        const value = await scopes.run(scope, attempt, candidates[index] as Choice);
        step.end(() => span.set(RUNLIGHT.routeChosen, name));
        return value;
      } catch (error) {
        outer?.run?.throwIfStopped();
        if (isAbort(error)) throw error;
        const { class: errorClass } = classifyError(errorReportOf(error));
        failed.push(name);
        reasons.push(`${name}: ${errorClass}`);
        const fallsBack =
          typeof fallbackOn === "function" ? fallbackOn(error, errorClass) : fallbackOn.includes(errorClass);
        if (!fallsBack || index === candidates.length - 1) throw error;
      }
    }
  } catch (error) {
    step.fail(error);
    throw error;
  } finally {
    safely(() => pendingRoute?.loop?.leave());
  }
}

function nameOf(candidate: Candidate, index: number): string {
  if (typeof candidate === "string") return candidate;
  const { name, model, modelId } = (candidate ?? {}) as Record<string, unknown>;
  return [name, model, modelId].find((value) => typeof value === "string") ?? `candidate ${index + 1}`;
}
