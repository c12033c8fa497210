/**
 * One search box serves four filters of the API. The URL holds the filter itself, so a link means the same to the console
 * and to the API, and `in` notes that the box set the filter `user` or `conversation`. The filter `q` matches a label
 * or a run id only as it is stored, so it holds that spelling, and `typed` holds the reader's.
 */

import { LABELS } from "../../src/detectors/catalogue.ts";
import { labelMeant, spellingKey } from "../../src/input/label-spelling.ts";
import type { Range } from "../../src/input/time.ts";
import { TERM_KINDS } from "../../src/sql/console-queries.ts";
import { select } from "../api.ts";
import type { QueryChanges } from "../state/location.ts";
import { seesContent } from "../state/session.ts";

export const SCOPES = {
  user: "User",
  conversation: "Conversation",
  text: "Messages and tool calls",
  q: "Ids, names and findings",
} as const;
export type Scope = keyof typeof SCOPES;

export interface Search {
  scope: Scope;
  term: string;
  /** How the label or the id that the term means is stored. */
  spelling?: string;
}

/** What a term is to the runs of a time range. Other filters are ignored, because they do not change what an id is. */
export interface TermKinds {
  user: boolean;
  conversation: boolean;
  /** The whole of a name or a label, or the start of a run's or a trace's id. */
  name: boolean;
  /** A part of some user's or conversation's id, as `user-9` is of `user-90`. */
  partOfId: boolean;
  /** The term as it is stored, such as `false_success` for "False success". */
  spelling: string;
}

export async function termKinds(term: string, range: Range, signal: AbortSignal): Promise<TermKinds> {
  type Row = Omit<TermKinds, "spelling"> & { storedLabels: string[]; storedPrefix: string };
  const { rows } = await select<Row>(TERM_KINDS, { term, ...range }, signal);
  const { storedLabels, storedPrefix, ...kinds } = rows[0] as Row;
  const label = labelMeant(term, storedLabels);
  // A built-in label that no run in this range has may be found in a wider one.
  const spelling = label ?? (storedPrefix || labelMeant(term, Object.keys(LABELS))) ?? term;
  return { ...kinds, name: kinds.name || label !== undefined, spelling };
}

/** The most exact meaning wins. Whatever is no id or name is a phrase, for those who may read messages. */
export const bestScope = ({ user, conversation, name }: TermKinds): Scope =>
  user ? "user" : conversation ? "conversation" : name || !seesContent() ? "q" : "text";

/** The filter `q` as the reader typed it. Another control may have changed the filter since. */
export function typedName(query: URLSearchParams): string {
  const [stored, typed] = [query.get("q") ?? "", query.get("typed") ?? ""];
  return stored && typed && spellingKey(typed) === spellingKey(stored) ? typed : stored;
}

export function currentSearch(query: URLSearchParams): Search | undefined {
  const scopes: Scope[] = ["text", "q"];
  const noted = query.get("in");
  if (noted === "user" || noted === "conversation") scopes.unshift(noted);
  const scope = scopes.find((each) => query.get(each));
  if (scope === "q") return { scope, term: typedName(query), spelling: query.get("q") ?? "" };
  return scope && { scope, term: query.get(scope) ?? "" };
}

export const filterValue = ({ scope, term, spelling = term }: Search): string => (scope === "q" ? spelling : term);

/** The changes to the URL that replace one search with another, or with none. */
export const replaceSearch = (current: Search | undefined, next?: Search): QueryChanges => ({
  ...(current && { [current.scope]: undefined }),
  ...(next && { [next.scope]: filterValue(next) }),
  typed: next && filterValue(next) !== next.term ? next.term : undefined,
  in: next?.scope === "user" || next?.scope === "conversation" ? next.scope : undefined,
  offset: undefined,
});
