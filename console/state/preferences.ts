/** Personal settings. They are kept in the browser, so that a shared link does not carry them. */
import { localZone } from "../../src/input/time.ts";
import { Store } from "./store.ts";

export interface Preferences {
  theme: "light" | "dark";
  zone: string;
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");
/** Keeps the settings when the browser blocks `localStorage`. */
const inMemory = new Map<string, string>();

function saved(name: string): string | null {
  try {
    return inMemory.get(name) ?? localStorage.getItem(`runlight.${name}`);
  } catch {
    return null;
  }
}

function apply(): Preferences {
  const theme = (saved("theme") ?? (systemDark.matches ? "dark" : "light")) === "dark" ? "dark" : "light";
  document.documentElement.dataset.theme = theme;
  return { theme, zone: saved("zone") === "UTC" ? "UTC" : localZone() };
}

export const preferences = new Store(apply());
systemDark.addEventListener("change", () => preferences.set(apply()));

export function setPreference(name: keyof Preferences, value: string): void {
  inMemory.set(name, value);
  try {
    localStorage.setItem(`runlight.${name}`, value);
  } catch {
    // The choice then lasts until the page is closed.
  }
  preferences.set(apply());
}
