/**
 * Reviews are state, from which every analysis of a run copies them into the run's row. Readers use only that copy, so
 * it expires with its run. The state is needed for as long as the run can be analysed again.
 */
import { groupBy } from "../runs/group-by.ts";
import type { Review } from "../runs/review.ts";
import type { Database } from "./database.ts";
import { type AffectedTrace, Eraser } from "./erasure.ts";
import { inGroups } from "./records.ts";
import { State, type StateKind } from "./state.ts";
import type { Storage } from "./storage.ts";

const REVIEWS: StateKind = { name: "review", keepsHistory: false };

/** The state itself records who made a change, and when. */
export type ReviewValue = Omit<Review, "by" | "at">;

/** Takes the reviews by their keys. Null removes one. `at` backdates them, for the demo's history. */
export const saveReviews = (
  database: Database,
  changes: ReadonlyMap<string, ReviewValue | null>,
  by: string,
  at?: number,
): Promise<void> => new State<ReviewValue>(database, REVIEWS).write(changes, by, at);

/** Keeps the reviews in memory, so that an analysis pass costs one small query while nobody reviews. */
export class StoredReviews {
  readonly #database: Database;
  #checksum = "0 0";
  #byTrace = new Map<string, Review[]>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns all reviews, by trace id. */
  async load(): Promise<ReadonlyMap<string, Review[]>> {
    const [{ checksum = "" } = {}] = await this.#database.rows<{ checksum?: string }>(
      "SELECT concat(toString(count()), ' ', toString(max(version))) AS checksum FROM stored_state WHERE kind = {kind:String}",
      { kind: REVIEWS.name },
    );
    if (checksum === this.#checksum) return this.#byTrace;
    const entries = await new State<ReviewValue>(this.#database, REVIEWS).list();
    const reviews = entries.map(({ value, changedBy, changedAt }) => ({ ...value, by: changedBy, at: changedAt }));
    [this.#byTrace, this.#checksum] = [groupBy(reviews, ({ traceId }) => traceId), checksum];
    return this.#byTrace;
  }
}

/** A finding that has a review, with the key that the review is stored under. */
export type AppliedReview = { key: string } & Pick<Review, "stepId" | "label" | "correct" | "comment">;

export const appliedReviews = (database: Database, traceId: string, runId: string): Promise<AppliedReview[]> =>
  database.rows(
    `SELECT
       JSONExtractString(facts, 'key') AS key,
       JSONExtractString(facts, 'step_id') AS stepId,
       JSONExtractString(facts, 'label') AS label,
       toBool(JSONExtractBool(facts, 'correct')) AS correct,
       JSONExtractString(quoted, 'comment') AS comment
     FROM stored_runs FINAL
     ARRAY JOIN review_facts AS facts, arrayResize(review_texts, length(review_facts)) AS quoted
     WHERE trace_id = {traceId:String} AND run_id = {runId:String}`,
    { traceId, runId },
  );

/** Every stored key, including those of reviews that were undone. */
const storedKeys = (database: Database): Promise<{ key: string; traceId: string; runIds: string[] }[]> =>
  database.rows(
    `SELECT key, substringIndex(key, ' ', 1) AS traceId, groupArray(JSONExtractString(value, 'runId')) AS runIds
     FROM stored_state
     WHERE kind = {kind:String}
     GROUP BY key`,
    { kind: REVIEWS.name },
  );

const erase = async (storage: Storage, keys: string[]): Promise<void> => {
  if (keys.length > 0) await storage.onEveryNode((node, layout) => new Eraser(node, layout).state(REVIEWS.name, keys));
};

/** This must come before the runs are erased, because only a run's steps tell its reviews from others in its trace. */
export async function eraseReviews(storage: Storage, affected: AffectedTrace[]): Promise<void> {
  const database = await storage.database();
  const byTrace = groupBy(await storedKeys(database), ({ traceId }) => traceId);
  const keys: string[] = [];
  for (const { traceId, runIds, shared } of affected) {
    const stored = byTrace.get(traceId) ?? [];
    const prefixes = shared && stored.length > 0 ? await stepPrefixes(database, traceId, runIds) : [];
    for (const { key, runIds: named } of stored) {
      if (!shared || named.some((id) => runIds.includes(id)) || prefixes.some((prefix) => key.startsWith(prefix)))
        keys.push(key);
    }
  }
  await erase(storage, keys);
}

/** How the keys of the reviews on these runs' steps begin. */
async function stepPrefixes(database: Database, traceId: string, all: string[]): Promise<string[]> {
  const wanted = new Set(all);
  const runs = await database.rows<{ runId: string; stepIds: string[] }>(
    "SELECT run_id AS runId, step.id AS stepIds FROM stored_runs FINAL WHERE trace_id = {traceId:String}",
    { traceId },
  );
  return runs.flatMap(({ runId, stepIds }) => (wanted.has(runId) ? stepIds.map((id) => `${traceId} ${id} `) : []));
}

/** Erases the state of the traces whose content has expired, because a comment may quote that content. */
export async function eraseExpiredReviews(storage: Storage): Promise<void> {
  const database = await storage.database();
  const expired = groupBy(await storedKeys(database), ({ traceId }) => traceId);
  for (const traceIds of inGroups([...expired.keys()])) {
    const kept = await database.rows<{ trace_id: string }>(
      "SELECT DISTINCT trace_id FROM stored_records WHERE trace_id IN {traceIds:Array(String)} AND observation != ''",
      { traceIds },
    );
    for (const { trace_id } of kept) expired.delete(trace_id);
  }
  await erase(
    storage,
    [...expired.values()].flat().map(({ key }) => key),
  );
}
