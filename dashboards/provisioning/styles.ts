import { ThresholdsConfigBuilder, ThresholdsMode } from "@grafana/grafana-foundation-sdk/dashboard";
import type { Thresholds, Unit } from "../definition.ts";

export const UNKNOWN = "unknown";
export const NONE = "(none)";

export const UNITS: Record<Unit, string> = {
  count: "short",
  number: "none",
  ratio: "percentunit",
  times: "suffix:×",
  ms: "ms",
  usd: "currencyUSD",
  time: "dateTimeAsIso",
  text: "string",
};

/** Series whose colour has a meaning. Grafana's palette would assign green and red by position. */
export const COLOURS = {
  "Passed checks": "green",
  "Did not fail, unchecked": "blue",
  Passed: "green",
  "First choice": "green",
  Suspect: "orange",
  Fallback: "orange",
  Failed: "red",
  Exhausted: "red",
  Undecided: "gray",
  Unchecked: "gray",
};

/**
 * Grafana colours a value by the last step at or below it. No step is green, because an unknown value would be green
 * too.
 */
export function thresholdsOf(thresholds?: Thresholds): ThresholdsConfigBuilder {
  const levels = [
    { value: thresholds?.warning, color: "orange" },
    { value: thresholds?.critical, color: "red" },
  ].flatMap(({ value, color }) => (value === undefined ? [] : { value, color }));
  const fine = { value: null, color: "text" };
  const falling = levels.toReversed();
  const steps =
    thresholds?.worse === "below"
      ? [...falling, fine].map(({ color }, i) => ({ value: falling[i - 1]?.value ?? null, color }))
      : [fine, ...levels];
  return new ThresholdsConfigBuilder().mode(ThresholdsMode.Absolute).steps(steps);
}
