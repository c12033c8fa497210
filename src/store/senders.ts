/**
 * Loads the evidence for `src/senders/` from the stored records and runs, so ingest does no work for it. The queries do
 * without FINAL, which would read every record's id in the range's partitions, and drop repeated rows themselves.
 */
import type { ClickHouseSettings } from "@clickhouse/client";
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import type { Arrivals, Evidence, SampledCall, SampledRun, SampledTrace, SuspectedCalls } from "../senders/evidence.ts";
import {
  CALL_NAME_PATTERN,
  isModelName,
  isPromptDetail,
  isTokenCount,
  MODEL_URL_PATTERN,
  URL_KEYS,
} from "../senders/signs.ts";
import type { Database, Parameters } from "./database.ts";
import { inGroups } from "./records.ts";

/** docs/senders.md states these limits. */
export const SENDER_LIMITS = { records: 500_000, senders: 200, traces: 25 };
const RUNS_PER_TRACE = 10;
const CALLS_PER_RUN = 50;
const KEYS_PER_SIGN = 100;
const MAX_KEY_LENGTH = 100;
/** Exporters send a batch every five seconds by default, and retry a failed one. */
const SETTLE_MS = 60_000;
/** A busy store reaches the limit in one of these spans of time, so the whole range need not be counted. */
const SHORT_SPANS_MS = [300_000, 3_600_000];

const SETTINGS: ClickHouseSettings = { max_threads: 2, max_execution_time: 60 };

const SERVICE = "resource['service.name']";
const SENDER = `toString(cityHash64(${SERVICE}, scope_name))`;
const KEYS = "arrayConcat(attributes.keys, content.keys)";
const SINCE = "received_at >= fromUnixTimestamp64Milli({from:Int64})";
const IN_RANGE = `${SINCE} AND received_at <= fromUnixTimestamp64Milli({to:Int64})
  AND is_deleted = 0 AND signal IN ('span', 'log')`;
const CHOSEN = `${IN_RANGE} AND ({allServices:Bool} OR ${SERVICE} = {service:String})`;
/** A log record outside any trace has no kind. */
const IS_UNREAD = "(observed_kind = 'frame' OR trace_id = '')";
/** A check that waited for its run has been stored under two trace ids. */
const RECORD = "cityHash64(if(target = '', trace_id, ''), record_id)";

/** The first millisecond from which the records fit the limit. The newest second is read whatever its size. */
const START_WITHIN_LIMIT = `
  SELECT (second + 1) * 1000 AS start
  FROM (
    SELECT toUInt64(toUnixTimestamp(received_at)) AS second, count() AS records,
      sum(records) OVER (ORDER BY second DESC) AS total
    FROM stored_records
    WHERE ${CHOSEN}
    GROUP BY second)
  WHERE total > {maxRecords:UInt32} AND total > records
  ORDER BY second DESC
  LIMIT 1`;

const ARRIVALS = `
  SELECT
    toString(cityHash64(whole_service, scope_name)) AS sender,
    leftUTF8(${SERVICE} AS whole_service, 200) AS service,
    leftUTF8(scope_name, 200) AS scope,
    leftUTF8(argMaxIf(scope_version, received_at, scope_version != ''), 50) AS version,
    toUnixTimestamp64Milli(min(received_at)) AS firstSeen,
    toUnixTimestamp64Milli(max(received_at)) AS lastSeen,
    uniqExactIf(${RECORD} AS record, signal = 'span') AS spans,
    uniqExactIf(record, signal = 'log') AS logs,
    uniqExactIf(record, observed_kind = 'model') AS model,
    uniqExactIf(record, observed_kind = 'tool') AS tool,
    uniqExactIf(record, observed_kind = 'agent') AS agent,
    uniqExactIf(record, observed_kind NOT IN ('model', 'tool', 'agent', 'frame', '')) AS other,
    uniqExactIf(record, observed_kind = '' AND trace_id != '') AS unclassified,
    arrayFilter(key -> length(key) <= ${MAX_KEY_LENGTH}, groupUniqArrayArrayIf(500)(${KEYS}, ${IS_UNREAD})) AS unreadKeys
  FROM stored_records
  WHERE ${CHOSEN}
  GROUP BY whole_service, scope_name
  ORDER BY model + tool + agent > 0 DESC, lastSeen DESC, sender
  LIMIT {maxSenders:UInt32}`;

const LATEST_TRACES = `
  SELECT ${SENDER} AS sender, trace_id AS traceId
  FROM stored_records
  WHERE ${IN_RANGE} AND observed_kind IN ('model', 'tool', 'agent', 'history') AND sender IN {senders:Array(String)}
  GROUP BY sender, trace_id
  ORDER BY max(received_at) DESC, max(started_at) DESC
  LIMIT {maxTraces:UInt32} BY sender`;

