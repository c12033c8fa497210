export interface Target {
  is: "at least" | "at most" | "under";
  value: number;
}

export interface Figure {
  name: string;
  unit: string;
  median: number;
  least: number;
  most: number;
  samples: number[];
  /** `ratio` is the median over the target's value. */
  target?: Target & { ratio: number; met: boolean };
}

export const atLeast = (value: number): Target => ({ is: "at least", value });
export const atMost = (value: number): Target => ({ is: "at most", value });
export const under = (value: number): Target => ({ is: "under", value });

/** Interpolates between the two nearest samples. */
export function quantile(samples: number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * fraction;
  const [low = Number.NaN, high = Number.NaN] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return low + (high - low) * (place % 1);
}

export const median = (samples: number[]): number => quantile(samples, 0.5);

export function figure(name: string, unit: string, samples: number[], target?: Target): Figure {
  const middle = median(samples);
  const summary = { name, unit, median: middle, least: quantile(samples, 0), most: quantile(samples, 1), samples };
  if (!target) return summary;
  const { is, value } = target;
  const met = { "at least": middle >= value, "at most": middle <= value, under: middle < value }[is];
  return { ...summary, target: { is, value, ratio: middle / value, met } };
}

/** Round by round, so that a slow moment of the machine touches both sides. */
export const ratios = (above: number[], below: number[]): number[] =>
  above.map((value, round) => value / (below[round] ?? Number.NaN));

const digits = (value: number): string =>
  value.toLocaleString(
    "en-US",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );

export function tabulate(figures: Figure[]): string[] {
  const rows = figures.map(({ name, unit, median, least, most, samples, target }) => [
    name,
    digits(median),
    unit,
    samples.length > 1 ? `(${digits(least)} to ${digits(most)})` : "",
    target
      ? `${target.met ? "met" : "MISSED"}: ${target.value === 0 ? "" : `${digits(target.ratio)}× `}the target of ${target.is} ${digits(target.value)}`
      : "",
  ]);
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number) => cell[column === 1 ? "padStart" : "padEnd"](width(column));
  return rows.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd());
}
