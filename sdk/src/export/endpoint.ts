/** Turns the text of an endpoint variable into an address to connect to, or says what is wrong with it. */
import { isIPv6 } from "node:net";
import { warn } from "../warn.ts";

export interface Endpoint {
  /** Its scheme is `http` or `https`, also for gRPC. */
  url: string;
  /** A Unix socket to connect to, in place of the URL's host. */
  socketPath?: string;
  /** Why nothing can be sent. It never quotes the endpoint, which may hold a password. */
  problem?: string;
}

/** gRPC's own default for a target without a port, with or without TLS. */
const GRPC_PORT = "443";
const GRPC_FORMS = "host:port, http://host:port, https://host:port, dns:///host:port or unix:///path";

const invalid = (problem: string): Endpoint => ({ url: "", problem });

export const hasHttpScheme = (text: string): boolean => /^https?:\/\//i.test(text);

export function httpEndpoint(variable: string, url: string): Endpoint {
  if (!hasHttpScheme(url)) return invalid(`${variable} must start with http:// or https://.`);
  return URL.canParse(url) ? { url } : invalid(`${variable} has an invalid host or port.`);
}

/** Accepts a URL or a gRPC target name. `isInsecure` counts only if the scheme does not decide on TLS. */
export function grpcEndpoint(variable: string, text: string, isInsecure: boolean): Endpoint {
  if (hasHttpScheme(text)) return httpEndpoint(variable, text);
  const [, prefix = "", rest = text] = /^(unix|unix-abstract|dns|ipv[46]|[\w-]+(?=:\/\/)):(.*)$/i.exec(text) ?? [];
  const scheme = prefix.toLowerCase();
  const protocol = isInsecure && scheme !== "grpcs" ? "http" : "https";
  const reject = (reason: string) => invalid(`${variable} ${reason}. A gRPC endpoint is ${GRPC_FORMS}.`);

  if (scheme === "unix" || scheme === "unix-abstract") {
    const path = rest.replace(/^\/\/\/?/, "/");
    if (path === "" || path === "/") return reject("names no socket");
    return { url: `${protocol}://localhost`, socketPath: scheme === "unix" ? path : `\0${path}` };
  }
  if (scheme === "dns" && /^\/\/[^/]+\/./.test(rest)) return reject("names a DNS server, which the SDK cannot use");
  if (!["", "dns", "ipv4", "ipv6", "passthrough", "grpc", "grpcs"].includes(scheme)) {
    if (rest.startsWith("///")) return reject(`has the scheme ${scheme}, which the SDK cannot resolve`);
    // OpenTelemetry's exporter also warns and goes on.
    warn("scheme", `${variable} has the unknown scheme ${scheme}, which is ignored. A gRPC endpoint is ${GRPC_FORMS}.`);
  }

  // A path means nothing to gRPC. Of a list of addresses, only the first is used.
  const [address = ""] = rest.replace(/^\/{2,3}/, "").split(scheme.startsWith("ipv") ? "," : "/");
  const host = isIPv6(address) ? `[${address}]` : address.replace(/^(?=:\d+$)/, "localhost");
  const url = `${protocol}://${host}${/:\d+$/.test(host) ? "" : `:${GRPC_PORT}`}`;
  return URL.canParse(url) ? { url } : reject("has an invalid host or port");
}
