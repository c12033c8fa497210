/**
 * Samples by the threshold rule of OpenTelemetry's consistent probability sampling. `TraceIdRatioBasedSampler` cannot
 * do this: it hashes the trace id in another way, and writes no `ot=th:` from which the collector could weigh a run.
 */
import type { Attributes, TraceState } from "@opentelemetry/api";
import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import { appProvider } from "../otel/global-registry.ts";
import { core } from "../otel/library.ts";

export interface Sampler {
  shouldSample(traceId: string): boolean;
  /** Tells the collector how many runs each kept one stands for. */
  traceState?: TraceState;
}

const DIGITS = 12;
const ALWAYS_ON: Sampler = { shouldSample: () => true };

let fromEnvironment: Sampler | undefined;

/**
 * The sampler for a span with these attributes. `OTEL_TRACES_SAMPLER` applies to the SDK only if the application has no
 * tracer provider of its own.
 */
export function samplerFor(attributes: Attributes, isInsideRun: boolean): Sampler {
  fromEnvironment ??= samplerOf(process.env);
  if (fromEnvironment === ALWAYS_ON || appProvider()) return ALWAYS_ON;
  return isAboutOutsideRun(attributes, isInsideRun) ? ALWAYS_ON : fromEnvironment;
}

/**
 * Whether the span is a check, a score or feedback for a run that another trace or process may hold. A run's id does
 * not tell whether that run was kept, so such a span is always sent. It never creates a run or changes one's weight.
 */
function isAboutOutsideRun(attributes: Attributes, isInsideRun: boolean): boolean {
  const kind = attributes[RUNLIGHT.kind];
  // A judge's own model call may carry the name of the evaluation that it serves.
  const isScore = GEN_AI.evaluationName in attributes && !(GEN_AI.inputTokens in attributes);
  if (kind !== "check" && kind !== "feedback" && !isScore) return false;
  // Sent without the run around it, the span would be attached to another run of the same trace.
  return !isInsideRun || RUNLIGHT.targetRunId in attributes;
}

export function samplerOf({ OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: given }: NodeJS.ProcessEnv): Sampler {
  const ratio = name?.endsWith("always_off") ? 0 : name?.endsWith("traceidratio") ? Number(given || 1) : 1;
  if (!(ratio >= 0 && ratio < 1)) return ALWAYS_ON;
  if (ratio === 0) return { shouldSample: () => false };
  const threshold = Math.floor((1 - ratio) * 16 ** DIGITS)
    .toString(16)
    .padStart(DIGITS, "0");
  return {
    shouldSample: (traceId) => traceId.slice(-14).toLowerCase() >= threshold,
    traceState: new core.TraceState(`ot=th:${threshold.replace(/(?<=.)0+$/, "")}`),
  };
}
