/** Lists conversations, and returns the turns of one. A turn is a run that has the conversation's id. */
import type { Excerpt } from "../runs/excerpt.ts";
import type { RunSelection } from "../runs/run-filter.ts";
import type { Sql } from "../store/read-only-sql.ts";
import { inParameterSizedGroups } from "../store/records.ts";
import { CONVERSATION_COLUMNS } from "../store/views.ts";
import { NotFoundError } from "./report-error.ts";
import type { FindingDetail } from "./run-detail.ts";
import { type RunSummary, runCondition } from "./run-list.ts";

/** A row of the view `conversations`. */
export interface ConversationSummary {
  conversation_id: string;
  user_id: string;
  agents: string[];
  started_at: string;
  ended_at: string;
  runs: number;
  failed_runs: number;
  suspect_runs: number;
  cost_usd: number | null;
  unpriced_calls: number;
  sampled: boolean;
}

type TurnFinding = Pick<FindingDetail, "step_id" | "label" | "severity" | "is_first_cause" | "message">;

export interface Turn {
  /** From 1, over the whole conversation. */
  number: number;
  run: RunSummary;
  /** Says whether `asked` and `answered` could be read, and if not, why. */
  content: "text" | "not_captured" | "expired" | "hidden";
  asked: string | null;
  answered: string | null;
  is_cut: boolean;
  later_messages: number;
  /** The first cause comes first. */
  findings: TurnFinding[];
  finding_count: number;
}

export interface Conversation {
  conversation: ConversationSummary;
  offset: number;
  turns: Turn[];
}

export type RunIds = Pick<RunSummary, "trace_id" | "run_id">;
export type LoadExcerpts = (runs: RunIds[]) => Promise<(Excerpt | null)[]>;

interface Page {
  limit: number;
  offset: number;
}

const MAX_TEXT_LENGTH = 8000;
const MAX_FINDINGS = 10;

/** These are the runs that the view `conversations` counts. */
const IS_TURN = "conversation_id != '' AND source != 'replay'";
/** A longer id could not be opened, because it travels in a URL. */
const MAX_ID_BYTES = 2000;

/**
 * The index on the id is not enough with FINAL: when an old turn is rewritten in the same part as a new run, as happens
 * with late feedback, every run between the two is read. The hours are in the sort key, so they prevent that.
 */
const inTheirHours = (start: string): string =>
  `toStartOfHour(${start}) IN (SELECT toStartOfHour(times.started_at) FROM run_times AS times
    WHERE times.conversation_id IN {ids:Array(String)})`;
const TURNS = `FROM runs WHERE conversation_id IN {ids:Array(String)} AND ${inTheirHours("started_at")} AND ${IS_TURN}`;
const SUMMARIES = `SELECT ${CONVERSATION_COLUMNS} FROM (SELECT * ${TURNS}) AS run GROUP BY conversation_id`;
const IN_ORDER = "ORDER BY started_at, run_id, trace_id";

/** The conversations in which a run matches, by the latest such run. Their figures cover all of their turns. */
export async function listConversations(
  sql: Sql,
  filter: RunSelection & Page,
  now: number,
): Promise<{ conversations: ConversationSummary[]; total: number }> {
  const { condition, parameters } = runCondition(filter, now);
  const matching = `FROM runs WHERE ${condition} AND ${IS_TURN} AND length(conversation_id) <= ${MAX_ID_BYTES}`;
  const [page, count] = await Promise.all([
    sql<{ id: string }>(
      `SELECT conversation_id AS id ${matching}
       GROUP BY id
       ORDER BY max(started_at) DESC, id
       LIMIT {limit:UInt32} OFFSET {offset:UInt64}`,
      { ...parameters, limit: filter.limit, offset: filter.offset },
    ),
    sql<{ total: number }>(`SELECT uniqExact(conversation_id) AS total ${matching}`, parameters),
  ]);
  const listed = page.rows.map(({ id }) => id);
  const summaries = new Map<string, ConversationSummary>();
  for (const ids of inParameterSizedGroups(listed, String)) {
    for (const row of (await sql<ConversationSummary>(SUMMARIES, { ids })).rows)
      summaries.set(row.conversation_id, row);
  }
  return { conversations: listed.flatMap((id) => summaries.get(id) ?? []), total: count.rows[0]?.total ?? 0 };
}

