import { STATUS_CODES } from "node:http";
import { unescape as decodePercent } from "node:querystring";
import manifest from "../../package.json" with { type: "json" };
import type { Receiver } from "./receivers/receiver.ts";

/** `error` quotes neither the URL nor the reply, either of which can hold a secret. */
export type Delivery =
  | { outcome: "delivered" }
  | { outcome: "failed"; error: string; retryAfterMs?: number }
  /** The same request would be refused again. */
  | { outcome: "rejected"; error: string };

/** Three attempts that time out, and the pauses between them, fit in 30 seconds. */
export const TIMEOUT_MS = 8000;

/** The errors of Slack's incoming webhooks that tell a person what to fix. */
const SLACK_ERRORS =
  /^(action_prohibited|channel_is_archived|channel_not_found|invalid_(blocks|payload|token)|no_(active_hooks|service|service_id|team|text)|posting_to_general_channel_denied|team_disabled)$/;

export async function post(
  receiver: Pick<Receiver, "url" | "headers">,
  body: unknown,
  stop?: AbortSignal,
): Promise<Delivery> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(requestOf(receiver, body), {
      signal: stop ? AbortSignal.any([stop, timeout]) : timeout,
    });
    const { status, headers } = response;
    const reply = await firstChunk(response, response.ok);
    if (response.ok) return { outcome: "delivered" };
    const error = `HTTP ${status} (${SLACK_ERRORS.test(reply) ? reply : (STATUS_CODES[status] ?? "unknown")})`;
    if (status !== 408 && status !== 429 && status < 500) return { outcome: "rejected", error };
    return { outcome: "failed", error, retryAfterMs: retryAfterMs(headers.get("retry-after") ?? "") };
  } catch (error) {
    if (timeout.aborted) return { outcome: "failed", error: `no reply in ${TIMEOUT_MS / 1000} seconds` };
    const code = /^[A-Z_\d]+$/.exec((error as { cause?: { code?: string } }).cause?.code ?? "")?.[0];
    return { outcome: "failed", error: `the connection failed${code ? ` (${code})` : ""}` };
  }
}

function requestOf({ url: address, headers: own = {} }: Pick<Receiver, "url" | "headers">, body: unknown): Request {
  const url = new URL(address);
  const headers = new Headers({ "content-type": "application/json", "user-agent": `runlight/${manifest.version}` });
  if (url.username || url.password)
    headers.set(
      "authorization",
      `Basic ${Buffer.from(decodePercent(`${url.username}:${url.password}`)).toString("base64")}`,
    );
  url.username = url.password = "";
  for (const [name, value] of Object.entries(own)) headers.set(name, value);
  // Following a redirect would hand the headers to another host, or turn the POST into a GET that looks like a success.
  return new Request(url, { method: "POST", headers, body: JSON.stringify(body), redirect: "manual" });
}

/** Reads no further, because a reply can be endless. */
async function firstChunk({ body }: Response, skip: boolean): Promise<string> {
  const reader = body?.getReader();
  const chunk = skip ? undefined : await reader?.read().catch(() => undefined);
  await reader?.cancel().catch(() => {});
  return Buffer.from(chunk?.value ?? [])
    .toString()
    .trim();
}

/** The header holds seconds or a date. */
export function retryAfterMs(header: string): number | undefined {
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms >= 0 ? ms : undefined;
}
