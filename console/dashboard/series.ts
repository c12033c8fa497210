/** Turns a time panel's rows into what a chart draws. */

import type { DashboardQuery, DashboardResult } from "../../collector/api/schemas/dashboards.ts";
import type { MAX_SERIES as QUERIES_MAX_SERIES, OTHER as QUERIES_OTHER } from "../../dashboards/definition.ts";

/** A panel's rows, together with the request that they answer. */
export type PanelData = DashboardResult & DashboardQuery;

/** The series that sums all but the largest few. Its type keeps it equal to the name that the queries give. */
export const OTHER: typeof QUERIES_OTHER = "(other)";

export const MAX_SERIES: typeof QUERIES_MAX_SERIES = 8;

export interface Series {
  name: string;
  colour: string;
  /** One for each bucket; null is a gap. */
  values: (number | null)[];
  /** The buckets whose cost leaves out unpriced calls. */
  partial: Set<number>;
}

export interface Chart {
  /** When each bucket starts. */
  times: number[];
  series: Series[];
}

/** These colours are visible in both themes. Red, amber and green are reserved for series that name a status. */
const PALETTE = ["#4c7ef3", "#19a7a0", "#a36ae8", "#e58a3a", "#dd62a8", "#8aa52c", "#45b5ea", "#a8794f", "#6b66c9"];
const STATUS_COLOURS: [RegExp, string][] = [
  [/^(failed|fail|failure rate|errors?|exhausted|refused)$/i, "#e5484d"],
  [/^(suspect|fallback|fell back)$/i, "#f0a524"],
  [/^(pass|passed|passed checks|approved)$/i, "#5fb58a"],
  [/^did not fail, unchecked$/i, "#7fa3d9"],
  [/^(undecided|unchecked|unknown|)$/i, "#9aa3b2"],
];

/** A series keeps its colour from panel to panel, unless another series in the same chart already has it. */
const assignedColours = new Map<string, string>();

function coloursOf(names: string[]): string[] {
  const colours = names.map((name) =>
    name === OTHER ? "#7b8494" : STATUS_COLOURS.find(([word]) => word.test(name))?.[1],
  );
  for (const [index, name] of names.entries()) {
    const known = assignedColours.get(name);
    if (!colours.includes(known)) colours[index] ??= known;
  }
  for (const [index, name] of names.entries()) {
    const colour = colours[index] ?? PALETTE.find((each) => !colours.includes(each)) ?? PALETTE[index % PALETTE.length];
    colours[index] = colour;
    if (colour && !assignedColours.has(name)) assignedColours.set(name, colour);
  }
  return colours as string[];
}

export function chartOf({ columns, rows, interval_ms, from, to }: PanelData, hidden: string[] = []): Chart {
  const first = Math.floor(from / interval_ms) * interval_ms;
  const times = Array.from({ length: Math.floor((to - first) / interval_ms) + 1 }, (_, i) => first + i * interval_ms);
  const isLong = columns.some(({ name }) => name === "series");
  const lines = columns.map(({ name }) => name).filter((name) => name !== "time" && !hidden.includes(name));

  const byName = new Map<string, Series["values"]>();
  const partial = new Map<string, Set<number>>();
  for (const row of rows) {
    const bucket = Math.round((Date.parse(String(row.time)) - first) / interval_ms);
    if (row.at_least)
      partial.set(String(row.series), (partial.get(String(row.series)) ?? new Set<number>()).add(bucket));
    const points = isLong ? [[row.series, row.value]] : lines.map((name) => [name, row[name]]);
    for (const [name, value] of points) {
      const values = byName.get(String(name)) ?? times.map((): number | null => null);
      if (bucket in values && typeof value === "number") values[bucket] = value;
      byName.set(String(name), values);
    }
  }
  const names = [...byName.keys()];
  if (isLong) names.sort((a, b) => Number(a === OTHER) - Number(b === OTHER) || a.localeCompare(b));
  const colours = coloursOf(names);
  return {
    times,
    series: names.map((name, i) => ({
      name,
      colour: colours[i] ?? "",
      values: byName.get(name) ?? [],
      partial: partial.get(name) ?? new Set(),
    })),
  };
}

/** The top of each series' part of a stacked bar. */
export function stacked(series: Series[]): Series["values"][] {
  const sums: number[] = [];
  return series.map(({ values }) =>
    values.map((value, bucket) => {
      if (!value) return null;
      sums[bucket] = (sums[bucket] ?? 0) + value;
      return sums[bucket];
    }),
  );
}
