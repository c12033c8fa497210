import type { TraceState } from "@opentelemetry/api";
import { appProvider } from "../otel/global-registry.ts";
import { core } from "../otel/library.ts";

export interface Sampling {
  keeps(traceId: string): boolean;
  /** Tells the collector how many runs each kept one stands for. */
  traceState?: TraceState;
}

const DIGITS = 12;
const EVERYTHING: Sampling = { keeps: () => true };

let fromEnvironment: Sampling | undefined;

/** `OTEL_TRACES_SAMPLER` is meant for us only where the application has no tracer provider of its own. */
export function sampling(): Sampling {
  fromEnvironment ??= samplingOf(process.env);
  return fromEnvironment === EVERYTHING || appProvider() ? EVERYTHING : fromEnvironment;
}

export function samplingOf({ OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: given }: NodeJS.ProcessEnv): Sampling {
  const ratio = name?.endsWith("always_off") ? 0 : name?.endsWith("traceidratio") ? Number(given || 1) : 1;
  if (!(ratio >= 0 && ratio < 1)) return EVERYTHING;
  if (ratio === 0) return { keeps: () => false };
  const threshold = Math.floor((1 - ratio) * 16 ** DIGITS)
    .toString(16)
    .padStart(DIGITS, "0");
  return {
    keeps: (traceId) => traceId.slice(-14) >= threshold,
    traceState: new core.TraceState(`ot=th:${threshold.replace(/(?<=.)0+$/, "")}`),
  };
}
