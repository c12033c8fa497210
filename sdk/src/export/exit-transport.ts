import { Worker } from "node:worker_threads";
import type { Destination } from "./destination.ts";
import { post } from "./transport.ts";

/** The longest that a silent collector can delay the end of the process, for each request that it leaves unanswered. */
const PATIENCE_MS = 2000;

const WORKER = `
const { to, bodies, statuses } = require("node:worker_threads").workerData;
const node = { get http() { return require("node:http"); }, get https() { return require("node:https"); }, get http2() { return require("node:http2"); } };
setInterval(() => {}, 1000);
bodies.reduce(async (previous, body, index) => {
  await previous;
  const { status } = await new Promise((done) => (${post})(node, to, body, done)).catch(() => ({}));
  Atomics.store(statuses, index, status || -1);
  Atomics.notify(statuses, index);
}, null);`;

/**
 * Once a process exits, its event loop runs no more. So a worker thread sends while this one blocks.
 * Returns how many bodies were answered before the first failure.
 */
export function postAtExit(to: Destination, bodies: Uint8Array[]): { sent: number; status: number } {
  const statuses = new Int32Array(new SharedArrayBuffer(4 * bodies.length));
  const workerData = { to, bodies, statuses };
  new Worker(WORKER, { eval: true, workerData, execArgv: [], env: {} }).on("error", () => {}).unref();

  for (let sent = 0; sent < bodies.length; sent++) {
    // The first wait includes the worker's start, which is slow on a busy machine.
    Atomics.wait(statuses, sent, 0, Math.min(to.timeoutMs, PATIENCE_MS) + (sent === 0 ? 1000 : 0));
    const status = Math.max(0, Atomics.load(statuses, sent));
    if (status < 200 || status >= 300) return { sent, status };
  }
  return { sent: bodies.length, status: 200 };
}
