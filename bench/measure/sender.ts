import { once } from "node:events";
import { Agent, request as httpRequest, type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Counts, type ExportRequest, sumCounts } from "../input/load.ts";

export interface Pace {
  spansPerSecond: number;
  seconds: number;
  /** Told when a request was due, however late it went, so that a stalled collector cannot hide its delay. */
  onDue?: (request: ExportRequest, dueAt: number) => void;
}

const CONNECTIONS = 4;
const RETRY_MS = 250;
const RETRY_TIMEOUT_MS = 300_000;

/** Sends over OTLP/HTTP, as fast as the receiver answers unless there is a pace. Returns what was acknowledged. */
export async function send(
  url: string,
  requests: Iterator<ExportRequest>,
  pace?: Pace,
  headers: Record<string, string> = {},
): Promise<Counts> {
  const agent = new Agent({ keepAlive: true, timeout: 2000 });
  const began = Date.now();
  const deadline = began + (pace ? pace.seconds * 1000 : Number.POSITIVE_INFINITY);
  let acknowledged = sumCounts([]);
  let taken = 0;

  const connection = async () => {
    while (true) {
      const dueAt = pace ? began + (1000 * taken) / pace.spansPerSecond : began;
      if (Math.max(dueAt, Date.now()) >= deadline) return;
      const { done, value: request } = requests.next();
      if (done) return;
      taken += request.spans;
      if (dueAt > Date.now()) await sleep(dueAt - Date.now());
      pace?.onDue?.(request, dueAt);
      for (const first = Date.now(); !(await post(url, request.body, agent, headers)); await sleep(RETRY_MS)) {
        if (Date.now() - first > RETRY_TIMEOUT_MS) throw new Error(`${url} keeps asking for a retry`);
      }
      acknowledged = sumCounts([acknowledged, request]);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection)).finally(() => agent.destroy());
  return acknowledged;
}

/** False means that the receiver is busy. */
async function post(url: string, body: Buffer, agent: Agent, more: Record<string, string>): Promise<boolean> {
  const headers = { "content-type": "application/x-protobuf", ...more };
  const request = httpRequest(`${url}/v1/traces`, { method: "POST", headers, agent }).end(body);
  const [reply] = (await once(request, "response")) as [IncomingMessage];
  const text = Buffer.concat(await reply.toArray()).toString();
  if (reply.statusCode === 429 || reply.statusCode === 503) return false;
  if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}: ${text.slice(0, 300)}`);
  return true;
}
