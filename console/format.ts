/** Formats values for display. An unknown value is never shown as 0, and a small value is never rounded to 0. */
import type { Thresholds, Unit } from "../collector/api/schemas/dashboards.ts";
import { formatTime } from "../src/input/time.ts";

export const UNKNOWN = "–";

const english = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options).format;
const whole = english({ maximumFractionDigits: 0 });
const threeDigits = english({ maximumSignificantDigits: 3 });
const twoDigits = english({ maximumSignificantDigits: 2 });
const cents = english({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const compact = english({ notation: "compact", maximumSignificantDigits: 3 });

const number = (value: number): string => (Math.abs(value) >= 100 ? whole(value) : threeDigits(value));

export const count = (value: number): string => (Math.abs(value) >= 100_000 ? compact(value) : number(value));

export const plural = (amount: number, noun: string): string => `${whole(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function duration(ms: number): string {
  if (ms < 0) return `-${duration(-ms)}`;
  if (ms < 999.5) return `${ms < 10 ? twoDigits(ms) : whole(ms)} ms`;
  if (ms < 59_950) return `${threeDigits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return pair(seconds, 60, "min", "s");
  const minutes = Math.round(seconds / 60);
  return minutes < 2880 ? pair(minutes, 60, "h", "min") : pair(Math.round(minutes / 60), 24, "d", "h");
}

/** How long ago something was, in its largest unit. */
export function ago(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ago` : `${whole(Math.floor(minutes / 1440))} d ago`;
}

function pair(amount: number, per: number, large: string, small: string): string {
  const rest = amount % per;
  return `${Math.floor(amount / per)} ${large}${rest > 0 ? ` ${rest} ${small}` : ""}`;
}

export function usd(value: number): string {
  if (value < 0) return `-${usd(-value)}`;
  return `$${value >= 1000 ? whole(value) : value >= 0.1 ? cents(value) : twoDigits(value)}`;
}

function percent(ratio: number): string {
  const text = number(ratio * 100);
  if (text !== "100" || ratio >= 1) return `${text}%`;
  return ratio > 0.99999 ? ">99.999%" : `${Number((ratio * 100).toFixed(3))}%`;
}

/** Without this, `1 - 0.02 / (1 - 0.98)` would be shown as a tiny number and not as zero. */
const roundFloatError = (value: number): number => Number(value.toFixed(12)) || 0;

const UNITS = { count, number, ratio: percent, times: (value: number) => `${number(value)}×`, ms: duration, usd };

export const nameOrNone = (name: string): string => (name === "" ? "(none)" : name);

export function format(value: unknown, unit: Unit, zone = "UTC"): string {
  if (value === null || value === undefined) return UNKNOWN;
  if (unit === "time") return formatTime(value as string | number, zone);
  if (unit !== "text" && typeof value === "number") return UNITS[unit](roundFloatError(value));
  if (Array.isArray(value)) return value.map((each) => format(each, unit, zone)).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : nameOrNone(String(value));
}

/** `isLowerBound` says that unpriced calls are left out, which concerns only a known cost. */
export const formatFigure = (value: unknown, unit: Unit, isLowerBound: unknown, zone?: string): string =>
  (isLowerBound && unit === "usd" && typeof value === "number" ? "≥ " : "") + format(value, unit, zone);

/** The CSS class for the worst threshold that the value has reached. */
export function levelOf(value: unknown, thresholds: Thresholds | undefined): "critical" | "warning" | "" {
  if (typeof value !== "number" || !thresholds) return "";
  const isPast = (level: number | undefined) =>
    level !== undefined &&
    (thresholds.worse === "above" ? roundFloatError(value) >= level : roundFloatError(value) <= level);
  return isPast(thresholds.critical) ? "critical" : isPast(thresholds.warning) ? "warning" : "";
}

export const humanize = (name: string): string => name.replaceAll("_", " ");
