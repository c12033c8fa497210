/** All that is known about one problem. */

import { SDK_SCOPE } from "../../contract/attributes.ts";
import { describeLabel } from "../../judge/labels.ts";
import { parseJson } from "../../otlp/attributes.ts";
import { HIDDEN } from "../../output/hidden-content.ts";
import type { ProblemStatus } from "../../problems/problem-filter.ts";
import type { Blame, Exception, Problem, ProblemComponent } from "../../runs/finding.ts";
import type { RunSelection } from "../../runs/run-filter.ts";
import type { ProblemEvent } from "../../store/problem-status.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { RunLookupError } from "../run-detail.ts";
import { type RunSummary, runCondition } from "../run-list.ts";
import { type Comparison, compareWithHealthy } from "./contrasts.ts";
import { COUNTS, ProblemRows, USERS } from "./problem-figures.ts";
import { type ProblemSummary, rangeOf, type TrendRange } from "./problem-list.ts";
import { isRising, NEW_FOR_MS, trafficOf } from "./trend.ts";

/** A row of the view `problems`, whose figures are over all time. */
export interface ProblemRow
  extends Pick<
      ProblemSummary,
      "problem_id" | "title" | "label" | "agents" | "first_seen" | "last_seen" | "first_release"
    >,
    Pick<ProblemSummary, "runs" | "failed_runs" | "users" | "cost_usd"> {
  blame: Blame;
  status: ProblemStatus;
  status_changed_at: string | null;
  status_changed_by: string;
}

type Figures = Pick<
  ProblemSummary,
  "runs" | "failed_runs" | "users" | "cost_usd" | "unpriced_runs" | "sampled" | "trend"
>;

export interface ProblemExample
  extends Pick<RunSummary, "run_id" | "started_at" | "agent" | "release" | "user_id" | "failed" | "suspect">,
    Pick<RunSummary, "duration_ms" | "cost_usd"> {
  step_id: string;
  is_first_cause: boolean;
  /** `""` once the run's content has expired. */
  message: string;
}

export interface ProblemDetail extends Comparison {
  problem: ProblemRow;
  is_new: boolean;
  is_rising: boolean;
  range: TrendRange;
  in_range: Figures;
  traffic: number[];
  template: string;
  components: ProblemComponent[];
  meaning: string;
  advice: string;
  exception: Exception | null;
  examples: ProblemExample[];
  replay_command: string | null;
  history: ProblemEvent[];
}

const SHORTEST_PREFIX = 6;
const MAX_EXAMPLES = 5;
const DEFAULT_RANGE_MS = 24 * 3_600_000;

/** Each of `given` can be a problem's id or the start of one. */
export async function findProblems(sql: Sql, given: string[]): Promise<string[]> {
  const prefixes = given.map((id) => id.toLowerCase());
  const { rows } = await sql<{ problem_id: string }>(
    `SELECT problem_id FROM problem_statuses WHERE has({starts:Array(String)}, left(problem_id, ${SHORTEST_PREFIX}))`,
    { starts: prefixes.map((prefix) => prefix.slice(0, SHORTEST_PREFIX)) },
  );
  const ids = prefixes.map((prefix, index) => {
    const [id, ...others] = rows.map((row) => row.problem_id).filter((id) => id.startsWith(prefix));
    if (id === undefined || prefix.length < SHORTEST_PREFIX)
      throw new RunLookupError(`no problem has the id "${given[index]}"`);
    if (others.length > 0) throw new RunLookupError(`several problems match "${prefix}", such as ${id}, ${others[0]}`);
    return id;
  });
  return [...new Set(ids)];
}

export async function problemRows(sql: Sql, ids: string[]): Promise<ProblemRow[]> {
  const { rows } = await sql<ProblemRow>("SELECT * FROM problems WHERE has({ids:Array(String)}, problem_id)", { ids });
  return ids.map((id) => {
    const row = rows.find(({ problem_id }) => problem_id === id);
    if (!row) throw new RunLookupError(`no problem has the id "${id}"`);
    return row;
  });
}

