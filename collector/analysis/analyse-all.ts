import type { Logger } from "pino";
import { inGroups } from "../../src/store/records.ts";
import type { Metrics } from "../runtime/metrics.ts";
import type { Job, Pass, Report } from "./analysis.ts";
import { PoisonError, type WorkerClient } from "./worker-client.ts";

interface Parts {
  analyst: WorkerClient;
  metrics: Metrics;
  log: Logger;
}

const FAULTS_LOGGED = 3;

/** Analyses any number of stored traces. One that spoils its whole group is found by halving, and left out. */
export async function analyseAll(jobs: Job[], pass: Pass, { analyst, metrics, log }: Parts): Promise<Report> {
  const total: Report = { traces: new Map(), faults: [] };
  const groups = [...inGroups(jobs)];
  for (const group of groups) {
    try {
      const { traces, faults } = await analyst.analyse(group, pass);
      for (const [traceId, counts] of traces) total.traces.set(traceId, counts);
      for (const fault of faults) total.faults.push(fault);
    } catch (error) {
      if (!(error instanceof PoisonError)) throw error;
      if (group.length > 1) groups.push(...inGroups(group, Math.ceil(group.length / 2)));
      else total.faults.push({ source: "analysis", traceId: group[0]?.traceId ?? "", message: error.message });
    }
  }

  metrics.analysed.inc([...total.traces.values()].reduce((sum, { runs }) => sum + runs, 0));
  for (const { source } of total.faults) metrics.faults.inc({ source });
  // The message stays out of the usual log: an exception can quote a prompt.
  for (const { source, traceId, message } of total.faults.slice(0, FAULTS_LOGGED)) {
    log.error(`${source} failed${traceId && ` on trace ${traceId}`}; --log-level debug shows why`);
    log.debug(message);
  }
  return total;
}
