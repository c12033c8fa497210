/** What people have said about problems: their statuses and their comments. */
import type { Database } from "./database.ts";
import { State, type StateKind } from "./state.ts";

export const PROBLEM_STATUSES: StateKind = { name: "problem-status", keepsHistory: true };
/** A comment by itself is kept apart, so that it does not move the time at which the problem was resolved. */
const PROBLEM_COMMENTS: StateKind = { name: "problem-comment", keepsHistory: true };

export interface ProblemNote {
  status?: "open" | "resolved" | "ignored";
  comment?: string;
}

export interface ProblemEvent {
  at: string;
  by: string;
  status: NonNullable<ProblemNote["status"]> | null;
  comment: string;
}

export const MAX_HISTORY = 200;

export function noteProblems(
  database: Database,
  ids: string[],
  note: ProblemNote,
  by: string,
  at?: number,
): Promise<void> {
  const state = new State<ProblemNote>(database, note.status ? PROBLEM_STATUSES : PROBLEM_COMMENTS);
  return state.write(new Map(ids.map((id) => [id, note])), by, at);
}

/** Newest first. */
export async function problemHistory(database: Database, id: string): Promise<ProblemEvent[]> {
  const kinds = [PROBLEM_STATUSES, PROBLEM_COMMENTS];
  const changes = await Promise.all(
    kinds.map((kind) => new State<ProblemNote>(database, kind).history(id, MAX_HISTORY)),
  );
  return changes
    .flat()
    .sort((a, b) => b.changedAt - a.changedAt)
    .slice(0, MAX_HISTORY)
    .map(({ changedAt, changedBy, value }) => ({
      at: new Date(changedAt).toISOString(),
      by: changedBy,
      status: value?.status ?? null,
      comment: value?.comment ?? "",
    }));
}
