/** Where in the console a person is. A place has no host and no path, so returning to it cannot lead anywhere else. */
export interface Place {
  project?: string;
  /** The fragment of the console's address, such as `#/runs?agent=support`. */
  page?: string;
}

/** A place travels in a cookie during a sign-in, so the tab itself keeps the parameters of a longer page. */
export const MAX_PAGE_LENGTH = 1000;
/** The key of that page in `sessionStorage`. */
export const LONG_PAGE_KEY = "runlight.page";

/** Reads what `placeQuery` wrote. A browser's own fragment is printable ASCII. */
export function placeOf({ project = "", page = "" }: Record<string, string | undefined>): Place {
  return {
    project: project.slice(0, 100) || undefined,
    page: /^#\/[ -~]*$/.test(page) && page.length <= MAX_PAGE_LENGTH ? page : undefined,
  };
}

/** The query and the fragment that open the place, to follow the console's address. */
export function placeSuffix({ project, page = "" }: Place): string {
  const url = new URL("https://console.invalid/");
  if (project) url.searchParams.set("project", project);
  url.hash = page;
  return url.search + url.hash;
}

/** The query that passes the place to a route of the sign-in. */
export function placeQuery({ project, page }: Place, more: Record<string, string> = {}): string {
  const query = String(new URLSearchParams({ ...(project && { project }), ...(page && { page }), ...more }));
  return query && `?${query}`;
}
