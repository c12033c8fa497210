/**
 * The project is in the query of the page's address, before the fragment. Every link within the console thus keeps it,
 * each tab has its own, and changing it loads the page afresh, so nothing of another project stays on the screen.
 */
import { LONG_PAGE_KEY, MAX_PAGE_LENGTH, type Place, placeSuffix } from "../../src/output/place.ts";

export const chosenProject = (): string | undefined => new URLSearchParams(location.search).get("project") || undefined;

/** Names the project in an address that had none. */
export function setProject(project: string): void {
  history.replaceState(history.state, "", location.pathname + placeSuffix({ project, page: location.hash }));
}

/** Where to return to after a sign-in. */
export function placeToReturnTo(): Place {
  const isLong = location.hash.length > MAX_PAGE_LENGTH;
  try {
    if (isLong) sessionStorage.setItem(LONG_PAGE_KEY, location.hash);
  } catch {
    // The page then opens without its parameters.
  }
  return { project: chosenProject(), page: isLong ? location.hash.split("?")[0] : location.hash };
}

function restoreLongPage(): void {
  try {
    const page = sessionStorage.getItem(LONG_PAGE_KEY);
    sessionStorage.removeItem(LONG_PAGE_KEY);
    if (page?.startsWith(`${location.hash}?`)) history.replaceState(history.state, "", page);
  } catch {
    // The browser blocks `sessionStorage`, so nothing was kept.
  }
}

/** Someone who writes a link may put `project` among the page's other parameters, and means the same. */
function moveProjectOutOfFragment(): boolean {
  const [, path, text] = /^([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const query = new URLSearchParams(text);
  const project = query.get("project");
  if (!project) return false;
  query.delete("project");
  const page = query.size > 0 ? `${path}?${query}` : path;
  history.replaceState(history.state, "", location.pathname + placeSuffix({ project, page }));
  return true;
}

restoreLongPage();
moveProjectOutOfFragment();
addEventListener("hashchange", (event) => {
  if (!moveProjectOutOfFragment()) return;
  // The router must not show the new page in the old project meanwhile.
  event.stopImmediatePropagation();
  location.reload();
});