/** A step's id begins with its span's id or, for a log record, with its time in hex. */
const CALL_RECORDS = `
  SELECT
    ${SENDER} AS sender,
    trace_id AS traceId,
    groupUniqArray(500)((
      if(signal = 'span', record_id, leftPad(lower(hex(toUnixTimestamp64Nano(started_at))), 16, '0')),
      signal = 'span',
      signal = 'span' AND parent_span_id = '')) AS calls,
    arrayFilter(key -> length(key) <= ${MAX_KEY_LENGTH} AND key ILIKE '%token%',
      groupUniqArrayArray(500)(attributes.keys)) AS callKeys,
    toBool(max(dropped_attributes) > 0) AS droppedAttributes
  FROM stored_records
  WHERE ${SINCE} AND trace_id IN {traceIds:Array(String)} AND observed_kind = 'model'
  GROUP BY sender, trace_id`;

const SUSPECTED_CALLS = `
  SELECT
    ${SENDER} AS sender,
    multiIf(
      observed_kind = 'message' OR (trace_id = '' AND match(name, '^gen_ai[.]([a-z]+[.]message|choice)$')), 'message',
      hasAny(${KEYS} AS record_keys, {tokenKeys:Array(String)}), 'tokens',
      hasAny(record_keys, {modelKeys:Array(String)})
        AND (hasAny(record_keys, {promptKeys:Array(String)}) OR match(name, {callName:String})), 'model',
      kind = 3 AND match(concat(${URL_KEYS.map((key) => `attributes['${key}']`).join(", ")}), {modelUrl:String}), 'request',
      '') AS sign,
    signal,
    toBool(trace_id != '') AS hasTrace,
    toBool(received_at < fromUnixTimestamp64Milli({settledBefore:Int64})) AS isSettled,
    uniqExact(${RECORD}) AS records,
    groupUniqArray(5)(leftUTF8(name, 80)) AS names,
    arrayFilter(key -> length(key) <= ${MAX_KEY_LENGTH}, groupUniqArrayArray(500)(record_keys)) AS keys,
    groupUniqArrayIf({maxTraces:UInt32})(trace_id, trace_id != '') AS traceIds
  FROM stored_records
  WHERE ${IN_RANGE} AND (${IS_UNREAD} OR observed_kind IN ('message', 'other'))
    AND trace_id GLOBAL NOT IN (SELECT trace_id FROM stored_records WHERE ${IN_RANGE} AND observed_kind = 'model')
    AND sign != '' AND sender IN {senders:Array(String)}
  GROUP BY sender, sign, signal, hasTrace, isSettled`;

/** A run's `received_at` is that of its trace's last record, so the runs of the range's records are all after `from`. */
const RUNS = `
  SELECT
    traceId, concat(trace_id, run_id) AS key, toUnixTimestamp64Milli(started_at) AS startedAt, ending, has_root AS hasRoot,
    hasAgent, hasTokens, content, dialects, calls
  FROM (
    SELECT
      trace_id, linked_trace_ids, run_id, started_at, is_deleted, ending, has_root, content, dialects,
      toBool(has(step.kind, 'agent')) AS hasAgent,
      toBool(input_tokens IS NOT NULL OR output_tokens IS NOT NULL) AS hasTokens,
      arraySlice(arrayFilter((call, kind) -> kind = 'model',
        arrayZip(arrayMap(id -> left(id, 16), step.id), arrayMap(model -> leftUTF8(model, 200), step.model), step.outcome,
          step.input_tokens, step.cached_input_tokens, step.output_tokens, step.cost_source, step.cost_is_partial),
        step.kind), 1, ${CALLS_PER_RUN}) AS calls
    FROM stored_runs
    WHERE ${SINCE}
      AND (trace_id IN {traceIds:Array(String)} OR arrayExists(linked -> linked IN {traceIds:Array(String)}, linked_trace_ids))
    ORDER BY version DESC, is_deleted
    LIMIT 1 BY toStartOfHour(started_at), trace_id, run_id)
  ARRAY JOIN arrayPushFront(linked_trace_ids, trace_id) AS traceId
  WHERE is_deleted = 0
  ORDER BY started_at DESC
  LIMIT ${RUNS_PER_TRACE} BY traceId`;

