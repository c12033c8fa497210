import { parseRange, type Range } from "../input/time.ts";
import type { Verdict } from "../runs/finding.ts";
import type { Ending, Flaw, Run, Source } from "../runs/run.ts";
import { RUN_FILTERS, type RunFilter, type RunFilterName, type RunSelection } from "../runs/run-filter.ts";
import { TERM_FILTERS } from "../runs/term-filters.ts";
import { phrasePattern } from "../search/phrase.ts";
import type { Sql } from "../store/read-only-sql.ts";
import { STEP_PASSES_MODEL_FILTER, usageOfChosenModels } from "./model-usage.ts";
import { earliestStart, IS_PRODUCTION, type Statement } from "./statement.ts";
import { isAboutUsage, stepColumnsOf, termsCondition } from "./term-conditions.ts";
import { whereCondition } from "./where-condition.ts";

/** A row of the view `runs`; `docs/sql.md` describes the columns. Times are ISO 8601, in UTC. */
export interface RunSummary {
  run_id: string;
  trace_id: string;
  started_at: string;
  ended_at: string;
  duration_ms: number | null;
  waiting_ms: number;
  retry_ms: number;
  service: string;
  environment: string;
  release: string;
  agent: string;
  source: Source;
  sample_weight: number;
  external_id: string;
  task_id: string;
  trial: number | null;
  conversation_id: string;
  user_id: string;
  attributes: Record<string, string>;
  ending: Ending;
  verdict: Verdict;
  failed: boolean;
  suspect: boolean;
  labels: string[];
  first_cause: string;
  first_cause_cluster: string;
  first_cause_step_id: string;
  blame: string;
  problem_id: string;
  problem_ids: string[];
  problems: { problem_id: string; title: string; label: string; blame: string }[];
  models: string[];
  request_models: string[];
  step_count: number;
  model_calls: number;
  tool_calls: number;
  unmetered_calls: number;
  unpriced_calls: number;
  input_tokens: number | null;
  cached_input_tokens: number | null;
  cache_write_tokens: number | null;
  output_tokens: number | null;
  reasoning_tokens: number | null;
  cost_usd: number | null;
  rating: number | null;
  overridden: boolean | null;
  review_ms: number | null;
  fix_ms: number | null;
  switch_ms: number | null;
  has_root: boolean;
  content: Run["content"];
  has_tool_definitions: boolean;
  prompt_hash: string;
  tools_hash: string;
  linked_trace_ids: string[];
  linked_run_ids: string[];
  dialects: string[];
  flaws: Flaw[];
  received_at: string;
  analysed_at: string;
}

export interface RunList {
  runs: RunSummary[];
  /** How many match, on all pages. */
  total: number;
  /** How many runs those stand for. It is more than `total` if some of them were sampled. */
  estimated_total?: number;
}

const FROM = "fromUnixTimestamp64Milli({from:Int64})";
const TO = "fromUnixTimestamp64Milli({to:Int64})";
const EARLIEST_START = earliestStart(FROM, TO);
const IN_RANGE = (start: string, end: string): string =>
  `${start} BETWEEN ${EARLIEST_START} AND ${TO} AND ${end} >= ${FROM}`;
const having = (view: string, condition: string): string =>
  `(trace_id, run_id) IN (SELECT trace_id, run_id FROM ${view} WHERE ${IN_RANGE("run_started_at", "run_ended_at")} AND ${condition})`;
/** The name `''` stands for tokens and cost that no named model accounts for, which only the view knows of. */
const withModel = (column: string, view: string): string =>
  `(hasAny(${column}, ?) OR (trace_id, run_id) IN (
    SELECT trace_id, run_id FROM ${view} WHERE has(?, '') AND ${IN_RANGE("started_at", "ended_at")} AND model = ''))`;

