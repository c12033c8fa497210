/** Where the user is. All that a page shows follows from this, so its address can be pasted to someone else. */
import { Store } from "./store.ts";

export interface Place {
  path: string;
  query: URLSearchParams;
}

/** `undefined` and an empty list remove a parameter. */
export type Changes = Record<string, string | string[] | undefined>;

/** Browsers refuse a burst of changes to the address, such as a held arrow key makes. */
const SETTLE_MS = 150;

function placeOf(hash: string): Place {
  const [, path = "", query] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  try {
    return { path: decodeURIComponent(path) || "/", query: new URLSearchParams(query) };
  } catch {
    return { path, query: new URLSearchParams(query) };
  }
}

export const place = new Store(placeOf(location.hash));

let pendingWrite: number | undefined;
addEventListener("hashchange", () => {
  clearTimeout(pendingWrite);
  place.set(placeOf(location.hash));
});

export function hrefOf(path: string, changes: Changes = {}, base?: URLSearchParams): string {
  const query = new URLSearchParams(base);
  for (const [name, values = []] of Object.entries(changes)) {
    query.delete(name);
    for (const value of [values].flat()) query.append(name, value.toWellFormed());
  }
  const encoded = path.toWellFormed().split("/").map(encodeURIComponent).join("/");
  return `#${encoded}${query.size > 0 ? "?" : ""}${String(query).replaceAll("%3A", ":")}`;
}

export const here = (changes: Changes): string => hrefOf(place.value.path, changes, place.value.query);

export function go(href: string): void {
  clearTimeout(pendingWrite);
  if (href !== location.hash) history.pushState(null, "", href);
  place.set(placeOf(href));
}

/** Changes the address without a new entry in the history. */
export function amend(changes: Changes): void {
  const href = here(changes);
  place.set(placeOf(href));
  clearTimeout(pendingWrite);
  pendingWrite = window.setTimeout(() => history.replaceState(null, "", href), SETTLE_MS);
}

export const runHref = (runId: string, stepId = ""): string => hrefOf(`/runs/${runId}`, { step: stepId || undefined });
