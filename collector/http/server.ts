import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import type { Settings } from "../settings.ts";

/** `project` is set once the caller is known. */
export type Environment = { Bindings: HttpBindings; Variables: { project?: string } };
export type App = Hono<Environment>;

export interface HttpServer {
  url: string;
  /** Stops listening, and gives the requests in flight a few seconds to finish. */
  close(): Promise<void>;
}

/** A slow client holds memory, so it is timed out. Idle connections outlast a load balancer's usual 60 seconds. */
const TIMEOUTS = { headersTimeout: 10_000, connectionsCheckingInterval: 1000, keepAliveTimeout: 65_000 };
const MAX_CONNECTIONS = 10_000;
const CLOSE_TIMEOUT_MS = 5000;

/** Binds the port at once, so that a conflict shows before anything else starts. Requests wait until `app` resolves. */
export async function listen({ host, port, tls, requestTimeoutMs }: Settings, app: Promise<App>): Promise<HttpServer> {
  const listener = getRequestListener(async (request, bindings) =>
    (await app).fetch(request, bindings as HttpBindings),
  );
  const options = {
    ...TIMEOUTS,
    headersTimeout: Math.min(TIMEOUTS.headersTimeout, requestTimeoutMs),
    requestTimeout: requestTimeoutMs,
  };
  const server: Server = tls ? createTlsServer({ ...options, ...tls }, listener) : createServer(options, listener);
  server.maxConnections = MAX_CONNECTIONS;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    throw new UserError(
      taken
        ? `port ${port} is taken: stop what listens there, or choose another with --port`
        : `cannot listen on ${host}, port ${port} (${errorMessage(error)}): check --host and --port`,
    );
  }
  return {
    url: `${tls ? "https" : "http"}://${reachableName(host)}:${(server.address() as AddressInfo).port}`,
    async close() {
      const idle = setInterval(() => server.closeIdleConnections(), 50);
      const forceTimer = setTimeout(() => server.closeAllConnections(), CLOSE_TIMEOUT_MS);
      await once(server.close(), "close");
      clearInterval(idle);
      clearTimeout(forceTimer);
    },
  };
}

export const withBrackets = (host: string): string => (host.includes(":") ? `[${host}]` : host);
export const reachableName = (host: string): string =>
  host === "0.0.0.0" || host === "::" ? "localhost" : withBrackets(host);
