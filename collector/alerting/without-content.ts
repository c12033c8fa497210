/** What is left of an alert for a caller who is denied content. Rules run once for all callers, and can read content. */
import { HIDDEN, NAME_LABELS } from "../../src/output/hidden-content.ts";
import type { Labels, Row } from "./labels.ts";

const isName = (label: string): boolean => NAME_LABELS.includes(label);

/** The other labels are left out, so that a link to the alert's runs or to a new silence has only values that match. */
export const nameLabels = (labels: Labels): Labels =>
  Object.fromEntries(Object.entries(labels).filter(([label]) => isName(label)));

const isFigure = (value: unknown): boolean => !value || typeof value === "number" || typeof value === "boolean";

/** Keeps the names and the figures of a rule's row, or of the labels that a silence matches. */
export const withTextsHidden = <Value extends Row[string]>(
  row: Record<string, Value>,
): Record<string, Value | string> =>
  Object.fromEntries(
    Object.entries(row).map(([name, value]) => [name, isName(name) || isFigure(value) ? value : HIDDEN]),
  );
