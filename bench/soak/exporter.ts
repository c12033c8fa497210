import { setTimeout as sleep } from "node:timers/promises";
import type { TimedRequest } from "./traffic.ts";

const TIMEOUT_MS = 2000;
const RETRY_MS = 300;
const GIVE_UP_MS = 90_000;
/** The statuses that OTLP lets an exporter retry. After any other, a real exporter drops its spans. */
const RETRYABLE = [429, 502, 503, 504];

/**
 * Sends each request at its time, and again at the next collector until one answers 200. A request that timed out may
 * have been accepted all the same. Returns how many tries failed.
 */
export async function exportAll(urls: string[], requests: TimedRequest[]): Promise<number> {
  let failedTries = 0;
  const deliver = async (request: TimedRequest) => {
    await sleep(request.atMs);
    const deadline = Date.now() + GIVE_UP_MS;
    for (let i = Math.floor(request.choice * urls.length); !(await post(urls[i % urls.length], request)); i++) {
      if (Date.now() > deadline) throw new Error(`no collector accepted a request within ${GIVE_UP_MS / 1000} s`);
      failedTries++;
      await sleep(RETRY_MS);
    }
  };
  const results = await Promise.allSettled(requests.map(deliver));
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return failedTries;
}

async function post(url: string | undefined, { path, contentType, body }: TimedRequest): Promise<boolean> {
  const headers = { "content-type": contentType };
  const reply = await fetch(`${url}${path}`, { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => undefined);
  if (!reply || RETRYABLE.includes(reply.status)) return false;
  if (reply.status !== 200) throw new Error(`${path} answered ${reply.status}: ${reply.text.slice(0, 300)}`);
  return true;
}
