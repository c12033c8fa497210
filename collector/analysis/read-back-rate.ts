/** A single collector stays below these, although in a burst the table is ahead of its cache for some open runs. */
const MIN_RECORDS = 5000;
const MIN_SHARE = 0.2;
const WINDOW_MS = 60_000;
const HIGH_FOR_MS = 10 * 60_000;

/**
 * Tells whether the analysis often has to read recent records back from ClickHouse, as it does when a load balancer
 * spreads each trace over several collectors. It reads no clock.
 */
export class ReadBackRate {
  #window = { since: 0, readBack: 0, analysed: 0 };
  #highUntil = 0;

  /** Takes the counts of records from one pass. */
  note(readBack: number, analysed: number, now: number): void {
    if (now - this.#window.since >= WINDOW_MS) this.#window = { since: now, readBack: 0, analysed: 0 };
    const window = this.#window;
    window.readBack += readBack;
    window.analysed += analysed;
    if (window.readBack >= Math.max(MIN_RECORDS, MIN_SHARE * window.analysed)) this.#highUntil = now + HIGH_FOR_MS;
  }

  isHigh(now: number): boolean {
    return now < this.#highUntil;
  }
}
