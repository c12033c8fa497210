import { FROM } from "./scenario.ts";
import { MINUTE } from "./traffic.ts";

const minuteOf = (time) => Math.floor((Date.parse(time) - FROM) / MINUTE);

/** Rounds the numbers in a value, so that sums in another order compare equal. */
export function rounded(value) {
  if (typeof value === "number") return Number(value.toFixed(6)) + 0;
  if (Array.isArray(value)) return value.map(rounded);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, rounded(each)]));
}

/** What a viewer reads off a panel, with times as minutes of the scenario. Buckets of 0 or NULL are left out. */
export function figuresOf(panel, rows) {
  if (panel.kind === "stat") return rows[0].note ? [rows[0].value, rows[0].note] : rows[0].value;
  if (panel.kind === "bars") return rows.map(({ name, value }) => [name, value]);
  if (panel.kind === "table") {
    return rows.map((row) =>
      panel.columns.map(({ name, unit }) => (unit === "time" ? minuteOf(row[name]) : row[name])),
    );
  }
  const lines = {};
  for (const { time, series, at_least, ...values } of rows) {
    for (const [name, value] of Object.entries(values)) {
      if (value) lines[series ?? name] = { ...lines[series ?? name], [minuteOf(time)]: value };
    }
  }
  return lines;
}
