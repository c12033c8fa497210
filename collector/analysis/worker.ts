/**
 * The entry point of the analysis thread. A separate thread keeps a run of thousands of steps from delaying requests.
 */
import { parentPort, workerData } from "node:worker_threads";
import { errorMessage } from "../../src/input/errors.ts";
import { ReportError } from "../../src/reports/report-error.ts";
import { ClickHouseError, isBadData, UnavailableError } from "../../src/store/clickhouse-errors.ts";
import type { ErrorKind, WorkerRequest, WorkerResponse } from "./analysis-thread.ts";
import { RingBuffer } from "./ring-buffer.ts";
import { TraceAnalyser } from "./trace-analyser.ts";

/** These come from bugs in our own code, so the same trace would cause them again. */
const PROGRAMMING_ERRORS = [TypeError, RangeError, SyntaxError];

const ring = new RingBuffer(workerData);
const analysers = new Map<string, TraceAnalyser>();

parentPort?.on("message", async ({ id, database, options, method, parameters }: WorkerRequest) => {
  let response: WorkerResponse;
  try {
    if (options) analysers.set(database, new TraceAnalyser(options, ring));
    const analyser = analysers.get(database) as TraceAnalyser;
    if (method === "close") analysers.delete(database);
    response = { id, result: await Reflect.apply(analyser[method], analyser, parameters) };
  } catch (error) {
    const server = error instanceof ClickHouseError ? { code: error.code, type: error.type } : undefined;
    response = { id, error: errorMessage(error), kind: kindOf(error), server, stack: (error as Error | null)?.stack };
  }
  parentPort?.postMessage(response);
});

function kindOf(error: unknown): ErrorKind {
  if (isBadData(error) || PROGRAMMING_ERRORS.some((kind) => error instanceof kind)) return "poison";
  if (error instanceof UnavailableError || error instanceof ClickHouseError) return "outage";
  return error instanceof ReportError ? "report" : "other";
}
