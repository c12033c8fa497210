import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { ApiError } from "../http/api-error.ts";

/** Public DNS cannot resolve these names, so an attacker cannot serve a web page from one. */
const PRIVATE_NAME = /^[^.]+$|\.(localhost|local|internal|svc)$/;

/** Prevents DNS rebinding, where a web page points its own host name at the collector. With keys it is not needed. */
export function checkHost({ host = "" }: IncomingHttpHeaders, allowed: string[]): void {
  const name = host
    .toLowerCase()
    .replace(/:\d+$/, "")
    .replace(/^\[(.*)\]$/, "$1");
  if (name === "" || isIP(name) || PRIVATE_NAME.test(name) || allowed.includes(name)) return;
  throw new ApiError(403, "this host name is not the collector's: set keys, or start it with --allow-hosts NAME");
}

/** Rejects requests from another site's scripts and forms. A link to the console from another site still works. */
export function checkOrigin(headers: IncomingHttpHeaders): void {
  const { origin, host } = headers;
  if (origin === undefined || headers["sec-fetch-site"] === "same-origin") return;
  if (URL.canParse(origin) && new URL(origin).host === host?.toLowerCase()) return;
  throw new ApiError(403, "requests from another site's pages are not allowed");
}

/**
 * A browser sends a session's cookie with some requests that other pages make, such as those of another subdomain or port.
 * A change must therefore prove that the console asked for it, and a read must not say that another page did.
 */
export function checkOwnPage(
  { method, headers }: Pick<IncomingMessage, "method" | "headers">,
  consoleUrl: string,
): void {
  const site = headers["sec-fetch-site"];
  const isRead = method === "GET" || method === "HEAD";
  if (site === "same-origin" || (isRead && site === "none")) return;
  if (site === undefined && (isRead || headers.origin === new URL(consoleUrl).origin)) return;
  throw new ApiError(403, "a session works only in the console's own pages: a script or another site needs a key");
}
