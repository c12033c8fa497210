import { InvalidArgumentError, Option } from "commander";
import { whereMistake } from "../src/runs/attribute-filter.ts";

/** Parsers for the values of flags. Each error says what was expected, and commander adds the flag and the value. */

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
    if (value >= min && value <= max) return value;
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Expected a whole number ${range}.`);
  };
}

function quantityParser(units: Record<string, number>, example: string): (text: string) => number {
  return (text) => {
    const [, number, unit = ""] = /^(\d+(?:\.\d+)?) *([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
    const value = Math.round(Number(number) * (units[unit] ?? Number.NaN));
    if (value > 0) return value;
    throw new InvalidArgumentError(`Expected ${example}.`);
  };
}

const BYTE_UNITS = [..."kmgt"].flatMap((letter, i) => [
  [`${letter}b`, 1000 ** (i + 1)],
  ...["", "i", "ib"].map((ending) => [letter + ending, 1024 ** (i + 1)]),
]);

export const bytes = quantityParser({ "": 1, b: 1, ...Object.fromEntries(BYTE_UNITS) }, "a size such as 500MB or 2GiB");

/** Returns milliseconds. A number without a unit means seconds. */
export const duration = quantityParser(
  { ms: 1, "": 1000, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 },
  "a duration such as 30s, 5m or 2h",
);

export const list = (text: string): string[] =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** The flag `--where`, which can be repeated. `action` starts its help, as in "list only runs". */
export const whereOption = (action: string): Option =>
  new Option("--where <key=value>", `${action} with this attribute, such as tenant.id=acme; can be repeated`).argParser(
    (term: string, earlier: string[] = []) => {
      const mistake = whereMistake(term);
      if (mistake) throw new InvalidArgumentError(`${mistake.charAt(0).toUpperCase()}${mistake.slice(1)}.`);
      return [...earlier, term];
    },
  );
