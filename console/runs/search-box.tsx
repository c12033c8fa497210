import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import type { Range } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { ErrorMessage } from "../components/status-messages.tsx";
import { count } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { appLocation, currentHref, navigate, replaceQuery } from "../state/location.ts";
import { seesContent } from "../state/session.ts";
import { apiFilters } from "./run-filters.tsx";
import {
  bestScope,
  currentSearch,
  filterValue,
  replaceSearch,
  SCOPES,
  type Scope,
  type Search,
  termKinds,
} from "./search-scopes.ts";

interface Props {
  range: Range | undefined;
  /** How many runs the list has, once that is known in full. */
  total: number | undefined;
}

/** The search box works out whether it was given an id, a name or a phrase. The links after it choose otherwise. */
export function SearchBox({ range, total }: Props) {
  const search = currentSearch(appLocation.value.query);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = search?.term ?? "";
  }, [search?.term]);
  useShortcuts({ "/": () => input.current?.select() });

  const pending = useRef<AbortController>(null);
  useEffect(() => () => pending.current?.abort(), []);
  const [error, setError] = useState<string>();
  /** A phrase that is looked for in names and findings if no message has it. */
  const guessedPhrase = useRef("");

  async function submit(term: string): Promise<void> {
    pending.current?.abort();
    pending.current = new AbortController();
    const { signal } = pending.current;
    setError(undefined);
    try {
      const kinds = term && range ? await termKinds(term, range, signal) : undefined;
      if (signal.aborted) return;
      const next = term ? { scope: kinds ? bestScope(kinds) : "text", term, spelling: kinds?.spelling } : undefined;
      // The runs of user-90 are no answer to a search for user-9.
      guessedPhrase.current = next?.scope === "text" && !kinds?.partOfId ? term : "";
      navigate(currentHref(replaceSearch(currentSearch(appLocation.value.query), next)));
    } catch (error) {
      if (!signal.aborted) setError((error as Error).message);
    }
  }

  const filters = otherFilters(search);
  const counted = useRequest(
    async (signal) => search && range && countByScope(search.term, filters, range, signal),
    [search?.term, String(filters), range],
  );
  const { counts, spelling = search?.spelling } = (counted.loading ? undefined : counted.value) ?? {};
  useEffect(() => {
    if (search?.scope !== "text" || search.term !== guessedPhrase.current || total === undefined || !counts) return;
    // While neither finds anything, the guess stays open for a wider range.
    if (total > 0 || counts.q) guessedPhrase.current = "";
    if (total === 0 && counts.q) replaceQuery(replaceSearch(search, { ...search, scope: "q", spelling }));
  }, [total, counts]);

  return (
    <>
      <input
        ref={input}
        type="search"
        class="wide"
        aria-label="Search runs"
        placeholder={`Search by ${seesContent() ? "a phrase that was said, an order number, " : ""}a user, an id or a name  ( / )`}
        onInput={({ currentTarget }) => currentTarget.value === "" && submit("")}
        onKeyDown={(event) => event.key === "Enter" && !event.isComposing && submit(event.currentTarget.value.trim())}
      />
      {error && <ErrorMessage error={error} />}
      {search && <ScopeLinks search={{ ...search, spelling }} counts={{ ...counts, [search.scope]: total }} />}
    </>
  );
}

/** `counts` has a key for `user` and `conversation` only if the term is such an id. */
function ScopeLinks({ search, counts }: { search: Search; counts: Partial<Record<Scope, number>> }) {
  const scopes = (Object.keys(SCOPES) as Scope[]).filter(
    (scope) => scope in counts || (scope === "text" && seesContent()) || scope === "q",
  );
  return (
    <div class="search-scopes">
      <span class="faint">Search in</span>
      <div class="segments">
        {scopes.map((scope) => (
          <a
            key={scope}
            href={currentHref(replaceSearch(search, { ...search, scope }))}
            aria-current={scope === search.scope}
          >
            {SCOPES[scope]}
            {counts[scope] !== undefined && ` (${count(counts[scope])})`}
          </a>
        ))}
      </div>
    </div>
  );
}

function otherFilters(search: Search | undefined): URLSearchParams {
  const filters = apiFilters();
  for (const name of ["sort", "offset", search?.scope ?? ""]) filters.delete(name);
  return filters;
}

/** Messages are not counted here, because that is the one search that can take long. */
async function countByScope(term: string, filters: URLSearchParams, range: Range, signal: AbortSignal) {
  const kinds = await termKinds(term, range, signal);
  const scopes = (["user", "conversation", "q"] as const).filter((scope) => scope === "q" || kinds[scope]);
  const countIn = async (scope: Scope) => {
    const query = new URLSearchParams(filters);
    query.set(scope, filterValue({ scope, term, spelling: kinds.spelling }));
    const { total } = await get<RunList>(`runs?${query}&from=${range.from}&to=${range.to}&limit=1`, signal);
    return [scope, total] as const;
  };
  const counts = Object.fromEntries(await Promise.all(scopes.map(countIn))) as Partial<Record<Scope, number>>;
  return { counts, spelling: kinds.spelling };
}
