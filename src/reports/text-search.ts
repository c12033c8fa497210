/**
 * Lists the runs that hold a phrase, each with an excerpt. The range is searched a few hours at a time, so that no query
 * meets its time limit, and a long search can report what it has found so far.
 */
import type { RunFilter } from "../runs/run-filter.ts";
import { phrasePattern } from "../search/phrase.ts";
import type { TextKind } from "../search/run-texts.ts";
import { MAX_ROWS, type Sql } from "../store/read-only-sql.ts";
import { inParameterSizedGroups } from "../store/records.ts";
import { count, plural } from "./document/numbers.ts";
import { ReportError } from "./report-error.ts";
import { type RunCondition, type RunSummary, runCondition } from "./run-list.ts";

/** The first place where a run holds the phrase. All of it is untrusted text. */
export interface TextMatch {
  step_id: string;
  step_name: string;
  kind: TextKind;
  before: string;
  text: string;
  after: string;
  /** How many of the run's texts hold the phrase. */
  count: number;
}

/** Counts of the runs that match the other filters. */
export interface SearchCoverage {
  runs: number;
  /** Fewer than `runs` only while the search is in progress. It includes the three kinds of run below. */
  searched: number;
  without_content: number;
  expired: number;
  needs_relabel: number;
}

export interface SearchResult {
  runs: (RunSummary & { match?: TextMatch })[];
  total: number;
  coverage: SearchCoverage;
}

/** Whole hours of run starts, in epoch milliseconds. `to` is not included. */
interface Slice {
  from: number;
  to: number;
  runs: number;
  steps: number;
}

interface Hit extends TextMatch {
  run_id: string;
  trace_id: string;
  started_ms: number;
  sort_key: number | null;
  total: number;
}

/** About half a second of CPU time. */
const SLICE_STEPS = 500_000;
const HOUR_MS = 3_600_000;
const CONTEXT_CHARACTERS = 80;

/** The orders of the list of runs as ascending numbers, by which the slices' results are merged. */
const SORT_KEYS: Record<RunFilter["sort"], string> = {
  newest: "-toUnixTimestamp64Micro(started_at)",
  oldest: "toUnixTimestamp64Micro(started_at)",
  duration: "-duration_ms",
  cost: "-cost_usd",
  steps: "-step_count",
};

const IN_SLICE = `started_at >= fromUnixTimestamp64Milli({sliceFrom:Int64})
  AND started_at < fromUnixTimestamp64Milli({sliceTo:Int64})`;

export async function searchRuns(
  sql: Sql,
  { text, ...filter }: RunFilter & { text: string },
  now: number,
  onProgress?: (soFar: SearchResult) => void,
): Promise<SearchResult> {
  const wanted = filter.offset + filter.limit;
  if (wanted > MAX_ROWS)
    throw new ReportError(`a text search lists at most the first ${MAX_ROWS} runs: choose a shorter time range`);
  const selected = runCondition(filter, now);
  const slices = await planSlices(sql, selected, filter.sort);
  const runs = slices.reduce((sum, slice) => sum + slice.runs, 0);
  const coverage: SearchCoverage = { runs, searched: 0, without_content: 0, expired: 0, needs_relabel: 0 };
  const summaries = new Map<string, RunSummary>();
  let hits: Hit[] = [];
  let total = 0;
  const soFar = async () => ({
    runs: await withSummaries(sql, hits.slice(filter.offset), summaries),
    total,
    coverage: { ...coverage },
  });

  for (const slice of slices) {
    if (onProgress) onProgress(await soFar());
    const scope = sliceScope(selected, slice, filter);
    const [found, unsearchable] = await Promise.all([
      findHits(sql, scope, { pattern: phrasePattern(text), sort: filter.sort, wanted }),
      countUnsearchable(sql, scope),
    ]);
    total += found[0]?.total ?? 0;
    hits = hits.concat(found).sort(compareHits).slice(0, wanted);
    coverage.searched += slice.runs;
    for (const { state, runs } of unsearchable) coverage[state] += runs;
  }
  return soFar();
}

/** A run that could not be searched must not pass for one that lacks the phrase. */
export function coverageWarnings(
  { runs, without_content, expired, needs_relabel }: SearchCoverage,
  total: number,
): string[] {
  const skipped = (amount: number, cause: string) =>
    amount > 0 ? [`the search left out ${count(amount)} of ${plural(runs, "run")}, ${cause}`] : [];
  return [
    ...skipped(
      needs_relabel,
      'which an earlier release analysed: "runlight relabel" adds those that still have content',
    ),
    ...skipped(expired, "whose content was deleted at the end of its retention period"),
    // Many services never send content, so this is worth saying only when nothing was found.
    ...skipped(total === 0 ? without_content : 0, "because their messages and tool calls were not captured"),
  ];
}

