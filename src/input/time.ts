/**
 * Parses and formats times in the forms that people type.
 *
 *     parseTime("yesterday 14:30", { now: Date.now(), zone: "Europe/Paris" })
 */
import { DateTime, Info } from "luxon";

export interface Clock {
  /** Epoch milliseconds. */
  now: number;
  /** The zone of a time that has none: an IANA name, `UTC`, or an offset such as `UTC+2`. */
  zone: string;
}

/** Epoch milliseconds, both ends included. */
export interface Range {
  from: number;
  to: number;
}

/** The text is not a valid time or zone. The message gives valid examples. */
export class TimeError extends Error {}

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
const AMOUNT = /(\d+(?:\.\d+)?) ?([a-z]+) ?/g;
const AGO = new RegExp(`^(?:now ?- ?|-|last )?((?:${AMOUNT.source}){1,4}?)$`);
const DAY_AND_CLOCK = /^(today|yesterday)?(?: at)? ?(?:(\d{1,2}):(\d\d)(?::(\d\d))?)?$/;
const EXAMPLES = "2h, 30m ago, now, yesterday, yesterday 14:30, 2026-03-01 14:30 or 2026-03-01T14:30:00Z";

export const localZone = (): string => DateTime.local().zoneName;

/** Returns epoch milliseconds. A date without a time means the start of that day, or its end with `edge: "end"`. */
export function parseTime(text: string, { now, zone }: Clock, edge: "start" | "end" = "start"): number {
  if (!Info.normalizeZone(zone).isValid) throw new TimeError(`"${zone}" is not a time zone: try UTC or Europe/Paris`);
  const words = text.trim().toLowerCase().replace(/\s+/g, " ");
  const wholeDay = (day: DateTime) => (edge === "start" ? day.startOf("day") : day.endOf("day"));

  let time = Number.NaN;
  const [matched, day, hour, minute, second = "0"] = DAY_AND_CLOCK.exec(words) ?? [];
  if (words === "now") time = now;
  else if (/^\d{9,10}(\.\d+)?$/.test(words)) time = Number(words) * 1000;
  else if (/^\d{12,13}$/.test(words) || words === "0") time = Number(words);
  else if (/^\d{4}-\d\d-\d\d$/.test(words)) time = wholeDay(DateTime.fromISO(words, { zone })).toMillis();
  else if (/^\d{4}-\d\d-\d\d[ t]/.test(words)) time = DateTime.fromISO(asIso(words), { zone }).toMillis();
  else if (matched) {
    const date = DateTime.fromMillis(now, { zone }).minus({ days: day === "yesterday" ? 1 : 0 });
    const clock = `${date.toISODate()}T${hour?.padStart(2, "0")}:${minute}:${second.padStart(2, "0")}`;
    time = (hour ? DateTime.fromISO(clock, { zone }) : wholeDay(date)).toMillis();
  } else time = now - agoMs(words);

  if (Number.isNaN(time)) throw new TimeError(`"${text}" is not a time: try ${EXAMPLES}`);
  return Math.round(time);
}

const asIso = (words: string): string =>
  words
    .replace(/^(.{10})[ t](\d:)?/, (_, date, hour) => `${date}T${hour ? `0${hour}` : ""}`)
    .replace(/ ?(utc|gmt|z)$/, "Z")
    .replace(/ (?:utc)?([+-]\d)/, "$1");

function agoMs(words: string): number {
  const amounts = [...(AGO.exec(words.replace(/ ago$/, ""))?.[1] ?? "").matchAll(AMOUNT)];
  const unitMs = (unit = "") => UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN;
  return amounts.length === 0
    ? Number.NaN
    : amounts.reduce((sum, [, count, unit]) => sum + Number(count) * unitMs(unit), 0);
}

export function parseRange(from: string, to: string, clock: Clock): Range {
  const range = { from: parseTime(from, clock), to: parseTime(to, clock, "end") };
  if (range.from > range.to) {
    throw new TimeError(
      `the start, ${formatTime(range.from, clock.zone)}, is after the end, ${formatTime(range.to, clock.zone)}`,
    );
  }
  return range;
}

/** Formats epoch milliseconds or an ISO time as `2026-03-01 14:30:00`. The caller must show the zone beside it. */
export function formatTime(time: number | string, zone: string): string {
  const date = typeof time === "number" ? DateTime.fromMillis(time, { zone }) : DateTime.fromISO(time, { zone });
  return date.toFormat("yyyy-MM-dd HH:mm:ss");
}

export const iso = (ms: number): string => new Date(ms).toISOString();

/** For a link, where a whole second needs no fraction. */
export const shortIso = (ms: number): string => iso(ms).replace(".000", "");
