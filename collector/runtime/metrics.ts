import { AggregatorRegistry, Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import type { Spool } from "../spool/spool.ts";

export type Metrics = ReturnType<typeof createMetrics>;

/** The collector's own health, for Prometheus. `docs/operations.md` lists the names, which are public. */
export function createMetrics(spool: Spool, project = DEFAULT_PROJECT) {
  const registry = new Registry();
  const registers = [registry];
  const counter = <Label extends string>(name: string, help: string, ...labelNames: Label[]) =>
    new Counter({ name: `runlight_${name}_total`, help, labelNames, registers });
  const gauge = (name: string, help: string, value: () => number) =>
    new Gauge({
      name: `runlight_${name}`,
      help,
      registers,
      collect() {
        this.set(value());
      },
    });

  // The figures of the whole process are given once, and the series of `default` have no label for the project.
  if (project === DEFAULT_PROJECT) collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  else registry.setDefaultLabels({ project });
  gauge("spool_bytes", "Bytes in the spool", () => spool.bytes);
  gauge("spool_limit_bytes", "Bytes that the spool may hold", () => spool.limit);
  gauge("lag_seconds", "Age of the oldest data that is not yet stored, or whose analysis is overdue", () => {
    const now = Date.now();
    const segments = spool.sealed.concat(spool.current ?? []);
    return segments.reduce((lag, { openedAt, deferredMs = 0 }) => Math.max(lag, now - openedAt - deferredMs), 0) / 1000;
  });
  const metrics = {
    registry,
    accepted: counter("accepted_records", "Spans and logs acknowledged", "signal"),
    rejected: counter("rejected_records", "Spans and logs left out of an acknowledged request", "signal"),
    refused: counter(
      "refused_requests",
      "Export requests refused whole, by HTTP status or its gRPC equivalent",
      "status",
    ),
    rateLimited: counter("rate_limited_requests", "Export requests told to retry because of the rate limit"),
    failed: counter("failed_requests", "Valid requests of any route that failed, by cause", "cause"),
    stored: counter("stored_records", "Spans and logs written to ClickHouse"),
    setAside: counter("set_aside_records", "Spans and logs that ClickHouse refused for good"),
    damagedBytes: counter("spool_damaged_bytes", "Bytes of the spool that were in no whole frame"),
    analysed: counter("analysed_runs", "Analyses of a run; an open run has several"),
    faults: counter("analysis_faults", "Exceptions in a detector or another part of the analysis", "source"),
  };
  // A series that starts at its first event hides that event from `increase()`.
  for (const signal of ["span", "log"])
    for (const name of ["accepted", "rejected"] as const) metrics[name].inc({ signal }, 0);
  for (const status of [400, 401, 403, 413, 415, 503]) metrics.refused.inc({ status }, 0);
  for (const cause of ["bug", "outage", "overload", "timeout"]) metrics.failed.inc({ cause }, 0);
  return metrics;
}

/** A scrape may name each metric once. The label `project` differs, so no two series are added up. */
export async function mergedRegistry(projects: Metrics[]): Promise<Registry> {
  const [first, ...others] = projects;
  if (first && others.length === 0) return first.registry;
  const lists = await Promise.all(projects.map(({ registry }) => registry.getMetricsAsJSON()));
  // A metric's own aggregator is meant for several processes, and that of the start time would drop it.
  return AggregatorRegistry.aggregate(lists.map((list) => list.map((metric) => ({ ...metric, aggregator: "first" }))));
}
