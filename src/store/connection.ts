import type { IncomingHttpHeaders } from "node:http";
import { addAbortSignal, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from "@clickhouse/client";
import { errorMessage } from "../input/errors.ts";
import { networkProblemIn } from "../input/network-errors.ts";
import { incompleteReply, UnavailableError } from "./clickhouse-errors.ts";

/** Where a ClickHouse is and who we are there. */
export interface Address {
  url: string;
  username: string;
  password: string;
  database: string;
  /** Whether the server is used as a node of a cluster, with distributed tables. */
  inCluster?: boolean;
}

export type Parameters = Record<string, unknown>;

export interface Request {
  query: string;
  parameters?: Parameters;
  settings: ClickHouseSettings;
  /** The rows of an insert. */
  values?: Readable;
  signal?: AbortSignal;
}

/** A status of 200 does not mean that the body is complete. The reader of the body must prove that. */
export interface Reply {
  headers: IncomingHttpHeaders;
  body: AsyncIterable<Buffer>;
}

const TIMEOUT_MS = 120_000;
/** Together these two are less than the time limit of a query. */
const PING_INTERVAL_MS = 5000;
const PING_TIMEOUT_MS = 20_000;
/** A server that is working answers a ping well within this time. */
const PING_GRACE_MS = 2000;
const MAX_ERROR_LENGTH = 200;

export function connect(address: Address, timeoutMs = TIMEOUT_MS): ClickHouseClient {
  return createClient({
    ...address,
    application: "runlight",
    request_timeout: timeoutMs,
    max_open_connections: 16,
    log: { level: ClickHouseLogLevel.OFF },
  });
}

/**
 * Sends requests to one ClickHouse. A statement may rightly take hours, so a timeout cannot tell a slow statement from
 * a server that hangs. Instead, the server is pinged while a request waits, and every request fails if the ping gets
 * no reply. A request that ends quickly causes no ping.
 */
export class Connection {
  readonly #client: ClickHouseClient;
  /** A second client, so that a ping never waits for a free socket. */
  readonly #pingClient: ClickHouseClient;
  readonly #inFlight = new Set<AbortController>();
  #ping: { startedAt: number; done: Promise<void> } | undefined;
  #lastPingTimedOut = false;

  constructor(address: Address, timeoutMs?: number) {
    this.#client = connect(address, timeoutMs);
    this.#pingClient = connect(address);
  }

  /** Whether a ping is overdue. */
  get isUnresponsive(): boolean {
    return this.#lastPingTimedOut || (this.#ping !== undefined && Date.now() - this.#ping.startedAt > PING_GRACE_MS);
  }

  /** Fails with a `ClickHouseError`, an `UnavailableError` or the signal's reason. So does reading the body. */
  async request<Result>(request: Request, read: (reply: Reply) => Promise<Result>): Promise<Result> {
    const reply = await this.open(request);
    return read(reply).finally(reply.close);
  }

  /** Like `request`, but the caller must close the reply. */
  async open({ query, parameters, settings, values, signal }: Request): Promise<Reply & { close(): void }> {
    if (this.#lastPingTimedOut) await this.#failUnlessRecovered();
    signal?.throwIfAborted();

    const controller = new AbortController();
    const abort = () => controller.abort(signal?.reason);
    const pinging = setInterval(() => this.#sendPing(), PING_INTERVAL_MS).unref();
    signal?.addEventListener("abort", abort);
    this.#inFlight.add(controller);
    const release = () => {
      clearInterval(pinging);
      signal?.removeEventListener("abort", abort);
      this.#inFlight.delete(controller);
    };

    try {
      const { stream, response_headers } = await this.#client.exec({
        query,
        query_params: parameters,
        clickhouse_settings: settings,
        abort_signal: controller.signal,
        ...(values && { values }),
      });
      // The client stops watching the signal once it has the headers.
      addAbortSignal(controller.signal, stream);
      const close = () => {
        release();
        stream.destroy();
      };
      return { headers: response_headers, body: chunksOf(stream, controller.signal), close };
    } catch (error) {
      release();
      controller.signal.throwIfAborted();
      if (error instanceof ClickHouseError) throw error;
      throw requestFailed(errorMessage(error));
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#client.close(), this.#pingClient.close()]);
  }

  /** Without this, each caller in a queue would wait out the whole ping timeout in its turn. */
  async #failUnlessRecovered(): Promise<void> {
    await Promise.race([this.#sendPing(), sleep(PING_GRACE_MS)]);
    if (this.#lastPingTimedOut) throw notAnswering();
  }

  #sendPing(): Promise<void> {
    this.#ping ??= { startedAt: Date.now(), done: this.#awaitPing() };
    return this.#ping.done;
  }

  /** Only silence counts. A server that returns an error is answering, and the requests get their own errors. */
  async #awaitPing(): Promise<void> {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), PING_TIMEOUT_MS).unref();
    // A proxy may answer `/ping` by itself, so this sends a query.
    await this.#pingClient.ping({ select: true, abort_signal: timeout.signal });
    clearTimeout(timer);
    this.#ping = undefined;
    this.#lastPingTimedOut = timeout.signal.aborted;
    if (this.#lastPingTimedOut) for (const request of this.#inFlight) request.abort(notAnswering());
  }
}

function requestFailed(message: string): UnavailableError {
  const problem = networkProblemIn(message);
  if (problem)
    return new UnavailableError(
      `ClickHouse cannot be reached, because ${problem}: check that it is running, and its address`,
    );
  // The text can be a proxy's whole error page.
  const reason = message.replace(/\s+/g, " ").trim().slice(0, MAX_ERROR_LENGTH);
  return new UnavailableError(`the request to ClickHouse failed: ${reason || "an error status with no message"}`);
}

export const notAnswering = (): UnavailableError =>
  new UnavailableError("ClickHouse is not answering: it may be paused, overloaded or cut off by the network");

async function* chunksOf(stream: Readable, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* stream;
  } catch {
    signal.throwIfAborted();
    throw incompleteReply("the connection was cut");
  }
}
