/** Marks the figures of a group of runs, in the same way on a page and in a terminal. */

interface Group {
  runs: number;
  stored_runs: number;
  input_tokens: number | null;
  output_tokens: number | null;
  unmetered_calls: number;
  unpriced_calls: number;
}

/** Sampling weights make a group stand for more runs than are stored. */
export const isEstimated = ({ runs, stored_runs }: Group): boolean => runs !== stored_runs;

/** Explains why a list of runs is shorter than the weighted count that led to it. It is empty without sampling. */
export function samplingNote({ total, estimated_total = total }: { total: number; estimated_total?: number }): string {
  if (estimated_total === total) return "";
  const stored = total === 1 ? "this stored run stands" : `these ${total.toLocaleString("en")} stored runs stand`;
  return `Traces are sampled, so ${stored} for about ${estimated_total.toLocaleString("en")}. Dashboards and breakdowns show that estimate.`;
}

export const estimateMark = (group: Group): string => (isEstimated(group) ? "~" : "");

export const costMark = (group: Group): string => (group.unpriced_calls > 0 ? "≥ " : "") + estimateMark(group);

export function tokenMark(group: Group): string {
  const isPartial = group.unmetered_calls > 0 || group.input_tokens === null || group.output_tokens === null;
  return (isPartial ? "≥ " : "") + estimateMark(group);
}

export const totalTokens = ({ input_tokens: input, output_tokens: output }: Group): number | null =>
  input === null && output === null ? null : (input ?? 0) + (output ?? 0);
