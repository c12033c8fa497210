import type { Figures } from "../collector/api/schemas/breakdown.ts";
import { costMark, estimateMark, tokenMark, totalTokens } from "../src/output/figures.ts";
import { count, dollars, formatDuration, percent } from "../src/reports/document/numbers.ts";

export const FIGURE_TITLES = ["runs", "failure rate", "p95", "tokens", "cache hits", "cost"];

export function figureCells(figures: Figures): string[] {
  const tokens = totalTokens(figures);
  return [
    estimateMark(figures) + count(figures.runs),
    percent(figures.failure_rate),
    formatDuration(figures.p95_ms),
    tokens === null ? "unknown" : tokenMark(figures) + count(tokens),
    percent(figures.cache_hit_rate),
    (figures.cost_usd === null ? "" : costMark(figures)) + dollars(figures.cost_usd),
  ];
}
