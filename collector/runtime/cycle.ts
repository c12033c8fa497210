/**
 * Spans are written and analysed in cycles, because each insert and each pass has a fixed cost and leaves a part to
 * merge. Cycles follow the wall clock, so they end at the same moment on every collector. The collector that has a
 * run's root span therefore finds the spans that the others accepted in the same cycle.
 */
export const CYCLE_MS = 1500;

/** After a cycle ends, the other collectors get this long to write its spans. */
export const PEER_WRITE_MS = 750;

/** The start of the cycle that a time is in. Both are epoch milliseconds. */
export const cycleStart = (time: number): number => time - (time % CYCLE_MS);

/** The loops that follow the cycles look for work this often. The two times above are multiples of it. */
const TICK_MS = 250;

export const nextTick = (time: number): number => time - (time % TICK_MS) + TICK_MS;
