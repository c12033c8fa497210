import type { IncomingHttpHeaders } from "node:http";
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
