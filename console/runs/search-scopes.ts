/**
 * One search box serves four filters of the API. The URL holds the filter itself, so a link means the same to the console
 * and to the API, and `in` notes that the box set the filter `user` or `conversation`.
 */
import type { Range } from "../../src/input/time.ts";
import { select } from "../api.ts";
import type { QueryChanges } from "../state/location.ts";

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
}

/** What a term is to the runs of a time range. Other filters are ignored, because they do not change what an id is. */
export interface TermKinds {
  user: boolean;
  conversation: boolean;
  /** The whole of a name or a label, or the start of a run's or a trace's id. */
  name: boolean;
  /** A part of some user's or conversation's id, as `user-9` is of `user-90`. */
  partOfId: boolean;
}

const TERM_KINDS = `WITH {term:String} AS term
SELECT
  toBool(max(user_id = term)) AS user,
  toBool(max(conversation_id = term)) AS conversation,
  toBool(max(has([run_id, agent, release, external_id, task_id], term) OR has(labels, term) OR has(models, term)
    OR (length(term) >= 8 AND (startsWith(run_id, term) OR startsWith(trace_id, lower(term)))))) AS name,
  toBool(max(positionCaseInsensitiveUTF8(concat(user_id, ' ', conversation_id), term) > 0)) AS partOfId
FROM runs
WHERE ended_at >= fromUnixTimestamp64Milli({from:Int64})
  AND started_at <= fromUnixTimestamp64Milli({to:Int64})
  AND started_at >= (
    SELECT toStartOfHour(min(times.started_at)) FROM run_times AS times
    WHERE times.ended_at >= fromUnixTimestamp64Milli({from:Int64}))`;

export async function termKinds(term: string, range: Range, signal: AbortSignal): Promise<TermKinds> {
  const { rows } = await select<TermKinds>(TERM_KINDS, { term, ...range }, signal);
  return rows[0] as TermKinds;
}

/** The most exact meaning wins. Whatever is no id or name is a phrase. */
export const bestScope = ({ user, conversation, name }: TermKinds): Scope =>
  user ? "user" : conversation ? "conversation" : name ? "q" : "text";

export function currentSearch(query: URLSearchParams): Search | undefined {
  const scopes: Scope[] = ["text", "q"];
  const noted = query.get("in");
  if (noted === "user" || noted === "conversation") scopes.unshift(noted);
  const scope = scopes.find((each) => query.get(each));
  return scope && { scope, term: query.get(scope) ?? "" };
}

/** The changes to the URL that replace one search with another, or with none. */
export const replaceSearch = (current: Search | undefined, next?: Search): QueryChanges => ({
  ...(current && { [current.scope]: undefined }),
  ...(next && { [next.scope]: next.term }),
  in: next?.scope === "user" || next?.scope === "conversation" ? next.scope : undefined,
  offset: undefined,
});
