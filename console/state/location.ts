/** Hash routing. The URL holds all of a page's state, so a shared link opens the same view. */
import { enterEntry, markEntry } from "./history-entry.ts";
// It completes the address, before this module reads it.
import "./project.ts";
import { hasSavedPosition, restorePosition, savePosition } from "./scroll-position.ts";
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

let pendingWrite: { href: string; timer: number } | undefined;

function dropWrite(): void {
  clearTimeout(pendingWrite?.timer);
  pendingWrite = undefined;
}

function flushWrite(): void {
  if (pendingWrite) history.replaceState(history.state, "", pendingWrite.href);
  dropWrite();
}

function isShown(hash: string): boolean {
  const { path, query } = parseHash(hash);
  return path === appLocation.value.path && String(query) === String(appLocation.value.query);
}

/** Another page, or another page of a list, starts at the top. A change of filters leaves the reader where they are. */
function showEntry(): void {
  const [previous, next] = [appLocation.value, parseHash(location.hash)];
  dropWrite();
  savePosition();
  enterEntry();
  appLocation.set(next);
  if (hasSavedPosition()) restorePosition();
  else if (next.path !== previous.path || next.query.get("offset") !== previous.query.get("offset")) scrollTo(0, 0);
}

enterEntry();
addEventListener("hashchange", showEntry);
// A link leaves the entry before `hashchange` fires, so its URL must be complete by the time of the click.
addEventListener("click", flushWrite, { capture: true });
// A link to the page that is shown keeps the entry, but clears its state.
addEventListener("popstate", () => history.state === null && isShown(location.hash) && markEntry());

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
  flushWrite();
  if (isShown(href)) return;
  history.pushState(null, "", href);
  showEntry();
}

/** Changes query parameters without adding an entry to the browser's history. */
export function replaceQuery(changes: QueryChanges): void {
  const href = currentHref(changes);
  appLocation.set(parseHash(href));
  clearTimeout(pendingWrite?.timer);
  pendingWrite = { href, timer: window.setTimeout(flushWrite, DEBOUNCE_MS) };
}

export const runHref = (runId: string, stepId = ""): string => hrefOf(`/runs/${runId}`, { step: stepId || undefined });

/** With `runId`, the page opens at that turn. */
export const conversationHref = (id: string, runId?: string): string => hrefOf(`/conversations/${id}`, { run: runId });

export const dashboardPath = (id: string): string => (id === "overview" ? "/" : `/dashboards/${id}`);
