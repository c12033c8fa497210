/** What the main thread asks the analysis to do, and what it gets back. */

export interface Job {
  traceId: string;
  /** Close its open runs, even if the quiet period has not passed. */
  close?: boolean;
  /** Skip the trace if it has fewer records of its own than this, because then some have expired. */
  minRecords?: number;
  /** In a large trace, only the runs that this change affects are analysed. Without it, all runs are. */
  change?: Change;
}

export interface Change {
  /** The records that arrived at or after this time (epoch milliseconds) are new. */
  newSince?: number;
  runIds?: string[];
}

export interface Pass {
  /** Read every record again as it was sent, and ignore its stored observation. */
  reread: boolean;
  /** A trace that has received nothing since this time has gone quiet. */
  quietSince: number;
}

export interface Fault {
  /** The detector or the part of the analysis that threw. */
  source: string;
  traceId: string;
  message: string;
  /** Runs of the trace were not stored, so it must be analysed again. */
  lostRuns?: boolean;
}

export interface Report {
  /** The traces that were analysed, with how many records each has and how many of its runs were replaced or had expired. */
  traces: Map<string, { records: number; runs: number; expired: number; open: boolean }>;
  /** The traces that are too large to load whole. Nothing was done for them. */
  largeTraces: Set<string>;
  /** The exceptions that were caught. Each costs only the results of the part that threw. */
  faults: Fault[];
  /** How many recently received records had to be read back from ClickHouse, because the cache lacked part of their trace. */
  readBack: number;
  /** The lowest version among the rows that were written, or infinity if there were none. */
  version: number;
}

export const emptyReport = (): Report => ({
  traces: new Map(),
  largeTraces: new Set(),
  faults: [],
  readBack: 0,
  version: Number.POSITIVE_INFINITY,
});

export function addReport(total: Report, { traces, largeTraces, faults, readBack, version }: Report): void {
  for (const [traceId, result] of traces) total.traces.set(traceId, result);
  for (const traceId of largeTraces) total.largeTraces.add(traceId);
  for (const fault of faults) total.faults.push(fault);
  total.readBack += readBack;
  total.version = Math.min(total.version, version);
}
