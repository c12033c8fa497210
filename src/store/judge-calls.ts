/**
 * The judge's calls. A row is written before its call is made, and is both the claim on the run and the reservation in
 * the budget. There is no compare-and-set, so a collector writes first and reads afterwards: of two that want the same
 * run or the same money, at least one sees the other and withdraws.
 */
import type { Database } from "./database.ts";
import { insertRows } from "./native/insert.ts";
import { array, bool, field, float64, lowCardinality, nullable, string, time, uint8, uint32 } from "./native/rows.ts";

/** Why a call was made: for a failed run without a cause, for a sampled run, or for `runlight judge`. */
export type Purpose = "failure" | "sample" | "try";
/** Only a call that has `failed` may be repeated. A `skipped` row stands for a run that there was nothing to ask about. */
export type Outcome = "started" | "answered" | "invalid" | "rejected" | "failed" | "skipped";

export interface JudgeCall {
  /** Epoch milliseconds. */
  at: number;
  id: string;
  purpose: Purpose;
  /** Both are `""` for a transcript, and once the run is erased. */
  traceId: string;
  runId: string;
  agent: string;
  model: string;
  outcome: Outcome;
  chargedUsd: number;
  error?: string;
  durationMs?: number;
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number | null;
  isShortened?: boolean;
  questions?: string[];
  labels?: string[];
  dropped?: number;
}

type Row = JudgeCall & { isWithdrawn?: true };

const DAY_MS = 86_400_000;

const FIELDS = [
  field("at", time, (call: Row) => call.at),
  field("call_id", string, (call: Row) => call.id),
  field("version", uint8, (call: Row) => Number(call.outcome !== "started" || call.isWithdrawn === true)),
  field("is_deleted", uint8, (call: Row) => Number(call.isWithdrawn === true)),
  field("purpose", lowCardinality, (call: Row): string => call.purpose),
  field("trace_id", string, (call: Row) => call.traceId),
  field("run_id", string, (call: Row) => call.runId),
  field("agent", lowCardinality, (call: Row) => call.agent),
  field("model", lowCardinality, (call: Row) => call.model),
  field("outcome", lowCardinality, (call: Row): string => call.outcome),
  field("error", lowCardinality, (call: Row) => call.error ?? ""),
  field("duration_ms", nullable(float64), (call: Row) => call.durationMs ?? null),
  field("input_tokens", nullable(uint32), (call: Row) => call.inputTokens ?? null),
  field("output_tokens", nullable(uint32), (call: Row) => call.outputTokens ?? null),
  field("cost_usd", nullable(float64), (call: Row) => call.costUsd ?? null),
  field("charged_usd", float64, (call: Row) => call.chargedUsd),
  field("shortened", bool, (call: Row) => call.isShortened ?? false),
  field("questions", array(lowCardinality), (call: Row) => call.questions ?? []),
  field("labels", array(lowCardinality), (call: Row) => call.labels ?? []),
  field("dropped", uint32, (call: Row) => call.dropped ?? 0),
];

/** The budget's day is a day in UTC. */
export const startOfDay = (ms: number): number => ms - (ms % DAY_MS);

export async function saveCall(database: Database, call: Row): Promise<void> {
  await insertRows(database, "stored_judge_calls", FIELDS, [call]);
}

export type Obstacle = "claimed" | "over_budget";

/** Stores a call that is about to be made, unless another has its run, or the day's charges would exceed `limitUsd`. */
export async function reserveCall(
  database: Database,
  call: JudgeCall,
  limitUsd: number,
): Promise<Obstacle | undefined> {
  // Looking first is not needed for safety. It keeps a spent budget from writing two rows at every try.
  const known = await obstacleTo(database, call, limitUsd);
  if (known) return known;
  await saveCall(database, call);
  const found = await obstacleTo(database, call, limitUsd);
  if (found) await saveCall(database, { ...call, isWithdrawn: true });
  return found;
}

async function obstacleTo(database: Database, call: JudgeCall, limitUsd: number): Promise<Obstacle | undefined> {
  const { id, traceId, runId, at, purpose, chargedUsd } = call;
  const [others] = await database.rows<{ charged: number; claims: number }>(
    `WITH fromUnixTimestamp64Milli({day:Int64}) AS day
     SELECT sumIf(charged_usd, at >= day AND at < day + INTERVAL 24 HOUR) AS charged,
       countIf(trace_id = {traceId:String} AND run_id = {runId:String} AND outcome != 'failed'
         AND (purpose = 'failure' OR purpose = {purpose:String})) AS claims
     FROM stored_judge_calls FINAL
     WHERE at >= day - INTERVAL 24 HOUR AND call_id != {id:String}`,
    { id, traceId, runId, purpose, day: startOfDay(at) },
  );
  if (purpose !== "try" && Number(others?.claims) > 0) return "claimed";
  return Number(others?.charged) + chargedUsd <= limitUsd ? undefined : "over_budget";
}