/** With `run` and no `offset`, it returns the page that has that run. */
export async function describeConversation(
  sql: Sql,
  { id, limit, run, ...given }: { id: string; limit: number; offset?: number; run?: string },
  loadExcerpts: LoadExcerpts | "hidden",
): Promise<Conversation> {
  const offset = given.offset ?? (run ? limit * Math.floor((await turnsBefore(sql, id, run)) / limit) : 0);
  const [summary, { rows: runs }] = await Promise.all([
    sql<ConversationSummary>(SUMMARIES, { ids: [id] }, "lookup"),
    sql<RunSummary>(
      `SELECT * ${TURNS} ${IN_ORDER} LIMIT {limit:UInt32} OFFSET {offset:UInt64}`,
      { ids: [id], limit, offset },
      "lookup",
    ),
  ]);
  const [conversation] = summary.rows;
  if (!conversation) throw new NotFoundError(`no stored run has the conversation id "${id}"`);

  const withText = runs.filter(({ content }) => content === "text");
  const [excerpts, findings] = await Promise.all([
    loadExcerpts === "hidden" ? [] : loadExcerpts(withText.map(({ trace_id, run_id }) => ({ trace_id, run_id }))),
    loadFindings(sql, id, runs),
  ]);
  const turns = runs.map((run, index): Turn => {
    const own = findings.filter(({ trace_id, run_id }) => trace_id === run.trace_id && run_id === run.run_id);
    return {
      number: offset + index + 1,
      run,
      ...textsOf(excerpts[withText.indexOf(run)]),
      ...(loadExcerpts === "hidden" && withText.includes(run) && { content: "hidden" }),
      findings: own.map(({ trace_id, run_id, finding_count, ...finding }) => finding),
      finding_count: own[0]?.finding_count ?? 0,
    };
  });
  return { conversation, offset, turns };
}

async function turnsBefore(sql: Sql, id: string, run: string): Promise<number> {
  const { rows } = await sql<{ place: number }>(
    `SELECT place FROM (SELECT run_id, row_number() OVER (${IN_ORDER}) AS place ${TURNS}) WHERE run_id = {run:String}`,
    { ids: [id], run },
    "lookup",
  );
  return (rows[0]?.place ?? 1) - 1;
}

type FindingRow = TurnFinding & RunIds & { finding_count: number };

async function loadFindings(sql: Sql, id: string, runs: RunSummary[]): Promise<FindingRow[]> {
  const labelled = runs.filter(({ labels }) => labels.length > 0);
  if (labelled.length === 0) return [];
  const { rows } = await sql<FindingRow>(
    `SELECT trace_id, run_id, step_id, label, severity, is_first_cause, message,
       count() OVER (PARTITION BY trace_id, run_id) AS finding_count
     FROM findings
     WHERE trace_id IN {traces:Array(String)} AND run_id IN {runs:Array(String)} AND ${inTheirHours("run_started_at")}
     ORDER BY is_first_cause DESC, indexOf(['error', 'warning', 'info'], severity), position, label
     LIMIT ${MAX_FINDINGS} BY trace_id, run_id`,
    { ids: [id], traces: labelled.map((run) => run.trace_id), runs: labelled.map((run) => run.run_id) },
    "lookup",
  );
  return rows;
}

/** A run that never had text has no entry among the excerpts, and one whose text has expired has a null. */
function textsOf(
  excerpt: Excerpt | null | undefined,
): Pick<Turn, "content" | "asked" | "answered" | "is_cut" | "later_messages"> {
  const { asked = null, answered = null, laterMessages = 0 } = excerpt ?? {};
  const cut = (text: string | null) => text?.slice(0, MAX_TEXT_LENGTH).toWellFormed() ?? null;
  return {
    content: excerpt ? "text" : excerpt === null ? "expired" : "not_captured",
    asked: cut(asked),
    answered: cut(answered),
    is_cut: [asked, answered].some((text) => text !== null && text.length > MAX_TEXT_LENGTH),
    later_messages: laterMessages,
  };
}
