/**
 * Brings the reader back to their place after Back or Forward. The browser cannot, because it restores the position
 * before the page has loaded its rows.
 */
import { recall, remember } from "./history-entry.ts";

interface Position {
  top: number;
  /** The offsets of the tables that scroll by themselves. */
  tables: [left: number, top: number][];
  /** The link that was followed, and its distance from the top of the window. New rows may have moved it since. */
  link?: { href: string; top: number };
}

const NAME = "position";
const BUSY = "main :is(.loading, [aria-busy=true])";
const USER_INPUTS = ["wheel", "touchstart", "pointerdown", "keydown"];
const MAX_WAIT_MS = 30_000;

const tables = () => [...document.querySelectorAll("main .scroll")];
const topOf = (element: Element): number => element.getBoundingClientRect().top;

let followed: Element | null | undefined;
let nextFrame: number | undefined;

function stopRestoring(): void {
  if (nextFrame !== undefined) cancelAnimationFrame(nextFrame);
  nextFrame = undefined;
}

history.scrollRestoration = "manual";
for (const input of USER_INPUTS) addEventListener(input, stopRestoring, { capture: true, passive: true });
addEventListener(
  "click",
  ({ target }) => {
    if (target instanceof Element)
      followed = target.closest("main a[href]") ?? target.closest(".linked")?.querySelector("a[href]");
  },
  { capture: true },
);

/** Must be called while the page that is being left is still shown. */
export function savePosition(): void {
  // A page that is still loading is not yet where the reader left it.
  if (nextFrame === undefined) {
    const link = followed?.isConnected
      ? { href: followed.getAttribute("href") ?? "", top: topOf(followed) }
      : undefined;
    const offsets = tables().map(({ scrollLeft, scrollTop }): [number, number] => [scrollLeft, scrollTop]);
    remember(NAME, { top: scrollY, tables: offsets, link } satisfies Position);
  }
  stopRestoring();
  followed = undefined;
}

/** Whether the reader has come back to this page, so that it must not scroll by itself. */
export const hasSavedPosition = (): boolean => recall(NAME) !== undefined;

/** Keeps the saved position, if there is one, until the page has loaded or the reader takes over. */
export function restorePosition(): void {
  const position = recall<Position>(NAME);
  if (!position) return;
  const deadline = performance.now() + MAX_WAIT_MS;
  const restore = () => {
    scrollTo(0, position.top);
    for (const [index, table] of tables().entries()) table.scrollTo(...(position.tables[index] ?? [0, 0]));
    const isLoading = document.querySelector(BUSY) !== null && performance.now() < deadline;
    nextFrame = isLoading ? requestAnimationFrame(restore) : undefined;
    if (!isLoading && position.link) returnToLink(position.link);
  };
  nextFrame = requestAnimationFrame(restore);
}

/** The focus marks the row, and lets the keyboard continue from it. */
function returnToLink({ href, top }: NonNullable<Position["link"]>): void {
  const [nearest] = [...document.querySelectorAll<HTMLElement>("main a[href]")]
    .filter((link) => link.getAttribute("href") === href)
    .sort((a, b) => Math.abs(topOf(a) - top) - Math.abs(topOf(b) - top));
  if (!nearest) return;
  scrollBy(0, topOf(nearest) - top);
  nearest.focus({ preventScroll: true });
}
