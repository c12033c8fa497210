/** Loads the runs of a large trace a page at a time, so that the work follows what changed and the memory is bounded. */
import { type GroupLimits, type RunGroup, TraceSplit } from "../../src/runs/trace-split.ts";
import type { Database } from "../../src/store/database.ts";
import { loadSummaries, MAX_SMALL_TRACE_RECORDS } from "../../src/store/records.ts";
import { runsWithResponses } from "../../src/store/runs.ts";
import { loadTraceIndex, type TraceIndex } from "../../src/store/trace-index.ts";
import { type ReadTrace, readMissing, withObservations } from "./assembly.ts";
import type { Change } from "./job.ts";

export const MAX_RUN_RECORDS = 100_000;
const MAX_PAGE_BYTES = 128 * 2 ** 20;
/** Loading a page costs about one scan of the trace, so pages are large. */
const PAGE_RECORDS = 20_000;
/** The limit for leaves equals the largest small trace, so a page drops nothing that a small trace would keep. */
const LIMITS: GroupLimits = { records: MAX_RUN_RECORDS, leaves: MAX_SMALL_TRACE_RECORDS };
const NEVER = Date.UTC(2200, 0);

export interface PageOptions {
  change?: Change;
  minRecords?: number;
  reread?: boolean;
  /** Also load every span that is no step. Export and erasure need all of a run's records. */
  allLeaves?: boolean;
}

/** Yields the pages that hold the affected runs. Each is a part of the trace that can be assembled by itself. */
export async function* loadPages(database: Database, traceId: string, options: PageOptions): AsyncGenerator<ReadTrace> {
  const { change, minRecords = 0, reread = false, allLeaves } = options;
  const limits = allLeaves ? { ...LIMITS, leaves: 2 ** 32 - 1 } : LIMITS;
  const index = await loadTraceIndex(database, traceId, { newSince: change?.newSince ?? NEVER, ...limits });
  if (index.ownRecords < minRecords) return;
  const split = new TraceSplit(traceId, index.entries, limits);
  const groups = change ? await affectedGroups(database, traceId, split, change) : [...split.groups.values()];
  const loader = new PageLoader(database, traceId, index, split, reread);
  for (const page of paginate(traceId, groups)) yield* loader.load(page);
}

async function affectedGroups(
  database: Database,
  traceId: string,
  split: TraceSplit,
  { runIds = [] }: Change,
): Promise<RunGroup[]> {
  const newlyScored = [...split.scoresByResponse].flatMap(([id, scores]) =>
    scores.some((one) => one.isNew) ? id : [],
  );
  const scoredRuns = await runsWithResponses(database, traceId, newlyScored);
  return [...new Set([...split.changedGroups, ...runIds, ...scoredRuns].map((id) => split.groupOf(id)))];
}

/** Records with no run id get their own page. Otherwise, a check among them could attach to an unrelated run. */
function* paginate(traceId: string, groups: RunGroup[]): Generator<RunGroup[]> {
  let page: RunGroup[] = [];
  let records = 0;
  for (const group of groups) {
    if (group.id === traceId) {
      yield [group];
      continue;
    }
    page.push(group);
    records += group.entries.length;
    if (records < PAGE_RECORDS) continue;
    yield page;
    [page, records] = [[], 0];
  }
  if (page.length > 0) yield page;
}

class PageLoader {
  constructor(
    private readonly database: Database,
    private readonly traceId: string,
    private readonly index: TraceIndex,
    private readonly split: TraceSplit,
    private readonly reread: boolean,
  ) {}

  /** Groups that do not fit into memory together are loaded in halves. One that is too large alone loses its end. */
  async *load(groups: RunGroup[]): AsyncGenerator<ReadTrace> {
    const trace = await this.#read(this.split.withAncestors(groups));
    const half = <Item>(items: Item[]) => items.slice(0, items.length >> 1);
    if (trace) {
      yield await this.#asPage(trace, groups);
    } else if (groups.length > 1) {
      yield* this.load(half(groups));
      yield* this.load(groups.slice(groups.length >> 1));
    } else {
      yield* this.load(groups.map(({ id, entries }) => ({ id, entries: half(entries), truncated: true })));
    }
  }

  async #read(recordIds: string[]): Promise<ReadTrace | undefined> {
    const records = await loadSummaries(this.database, this.traceId, recordIds, MAX_PAGE_BYTES);
    if (!records) return undefined;
    const trace = withObservations({ id: this.traceId, records }, this.reread);
    await readMissing(this.database, [trace]);
    return trace;
  }

  async #asPage(trace: ReadTrace, groups: RunGroup[]): Promise<ReadTrace> {
    const { index, split } = this;
    const responseIds = trace.observations.flatMap((one) => (one?.kind === "model" && one.responseId) || []);
    const scoreEntries = [...new Set(responseIds)].flatMap((id) => split.scoresByResponse.get(id) ?? []);
    const scores = await this.#read(scoreEntries.map(({ recordId }) => recordId));
    return {
      id: trace.id,
      records: trace.records.concat(scores?.records ?? []),
      observations: trace.observations.concat(scores?.observations ?? []),
      page: {
        ownRecords: index.ownRecords,
        lastArrival: index.lastArrival,
        ...split.scopeOf(groups, index.truncated),
      },
    };
  }
}
