/** The analysis's own thread, so that a run of thousands of steps never holds up a request. */
import { parentPort, workerData } from "node:worker_threads";
import { errorMessage } from "../../src/input/errors.ts";
import { isBadData } from "../../src/store/database.ts";
import { Analysis } from "./analysis.ts";
import { RingBuffer } from "./ring-buffer.ts";
import type { WorkerRequest, WorkerResponse } from "./worker-client.ts";

/** What a trace can provoke in our own code, as it would again on every try. */
const BUGS = [TypeError, RangeError, SyntaxError];

const [options, memory] = workerData;
const analysis = new Analysis(options, new RingBuffer(memory));

parentPort?.on("message", async ({ id, method, parameters }: WorkerRequest) => {
  let answer: WorkerResponse;
  try {
    answer = { id, result: await Reflect.apply(analysis[method], analysis, parameters) };
  } catch (error) {
    answer = { id, error: errorMessage(error), poison: isBadData(error) || BUGS.some((kind) => error instanceof kind) };
  }
  parentPort?.postMessage(answer);
});