/** Groups the hours that have a selected run. The slice that is likely to fill the first page comes first. */
async function planSlices(sql: Sql, selected: RunCondition, sort: RunFilter["sort"]): Promise<Slice[]> {
  const { rows } = await sql<{ hour: number; runs: number; steps: number }>(
    `SELECT toUnixTimestamp(toStartOfHour(started_at)) * 1000 AS hour, count() AS runs, sum(step_count) AS steps
     FROM runs WHERE ${selected.condition}
     GROUP BY hour ORDER BY hour DESC`,
    selected.parameters,
  );
  const slices: Slice[] = [];
  for (const { hour, runs, steps } of rows) {
    const last = slices.at(-1);
    if (last && last.steps < SLICE_STEPS)
      Object.assign(last, { from: hour, runs: last.runs + runs, steps: last.steps + steps });
    else slices.push({ from: hour, to: hour + HOUR_MS, runs, steps });
  }
  return sort === "oldest" ? slices.reverse() : slices;
}

/** The condition on `run_texts` for the selected runs that started in the slice. */
function sliceScope({ condition, parameters }: RunCondition, slice: Slice, { ended }: RunFilter): RunCondition {
  // The filters' subqueries read the whole range, so it shrinks to the slice. `ended` needs the range's own end.
  const from = Math.max(parameters.from, slice.from);
  const to = ended ? parameters.to : Math.min(parameters.to, slice.to);
  return {
    condition: `${IN_SLICE} AND (trace_id, run_id) IN (SELECT trace_id, run_id FROM runs WHERE ${IN_SLICE} AND ${condition})`,
    parameters: { ...parameters, from, to, sliceFrom: slice.from, sliceTo: slice.to },
  };
}

/** One pass gives the count and the excerpts. Reading a page's texts again would decompress most of the slice again. */
async function findHits(
  sql: Sql,
  { condition, parameters }: RunCondition,
  { pattern, sort, wanted }: { pattern: string; sort: RunFilter["sort"]; wanted: number },
): Promise<Hit[]> {
  const { rows } = await sql<Hit>(
    `SELECT *, count() OVER () AS total
     FROM (
       WITH
         arrayMap(each -> match(each, {pattern:String}), texts) AS matches,
         indexOf(matches, 1) AS first,
         texts[first] AS whole,
         extract(whole, {pattern:String}) AS found,
         positionUTF8(whole, found) AS start,
         start + lengthUTF8(found) AS end,
         least(start - 1, ${CONTEXT_CHARACTERS}) AS lead
       SELECT
         run_id, trace_id, toUnixTimestamp64Milli(started_at) AS started_ms, ${SORT_KEYS[sort]} AS sort_key,
         step_ids[positions[first]] AS step_id,
         step_names[positions[first]] AS step_name,
         kinds[first] AS kind,
         if(start - 1 > lead, '…', '') || substringUTF8(whole, start - lead, lead) AS before,
         leftUTF8(found, 2000) AS text,
         substringUTF8(whole, end, ${CONTEXT_CHARACTERS}) || if(lengthUTF8(whole) >= end + ${CONTEXT_CHARACTERS}, '…', '') AS after,
         arraySum(matches) AS count
       FROM run_texts
       WHERE ${condition} AND first > 0)
     ORDER BY sort_key NULLS LAST, run_id
     LIMIT {wanted:UInt32}`,
    { ...parameters, pattern, wanted },
  );
  return rows;
}

async function countUnsearchable(sql: Sql, { condition, parameters }: RunCondition) {
  const { rows } = await sql<{ state: "without_content" | "expired" | "needs_relabel"; runs: number }>(
    `SELECT state, count() AS runs FROM run_texts WHERE ${condition} AND state != 'stored' GROUP BY state`,
    parameters,
  );
  return rows;
}

function compareHits(a: Hit, b: Hit): number {
  const byKey = (a.sort_key ?? Number.MAX_VALUE) - (b.sort_key ?? Number.MAX_VALUE);
  return byKey || Buffer.compare(Buffer.from(a.run_id), Buffer.from(b.run_id));
}

const keyOf = (run: { trace_id: string; run_id: string }): string => run.trace_id + run.run_id;

/** `loaded` keeps the rows from one report of progress to the next. A run that was erased meanwhile is left out. */
async function withSummaries(sql: Sql, hits: Hit[], loaded: Map<string, RunSummary>): Promise<SearchResult["runs"]> {
  const missing = hits.filter((hit) => !loaded.has(keyOf(hit)));
  for (const group of inParameterSizedGroups(missing, keyOf)) {
    const { rows } = await sql<RunSummary>(
      `SELECT * FROM runs
       WHERE toStartOfHour(started_at) IN {hours:Array(DateTime)}
         AND trace_id IN {traceIds:Array(String)} AND run_id IN {runIds:Array(String)}`,
      {
        hours: group.map((hit) => (Math.floor(hit.started_ms / HOUR_MS) * HOUR_MS) / 1000),
        traceIds: group.map((hit) => hit.trace_id),
        runIds: group.map((hit) => hit.run_id),
      },
    );
    for (const row of rows) loaded.set(keyOf(row), row);
  }
  return hits.flatMap((hit) => {
    const { step_id, step_name, kind, before, text, after, count } = hit;
    const run = loaded.get(keyOf(hit));
    return run ? { ...run, match: { step_id, step_name, kind, before, text, after, count } } : [];
  });
}
