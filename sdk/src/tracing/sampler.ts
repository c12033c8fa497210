/**
 * Samples by the threshold rule of OpenTelemetry's consistent probability sampling. `TraceIdRatioBasedSampler` cannot
 * do this: it hashes the trace id in another way, and writes no `ot=th:` from which the collector could weigh a run.
 */
import type { TraceState } from "@opentelemetry/api";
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

/** `OTEL_TRACES_SAMPLER` applies to the SDK only if the application has no tracer provider of its own. */
export function sampler(): Sampler {
  fromEnvironment ??= samplerOf(process.env);
  return fromEnvironment === ALWAYS_ON || appProvider() ? ALWAYS_ON : fromEnvironment;
}

export function samplerOf({ OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: given }: NodeJS.ProcessEnv): Sampler {
  const ratio = name?.endsWith("always_off") ? 0 : name?.endsWith("traceidratio") ? Number(given || 1) : 1;
  if (!(ratio >= 0 && ratio < 1)) return ALWAYS_ON;
  if (ratio === 0) return { shouldSample: () => false };
  const threshold = Math.floor((1 - ratio) * 16 ** DIGITS)
    .toString(16)
    .padStart(DIGITS, "0");
  return {
    shouldSample: (traceId) => traceId.slice(-14) >= threshold,
    traceState: new core.TraceState(`ot=th:${threshold.replace(/(?<=.)0+$/, "")}`),
  };
}
