import { Store } from "./store.ts";

/** The width below which the style sheets lay a page out for a phone. */
const narrow = matchMedia("(width < 560px)");

export const isPhone = new Store(narrow.matches);
narrow.addEventListener("change", () => isPhone.set(narrow.matches));
