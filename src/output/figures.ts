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

export const estimateMark = (group: Group): string => (isEstimated(group) ? "~" : "");

export const costMark = (group: Group): string => (group.unpriced_calls > 0 ? "≥ " : "") + estimateMark(group);

export function tokenMark(group: Group): string {
  const isPartial = group.unmetered_calls > 0 || group.input_tokens === null || group.output_tokens === null;
  return (isPartial ? "≥ " : "") + estimateMark(group);
}

export const totalTokens = ({ input_tokens: input, output_tokens: output }: Group): number | null =>
  input === null && output === null ? null : (input ?? 0) + (output ?? 0);
