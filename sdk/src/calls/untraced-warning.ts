/**
 * OpenAI's and Anthropic's clients keep the `fetch` that they find when they are built. One that was built before our
 * import would go untraced in silence, so until a call reaches the hook, Node's own notices of requests are watched.
 */
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { endpointAt } from "../apis/recognise.ts";
import { guarded, warn } from "../warn.ts";

const CHANNEL = "undici:request:create";

let isWatching = false;

function notice(message: unknown): void {
  guarded(() => {
    const { method, path, headers } = (message as { request: { method: string; path: string; headers: unknown } })
      .request;
    if (method !== "POST" || !endpointAt(path.replace(/\?.*/, "")) || !/x-stainless/i.test(String(headers))) return;
    const advice = "Import @runlight/sdk/register before the client is built, and leave it the global fetch.";
    warn("bypass", `a model call was not traced. ${advice}`);
  });
}

export function watchForBypass(): void {
  isWatching = true;
  subscribe(CHANNEL, notice);
}

export function stopWatchingForBypass(): void {
  if (isWatching) unsubscribe(CHANNEL, notice);
  isWatching = false;
}
