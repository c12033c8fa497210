/**
 * A signal is what becomes more common in an incident: a label, or one of the three below, whose spaces no label can
 * have.
 */
import { stored, type Text, words } from "../document/document.ts";

export const FAILED_OR_SUSPECT = "failed or suspect";
export const SLOW = "unusually slow";
export const COSTLY = "unusually costly";

/** A run is unusually slow or costly above this multiple of its agent's median. */
export const OUTLIER_FACTOR = 3;

const over = (figure: string, limits: string): string =>
  `ifNull(${figure} > nullIf({${limits}:Array(Float64)}[indexOf({known:Array(String)}, agent)], 0), false)`;

export const CONDITIONS = new Map([
  [FAILED_OR_SUSPECT, "(failed OR suspect)"],
  [SLOW, over("duration_ms - waiting_ms", "slow")],
  [COSTLY, over("cost_usd", "costly")],
]);

export const labelOf = (signal: string): string => (CONDITIONS.has(signal) ? "" : signal);

export const conditionOf = (signal: string): string => CONDITIONS.get(signal) ?? "has(labels, {label:String})";

/** Such as "failed or suspect runs". */
export const runsWith = (signal: string): Text =>
  CONDITIONS.has(signal) ? `${signal} runs` : words`runs labelled ${stored(signal)}`;
