/** Hash routing. The URL holds all of a page's state, so a shared link opens the same view. */
import { Store } from "./store.ts";

export interface AppLocation {
  path: string;
  query: URLSearchParams;
}

/** `undefined` and an empty list remove a parameter. */
export type QueryChanges = Record<string, string | string[] | undefined>;

/** Browsers throttle `replaceState`, which a held arrow key would call too often. */
const DEBOUNCE_MS = 150;

function parseHash(hash: string): AppLocation {
  const [, path = "", query] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  try {
    return { path: decodeURIComponent(path) || "/", query: new URLSearchParams(query) };
  } catch {
    return { path, query: new URLSearchParams(query) };
  }
}

export const appLocation = new Store(parseHash(location.hash));

let pendingWrite: number | undefined;
addEventListener("hashchange", () => {
  clearTimeout(pendingWrite);
  appLocation.set(parseHash(location.hash));
});

export function queryOf(changes: QueryChanges, base?: URLSearchParams): URLSearchParams {
  const query = new URLSearchParams(base);
  for (const [name, values = []] of Object.entries(changes)) {
    query.delete(name);
    for (const value of [values].flat()) query.append(name, value.toWellFormed());
  }
  return query;
}

export function hrefOf(path: string, changes: QueryChanges = {}, base?: URLSearchParams): string {
  const query = queryOf(changes, base);
  const encoded = path.toWellFormed().split("/").map(encodeURIComponent).join("/");
  return `#${encoded}${query.size > 0 ? "?" : ""}${String(query).replaceAll("%3A", ":")}`;
}

export const currentHref = (changes: QueryChanges): string =>
  hrefOf(appLocation.value.path, changes, appLocation.value.query);

export function navigate(href: string): void {
  clearTimeout(pendingWrite);
  if (href !== location.hash) history.pushState(null, "", href);
  appLocation.set(parseHash(href));
}

/** Changes query parameters without adding an entry to the browser's history. */
export function replaceQuery(changes: QueryChanges): void {
  const href = currentHref(changes);
  appLocation.set(parseHash(href));
  clearTimeout(pendingWrite);
  pendingWrite = window.setTimeout(() => history.replaceState(null, "", href), DEBOUNCE_MS);
}

export const runHref = (runId: string, stepId = ""): string => hrefOf(`/runs/${runId}`, { step: stepId || undefined });

/** With `runId`, the page opens at that turn. */
export const conversationHref = (id: string, runId?: string): string => hrefOf(`/conversations/${id}`, { run: runId });

export const dashboardPath = (id: string): string => (id === "overview" ? "/" : `/dashboards/${id}`);
