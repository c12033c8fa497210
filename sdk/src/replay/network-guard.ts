/** Blocks model calls that bypass the SDK during a replay, because a real response could trigger real tools. */
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";
import { endpointAt } from "../apis/recognise.ts";
import type { ReplaySession } from "./session.ts";

/** Set while the player itself calls the live model. Those calls are allowed. */
export const liveCallContext = new AsyncLocalStorage<true>();

export function blockUninstrumentedCalls(session: ReplaySession): void {
  const inspect = (method: string, target: string, headers: unknown) => {
    const path = target.replace(/\?.*/, "");
    if (method !== "POST" || !endpointAt(path) || liveCallContext.getStore()) return;
    // Many APIs other than Anthropic's and Google's also have a path that ends in /messages or /interactions.
    if (/\/messages\/?$/.test(path) && !/anthropic-version/i.test(JSON.stringify(headers))) return;
    if (/\/interactions\/?$/.test(path) && !/x-goog-/i.test(JSON.stringify(headers))) return;
    const advice = "Import @runlight/sdk/register before the client is built, and let the client use the global fetch";
    session.refuse(`the command called a model (${path}) without the SDK, and was stopped. ${advice}`);
  };
  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: { method: string; path: string; headers: unknown } };
    inspect(request.method, request.path, request.headers);
  });
  subscribe("http.client.request.start", (message) => {
    const { request } = message as { request: ClientRequest };
    inspect(request.method, request.path, request.getHeaderNames());
  });
}
