import { parseTime, TimeError } from "./time.ts";

const ISO = /^(\d{4}-\d\d-\d\d.*?)(?:(?<=:\d\d)[.,](\d+)(.*))?$/;
const EPOCH = /^(\d{9,19})(?:\.(\d+))?$/;

/**
 * Reads a time in an exported file, with all of its precision. It is in ISO 8601, and in UTC unless it names a zone, or
 * it counts seconds, milliseconds, microseconds or nanoseconds since 1970. The number of digits tells the unit.
 */
export function epochNanoseconds(time: unknown): bigint | undefined {
  if (typeof time !== "string" && typeof time !== "number") return undefined;
  const text = String(time).trim();
  const nanoseconds = (fraction = "", digits = 9) => BigInt(fraction.padEnd(digits, "0").slice(0, digits));

  const [, whole, decimals] = EPOCH.exec(text) ?? [];
  if (whole) {
    const digits = 9 - 3 * Math.floor((whole.length - 9) / 3);
    return BigInt(whole) * 10n ** BigInt(digits) + nanoseconds(decimals, digits);
  }
  const [, upToSeconds, fraction, zone = ""] = ISO.exec(text) ?? [];
  if (!upToSeconds) return undefined;
  try {
    return BigInt(parseTime(upToSeconds + zone, { now: 0, zone: "UTC" })) * 1_000_000n + nanoseconds(fraction);
  } catch (error) {
    if (error instanceof TimeError) return undefined;
    throw error;
  }
}