/** Each filter's condition, where `?` is its list of values. A run matches if it has any of them. */
const NAME_FILTERS: Record<RunFilterName, string> = {
  environment: "environment IN ?",
  service: "service IN ?",
  agent: "agent IN ?",
  model: "hasAny(arrayConcat(models, request_models), ?)",
  release: "release IN ?",
  source: "source IN ?",
  label: "hasAny(labels, ?)",
  cause: "first_cause IN ?",
  problem: "hasAny(problem_ids, ?)",
  blame: "blame IN ?",
  cluster: "first_cause_cluster IN ?",
  ending: "ending IN ?",
  verdict: "verdict IN ?",
  tool: having("steps_by_run ARRAY JOIN kind, name", "kind = 'tool' AND name IN ?"),
  provider: having("steps_by_run ARRAY JOIN provider", "provider IN ?"),
  dependency: having("steps_by_run ARRAY JOIN dependency", "dependency IN ?"),
  gateway: having(
    "steps_by_run ARRAY JOIN kind, gateway, dependency",
    "kind = 'model' AND if(gateway = '', dependency, gateway) IN ?",
  ),
  tool_definitions: "tools_hash IN ?",
  // A sender may report both a code and a class. The class comes last.
  exception: having(
    "steps_by_run ARRAY JOIN kind, outcome, error_type",
    "kind = 'agent' AND outcome = 'error' AND splitByChar(' ', toString(error_type))[-1] IN ?",
  ),
  injection_source: `(has(labels, 'injection_exposure') AND ${having(
    "steps_by_run ARRAY JOIN name, dependency",
    "(name IN ? OR dependency IN ? OR concat(dependency, ' through ', name) IN ?)",
  )})`,
  error_class: having("steps_by_run ARRAY JOIN error_class", "error_class IN ?"),
  task: "task_id IN ?",
  user: "user_id IN ?",
  conversation: "conversation_id IN ?",
  prompt: "prompt_hash IN ?",
  request_model: withModel("request_models", "runs_by_request_model"),
  response_model: withModel("models", "runs_by_model"),
};

export const nameCondition = (name: RunFilterName): string =>
  NAME_FILTERS[name].replaceAll("?", `{${name}:Array(String)}`);

const THRESHOLDS = [
  ["slower_than_ms", "duration_ms - waiting_ms"],
  ["costlier_than_usd", "cost_usd"],
] as const;

const SEARCH = `(
  startsWith(run_id, {q:String}) OR startsWith(trace_id, lower({q:String}))
  OR positionCaseInsensitiveUTF8(
    arrayStringConcat([agent, release, external_id, task_id, user_id, conversation_id], ' '), {q:String}) > 0
  OR has(labels, {q:String}) OR has(models, {q:String})
  OR ${having("findings", "positionCaseInsensitiveUTF8(message, {q:String}) > 0")})`;

const HOLDS_PHRASE = `(trace_id, run_id) IN (SELECT trace_id, run_id FROM run_texts
  WHERE ${IN_RANGE("started_at", "ended_at")} AND arrayExists(each -> match(each, {pattern:String}), texts))`;

const ORDERS: Record<RunFilter["sort"], string> = {
  newest: "started_at DESC",
  oldest: "started_at",
  duration: "duration_ms DESC NULLS LAST",
  cost: "cost_usd DESC NULLS LAST",
  steps: "step_count DESC",
};

function withRunTerms(terms: string[], { model }: RunSelection): Statement {
  const { text, values } = termsCondition("with", terms);
  if (model === undefined || !terms.some(isAboutUsage)) return { text, values };
  const rows = usageOfChosenModels(IN_RANGE("started_at", "ended_at"));
  return { text: `(trace_id, run_id) IN (SELECT trace_id, run_id FROM ${rows} WHERE ${text})`, values };
}