/** Without `from`, the range is the last 24 hours, or the 24 hours up to the problem's last run if that is older. */
export async function describeProblem(
  sql: Sql,
  id: string,
  { from, ...given }: Omit<RunSelection, "from"> & { from?: string },
  history: ProblemEvent[],
  now: number,
): Promise<ProblemDetail> {
  const [problem] = (await problemRows(sql, [id])) as [ProblemRow];
  const lastSeen = Date.parse(problem.last_seen);
  const iso = (ms: number) => new Date(ms).toISOString();
  const lastDay = { from: iso(lastSeen + 1 - DEFAULT_RANGE_MS), to: iso(lastSeen + 1) };
  const isOld = from === undefined && given.to === "now" && lastSeen < now - DEFAULT_RANGE_MS;
  const selection = { ...given, from: from ?? "24h", ...(isOld && lastDay) };

  const rows = new ProblemRows({ ...selection, problem: id }, now);
  const { parameters } = rows;
  const range = rangeOf(parameters);
  const [figures, traffic, comparison, found] = await Promise.all([
    sql<Figures>(`SELECT ${rows.sum(COUNTS, USERS)}`, parameters),
    trafficOf(sql, selection, now),
    compareWithHealthy(sql, id, selection, now),
    examplesOf(sql, id, selection, now),
  ]);
  // The template and the exception do not depend on the range, so a range without a run takes them from the last one.
  const latest = found.length > 0 ? found : await examplesOf(sql, id, { ...lastDay, zone: "UTC" }, now);
  const grouping = latest.map((row) => parseJson(row.problem_grouping)).find(Boolean) as Partial<Problem> | undefined;
  const exceptions = latest.map((row) => (parseJson(row.evidence) as { exception?: Exception } | undefined)?.exception);
  const replayable = found.find(({ is_replayable }) => is_replayable);
  const entry = describeLabel(problem.label);
  const inRange = figures.rows[0] as Figures;

  return {
    problem,
    is_new: Date.parse(problem.first_seen) >= Math.min(isOld ? now : parameters.to, now) - NEW_FOR_MS,
    is_rising: !isOld && isRising(inRange.trend, traffic.trend),
    range,
    in_range: inRange,
    traffic: traffic.trend,
    template: grouping?.template ?? "",
    components: grouping?.components ?? [],
    meaning: entry?.meaning ?? "A rule in the policy gives this label.",
    advice: entry?.advice ?? "",
    exception: exceptions.find((each) => each?.stack) ?? exceptions.find(Boolean) ?? null,
    examples: found.map(({ problem_grouping, evidence, is_replayable, ...example }) => example),
    replay_command: replayable
      ? `runlight export ${shellWord(replayable.run_id)} --out problem-${id.slice(0, 8)}.jsonl`
      : null,
    history,
    ...comparison,
  };
}

/** A run can name its own id, so the id is untrusted text in a command that a person will paste. */
const shellWord = (text: string): string =>
  /^\w[\w.:-]*$/.test(text) ? text : `'${text.replace(/\p{C}/gu, "?").replaceAll("'", "'\\''")}'`;

type ExampleRow = ProblemExample & { problem_grouping: string; evidence: string; is_replayable: boolean };

/** The newest runs that the problem made fail come first, with at most two of any one user. */
async function examplesOf(sql: Sql, id: string, selection: RunSelection, now: number): Promise<ExampleRow[]> {
  const { condition, parameters } = runCondition({ ...selection, problem: id }, now);
  const runs = await sql<
    Omit<ExampleRow, "step_id" | "message" | "problem_grouping" | "evidence"> & { trace_id: string }
  >(
    `SELECT run_id, trace_id, started_at, agent, release, user_id, failed, suspect, duration_ms, cost_usd,
       toBool(problem_id = {id:String}) AS is_first_cause, toBool(content = 'text') AS is_replayable
     FROM runs
     WHERE ${condition}
     ORDER BY is_first_cause DESC, started_at DESC, run_id
     LIMIT 2 BY if(user_id = '', run_id, user_id)
     LIMIT ${MAX_EXAMPLES}`,
    { ...parameters, id },
  );
  if (runs.rows.length === 0) return [];
  const traceIds = runs.rows.map((run) => run.trace_id);
  const findings = await sql<Pick<ExampleRow, "run_id" | "step_id" | "message" | "problem_grouping" | "evidence">>(
    `SELECT run_id, step_id, message, problem_grouping, evidence
     FROM findings
     WHERE trace_id IN {traceIds:Array(String)} AND run_id IN {runIds:Array(String)} AND problem_id = {id:String}
     ORDER BY is_first_cause DESC, position
     LIMIT 1 BY run_id`,
    { id, traceIds, runIds: runs.rows.map((run) => run.run_id) },
    "lookup",
  );
  // A run cannot be replayed without its content, and a caller from whom that is hidden may not read `spans`.
  const hasContent = findings.rows.some(({ message }) => message !== HIDDEN && message !== "");
  const fromSdk = !hasContent
    ? { rows: [] }
    : await sql<{ trace_id: string }>(
        "SELECT DISTINCT trace_id FROM spans WHERE trace_id IN {traceIds:Array(String)} AND scope_name = {scope:String}",
        { traceIds, scope: SDK_SCOPE },
        "lookup",
      );
  return runs.rows.flatMap(({ trace_id, ...run }) => {
    const finding = findings.rows.find(({ run_id }) => run_id === run.run_id);
    const isReplayable = run.is_replayable && fromSdk.rows.some((row) => row.trace_id === trace_id);
    return finding ? [{ ...run, ...finding, is_replayable: isReplayable && finding.message !== "" }] : [];
  });
}
