/** What belongs to the person rather than to the link, and so stays in the browser. */
import { localZone } from "../../src/input/time.ts";
import { Store } from "./store.ts";

export interface Preferences {
  theme: "light" | "dark";
  zone: string;
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");
/** Stands in where the browser denies storage. */
const chosen = new Map<string, string>();

function saved(name: string): string | null {
  try {
    return chosen.get(name) ?? localStorage.getItem(`runlight.${name}`);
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

export function prefer(name: keyof Preferences, value: string): void {
  chosen.set(name, value);
  try {
    localStorage.setItem(`runlight.${name}`, value);
  } catch {
    // The choice then lasts until the page is closed.
  }
  preferences.set(apply());
}