type Query = <Row>(sql: string, parameters?: Parameters) => Promise<Row[]>;
type OfSender<Row> = Row & { sender: string };
type OfTrace<Row> = Row & { traceId: string };
type CallRecords = Omit<SampledTrace, "calls" | "runs"> & {
  calls: [id: string, isSpan: number, isParentless: number][];
};
type CallTuple = [string, string, string, number | null, number | null, number | null, string, boolean];
type SuspectedRow = Omit<SuspectedCalls, "traces"> & { traceIds: string[] };

export async function loadSenderEvidence(
  database: Database,
  { service, now, ...range }: Range & { service?: string; now: number },
  limits = SENDER_LIMITS,
): Promise<Evidence> {
  const shared = { ...range, allServices: service === undefined, service: service ?? "", maxTraces: limits.traces };
  const query: Query = (sql, parameters) => database.rows(sql, { ...shared, ...parameters }, SETTINGS);
  shared.from = await startWithinLimit(query, range, limits.records);

  const found = await query<OfSender<Arrivals>>(ARRIVALS, { maxSenders: limits.senders + 1 });
  const arrivals = found.slice(0, limits.senders);
  const senders = arrivals.map(({ sender }) => sender);
  const latest = await query<OfSender<{ traceId: string }>>(LATEST_TRACES, { senders });
  const suspected = await query<OfSender<SuspectedRow>>(SUSPECTED_CALLS, {
    ...signParameters(arrivals.flatMap(({ unreadKeys }) => unreadKeys)),
    senders,
    settledBefore: now - SETTLE_MS,
  });

  const sampledIds = latest.map(({ traceId }) => traceId);
  const records = await byTrace<OfSender<CallRecords>>(query, CALL_RECORDS, sampledIds);
  const runs = await loadRuns(query, [...sampledIds, ...suspected.flatMap(({ traceIds }) => traceIds)]);
  const runsOf = (traceId: string) => runs.get(traceId) ?? [];
  function sampledTrace({ sender, traceId }: (typeof latest)[number]): SampledTrace {
    const own = records.get(traceId)?.find((row) => row.sender === sender);
    return {
      calls: own?.calls.map(([id, span, top]) => ({ id, isSpan: span === 1, isParentless: top === 1 })) ?? [],
      callKeys: own?.callKeys ?? [],
      droppedAttributes: own?.droppedAttributes ?? false,
      runs: runsOf(traceId),
    };
  }
  return {
    from: shared.from,
    to: range.to,
    isShortened: shared.from > range.from,
    hasMoreSenders: found.length > arrivals.length,
    senders: arrivals.map(({ sender, ...arrived }) => ({
      ...arrived,
      traces: latest.filter((row) => row.sender === sender).map(sampledTrace),
      suspectedCalls: suspected
        .filter((row) => row.sender === sender)
        .map(({ traceIds, ...group }) => ({ ...group, traces: traceIds.map(runsOf) })),
    })),
  };
}

async function startWithinLimit(query: Query, { from, to }: Range, maxRecords: number): Promise<number> {
  for (const since of [...SHORT_SPANS_MS.map((span) => to - span).filter((time) => time > from), from]) {
    const [found] = await query<{ start: number }>(START_WITHIN_LIMIT, { from: since, maxRecords });
    if (found) return found.start;
  }
  return from;
}

/** Keys travel in the URL, so their number is limited. Numbered keys are many, and the shortest stand for them. */
function signParameters(keys: string[]): Parameters {
  const distinct = [...new Set(keys)].sort((a, b) => a.length - b.length);
  const those = (test: (key: string) => boolean) => distinct.filter(test).slice(0, KEYS_PER_SIGN);
  return {
    tokenKeys: those(isTokenCount),
    modelKeys: those(isModelName),
    promptKeys: those(isPromptDetail),
    callName: CALL_NAME_PATTERN,
    modelUrl: MODEL_URL_PATTERN,
  };
}

async function byTrace<Row>(query: Query, sql: string, ids: string[]): Promise<Map<string, OfTrace<Row>[]>> {
  const batches: OfTrace<Row>[][] = [];
  for (const traceIds of inGroups([...new Set(ids)].sort())) batches.push(await query(sql, { traceIds }));
  return groupBy(batches.flat(), ({ traceId }) => traceId);
}

async function loadRuns(query: Query, traceIds: string[]): Promise<Map<string, SampledRun[]>> {
  const rows = await byTrace<Omit<SampledRun, "calls"> & { calls: CallTuple[] }>(query, RUNS, traceIds);
  const callOf = ([id, model, outcome, input, cached, output, costSource, isCostPartial]: CallTuple): SampledCall => {
    return { id, model, outcome, input, cached, output, costSource, isCostPartial };
  };
  return new Map([...rows].map(([id, runs]) => [id, runs.map((run) => ({ ...run, calls: run.calls.map(callOf) }))]));
}
