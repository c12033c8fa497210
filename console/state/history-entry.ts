/** What the console remembers about each entry of the browser's history, besides its URL, so that Back finds it again. */
import { useState } from "preact/hooks";

type Memory = Record<string, unknown>;

const STORAGE_KEY = "runlight.history";
/** Browsers keep about 50 entries. */
const MAX_STORED_ENTRIES = 100;

function loadMemories(): Map<string, Memory> {
  try {
    return new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]"));
  } catch {
    return new Map();
  }
}

const memories = loadMemories();
let entryId = "";

addEventListener("pagehide", () => {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...memories].slice(-MAX_STORED_ENTRIES)));
  } catch {
    // Without storage, a reload starts afresh.
  }
});

/** Gives the browser's current entry the id of the one that is shown. */
export const markEntry = (): void => history.replaceState({ entryId }, "");

/** Must be called whenever the browser has moved to another entry. */
export function enterEntry(): void {
  entryId = history.state?.entryId ?? `${Date.now()}-${Math.random()}`;
  markEntry();
}

export const recall = <Value>(name: string) => memories.get(entryId)?.[name] as Value | undefined;

export function remember(name: string, value: unknown): void {
  memories.set(entryId, { ...memories.get(entryId), [name]: value });
}

/** State that belongs to the current entry: a new entry starts without it, and Back brings it back. It must be JSON. */
export function useEntryState<Value>(name: string): [Value | undefined, (value: Value | undefined) => void] {
  const [, render] = useState({});
  const set = (value: Value | undefined) => {
    remember(name, value);
    render({});
  };
  return [recall<Value>(name), set];
}