/** The time range and the model filter apply to the step itself, as they do in the panels that count steps. */
function withStepTerms(terms: string[], { ended, model }: RunSelection): Statement {
  const { text, values } = termsCondition("with_step", terms);
  const [conditions, columns] = [[text], stepColumnsOf(terms)];
  if (!ended) {
    conditions.push("toUnixTimestamp64Milli(ifNull(ended_at, started_at)) BETWEEN {from:Int64} AND {to:Int64}");
    columns.push("started_at", "ended_at");
  }
  if (model !== undefined) {
    conditions.push(STEP_PASSES_MODEL_FILTER);
    columns.push("kind", "request_model", "model");
  }
  return {
    text: having(`steps_by_run ARRAY JOIN ${[...new Set(columns)].join(", ")}`, conditions.join(" AND ")),
    values,
  };
}

function withFindingTerms(terms: string[]): Statement {
  const { text, values } = termsCondition("with_finding", terms);
  return { text: having("findings", text), values };
}

const TERM_CONDITIONS = { with: withRunTerms, with_step: withStepTerms, with_finding: withFindingTerms };

/** A condition on the view `runs`, with the values of its placeholders. */
export interface RunCondition {
  condition: string;
  parameters: Range & Record<string, unknown>;
}

/** Every report that is filtered like the list of runs uses this, so that its links open the runs that it counted. */
export function runCondition(filter: RunSelection, now: number): RunCondition {
  const { failed, suspect, q } = filter;
  const parameters: RunCondition["parameters"] = { ...parseRange(filter.from, filter.to, { now, zone: filter.zone }) };
  const conditions = [IN_RANGE("started_at", "ended_at")];
  if (filter.ended) conditions.push("toUnixTimestamp64Milli(ended_at) <= {to:Int64}");
  if (filter.production) conditions.push(IS_PRODUCTION);
  for (const name of RUN_FILTERS) {
    const values = filter[name];
    if (values === undefined) continue;
    conditions.push(nameCondition(name));
    parameters[name] = [values].flat();
  }
  const where = whereCondition(filter.where);
  conditions.push(where.text);
  Object.assign(parameters, where.values);
  for (const name of TERM_FILTERS) {
    const terms = [filter[name] ?? []].flat();
    if (terms.length === 0) continue;
    const { text, values } = TERM_CONDITIONS[name](terms, filter);
    conditions.push(text);
    Object.assign(parameters, values);
  }
  for (const [name, figure] of THRESHOLDS) {
    if (filter[name] === undefined) continue;
    conditions.push(`${figure} > {${name}:Float64}`);
    parameters[name] = filter[name];
  }
  // A run is never both failed and suspect, so a request for both means either.
  if (failed && suspect) conditions.push("(failed OR suspect)");
  else {
    if (failed !== undefined) conditions.push(failed ? "failed" : "NOT failed");
    if (suspect !== undefined) conditions.push(suspect ? "suspect" : "NOT suspect");
  }
  if (q) {
    conditions.push(SEARCH);
    parameters.q = q;
  }
  if (filter.text !== undefined) {
    conditions.push(HOLDS_PHRASE);
    parameters.pattern = phrasePattern(filter.text);
  }
  return { condition: conditions.join("\n AND "), parameters };
}

export async function listRuns(sql: Sql, filter: RunFilter, now: number): Promise<RunList> {
  const selected = runCondition(filter, now);
  const parameters = { ...selected.parameters, limit: filter.limit, offset: filter.offset };
  const matching = `FROM runs WHERE ${selected.condition}`;
  const [page, count] = await Promise.all([
    sql<RunSummary>(
      `SELECT * ${matching} ORDER BY ${ORDERS[filter.sort]}, run_id LIMIT {limit:UInt32} OFFSET {offset:UInt64}`,
      parameters,
    ),
    sql<Omit<RunList, "runs">>(
      `SELECT count() AS total, round(sum(sample_weight)) AS estimated_total ${matching}`,
      parameters,
    ),
  ]);
  return { runs: page.rows, total: 0, ...count.rows[0] };
}
