import { z } from "zod";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const EXPECTED = "expected a duration such as 30s, 5m or 4h";

function toMs(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([smhd])$/.exec(text) ?? [];
  return Math.round(Number(amount) * (UNIT_MS[unit] ?? Number.NaN));
}

/** A duration in the config file, which is parsed to milliseconds. */
export const durationSchema = (least = "0s", most = "365d") =>
  z
    .string(EXPECTED)
    .transform(toMs)
    .pipe(
      z.number(EXPECTED).min(toMs(least), `expected at least ${least}`).max(toMs(most), `expected at most ${most}`),
    );
