/**
 * OpenAI's and Anthropic's clients keep the `fetch` that they find when they are built, so a client that was built
 * before the SDK's import is not traced. Until the first call is traced, this file watches undici's diagnostics channel
 * for such requests and warns.
 */
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { endpointAt } from "../apis/recognise.ts";
import { safely, warn } from "../warn.ts";

const CHANNEL = "undici:request:create";

let isWatching = false;

function onRequest(message: unknown): void {
  safely(() => {
    const { method, path, headers } = (message as { request: { method: string; path: string; headers: unknown } })
      .request;
    if (method !== "POST" || !endpointAt(path.replace(/\?.*/, "")) || !/x-stainless/i.test(String(headers))) return;
    const advice = "Import @runlight/sdk/register before the client is built, and leave it the global fetch.";
    warn("bypass", `a model call was not traced. ${advice}`);
  });
}

export function watchForUntracedCalls(): void {
  isWatching = true;
  subscribe(CHANNEL, onRequest);
}

export function stopWatchingForUntracedCalls(): void {
  if (isWatching) unsubscribe(CHANNEL, onRequest);
  isWatching = false;
}
