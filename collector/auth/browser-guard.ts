import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { ApiError } from "../http/api-error.ts";

/** Names that no public DNS record can claim, so a web page cannot have been loaded from them by a stranger. */
const PRIVATE_NAME = /^[^.]+$|\.(localhost|local|internal|svc)$/;

/** Stops a page from pointing its own name at the collector (DNS rebinding). Keys make this needless. */
export function checkHost({ host = "" }: IncomingHttpHeaders, allowed: string[]): void {
  const name = host
    .toLowerCase()
    .replace(/:\d+$/, "")
    .replace(/^\[(.*)\]$/, "$1");
  if (name === "" || isIP(name) || PRIVATE_NAME.test(name) || allowed.includes(name)) return;
  throw new ApiError(403, "this host name is not the collector's: set keys, or start it with --allow-hosts NAME");
}

/** Stops another site's scripts and forms. A link to the console from another site still works. */
export function checkOrigin(headers: IncomingHttpHeaders): void {
  const { origin, host } = headers;
  if (origin === undefined || headers["sec-fetch-site"] === "same-origin") return;
  if (URL.canParse(origin) && new URL(origin).host === host?.toLowerCase()) return;
  throw new ApiError(403, "requests from another site's pages are not allowed");
}
