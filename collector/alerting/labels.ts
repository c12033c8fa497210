import { shortHash } from "../../src/runs/hash.ts";
import type { SqlResult } from "../../src/store/read-only-sql.ts";

export type Labels = Record<string, string>;
export type Row = Record<string, unknown>;

/** One row of a rule's result. */
export interface Sample {
  labels: Labels;
  row: Row;
}

/** A time also arrives as a string, but as a label it would make a new alert at each evaluation. */
const TEXT_TYPE = /^(LowCardinality\()?(Nullable\()?(String|FixedString|Enum|UUID)/;

export const labelColumns = (columns: SqlResult["columns"]): string[] =>
  columns.filter(({ name, type }) => name !== "value" && TEXT_TYPE.test(type)).map(({ name }) => name);

interface LabelledRule {
  id: string;
  severity: string;
  project?: string;
}

/** The labels that every alert of the rule has. */
export const ruleLabels = ({ id, severity, project }: LabelledRule): Labels => ({
  alertname: id,
  severity,
  ...(project && { project }),
});

/** As in Prometheus, a label that is empty is the same as one that is absent. */
export function samplesOf(rule: LabelledRule, { columns, rows }: SqlResult): Sample[] {
  const names = labelColumns(columns);
  return rows.map((row) => {
    const own = names.flatMap((name) => (row[name] ? [[name, String(row[name])]] : []));
    return { labels: { ...Object.fromEntries(own), ...ruleLabels(rule) }, row };
  });
}

/** The identity of an alert. It is the same on every collector, and each time that the alert comes back. */
export const fingerprintOf = (labels: Labels): string =>
  shortHash(JSON.stringify(Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1))), 16);

export const matches = (labels: Labels, match: Labels): boolean =>
  Object.entries(match).every(([name, value]) => (Object.hasOwn(labels, name) ? labels[name] : "") === value);
