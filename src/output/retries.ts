interface Retries {
  calls: number;
  duration_ms: number;
  cost_usd: number | null;
  unpriced_calls: number;
}

/** A page and a terminal each have their own way to write these. */
interface Formats {
  duration(ms: number): string;
  cost(retries: Retries): string;
  plural(amount: number, noun: string): string;
}

/** The time and money that a run lost to retries. It is empty if no call failed. */
export function retryLoss(retries: Retries, { duration, cost, plural }: Formats): string {
  if (retries.calls === 0) return "";
  const money =
    retries.cost_usd !== null ? ` and ${cost(retries)}` : retries.unpriced_calls > 0 ? " and an unknown cost" : "";
  return `${duration(retries.duration_ms)}${money}, in ${plural(retries.calls, "failed call")}`;
}
