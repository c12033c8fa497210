/** Reads what the diagnosis needs from the views: every run of a quiet range, and a sample of a busy one. */
import { type Calls, MINUTE_MS, type RunSample, type Traffic } from "../../diagnosis/traffic.ts";
import type { Blame } from "../../runs/finding.ts";
import { groupBy } from "../../runs/group-by.ts";
import { sum } from "../../statistics/sums.ts";
import { BIN, millis, type QueryContext } from "./query-context.ts";

const MAX_RUNS = 16_000;
/** Ordinary runs are the baseline of every comparison, so they get this many times the sample of another group. */
const ORDINARY_FACTOR = 8;
export const MAX_AGENTS = 100;
const BINS = 720;

interface AgentRow {
  agent: string;
  runs: number;
  slow_ms: number;
  costly_usd: number;
  bins: [bin: number, weight: number][];
}

type RunRow = Omit<RunSample, "exception" | "calls" | "findings" | "failed"> & { id: string; isBad: boolean };
type CallRow = [
  ...[positions: number[], kind: string, name: string, model: string, provider: string, gateway: string],
  ...[dependency: string, dependencyFailed: boolean, error: string, httpStatus: number | null],
  ...[count: number, ms: number, dependencyMs: number, outputTokens: number],
];
type FindingRow = [position: number, label: string, blame: Blame, isFirstCause: boolean];

/** `hasPriority` is a condition on `runs` for runs that get a sample of their own, such as those of one problem. */
export async function loadTraffic(context: QueryContext, hasPriority = "false"): Promise<Traffic> {
  const { from, to } = context.range;
  const stepMs = Math.max(MINUTE_MS, Math.ceil((to - from + 1) / BINS));
  const agents = await context.query<AgentRow>(
    "usual",
    `
    SELECT
      agent,
      count() AS runs,
      ifNull(quantileTDigest(0.98)(duration_ms - waiting_ms), 0) AS slow_ms,
      ifNull(quantileTDigest(0.98)(cost_usd), 0) AS costly_usd,
      arrayZip(sumMap([${BIN}], [sample_weight]).1, sumMap([${BIN}], [sample_weight]).2) AS bins
    FROM runs
    WHERE ${context.runs}
    GROUP BY agent
    ORDER BY runs DESC, agent
    LIMIT ${MAX_AGENTS}`,
    { origin: from, step: stepMs },
  );
  const volumes = agents.map(({ agent, runs, bins }) => {
    const counts = new Array<number>(Math.floor((to - from) / stepMs) + 1).fill(0);
    const meanWeight = sum(bins, ([, weight]) => weight) / runs;
    for (const [bin, weight] of bins) counts[bin] = weight / meanWeight;
    return { agent, counts };
  });
  const runs =
    agents.length === 0 ? [] : await loadRuns(context, await samplingRate(context, agents, hasPriority), hasPriority);
  return { from, to, stepMs, volumes, runs };
}

/**
 * Returns the SQL for the chance that a run is read. Runs are grouped by agent and by what went wrong, and each group
 * gets the same number, so that a rare fault is read whole even beside an outage.
 */
async function samplingRate(context: QueryContext, agents: AgentRow[], hasPriority: string): Promise<string> {
  context.bind({ known: agents.map(({ agent }) => agent) });
  if (sum(agents, ({ runs }) => runs) <= MAX_RUNS) return "1";

  const place = "indexOf({known:Array(String)}, agent)";
  const group = `concat(toString(${place}), ':', multiIf(
        ${hasPriority}, 'chosen runs',
        first_cause != '', first_cause,
        notEmpty(labels), concat('only ', labels[1]),
        ifNull(duration_ms - waiting_ms > {top_ms:Array(Float64)}[${place}], false), 'slow runs',
        ifNull(cost_usd > {top_usd:Array(Float64)}[${place}], false), 'costly runs',
        ''))`;
  context.bind({ top_ms: agents.map(({ slow_ms }) => slow_ms), top_usd: agents.map(({ costly_usd }) => costly_usd) });
  const groups = await context.query<{ name: string; runs: number }>(
    "groups",
    `
    SELECT ${group} AS name, count() AS runs
    FROM runs
    WHERE ${context.runs}
      AND agent IN {known:Array(String)}
    GROUP BY name`,
  );
  const taken = ({ name, runs }: (typeof groups)[number], most: number) =>
    Math.min(runs, name.endsWith(":") ? ORDINARY_FACTOR * most : most);
  let most = MAX_RUNS;
  while (most > 1 && sum(groups, (each) => taken(each, most)) > MAX_RUNS) most *= 0.9;
  context.bind({ groups: groups.map(({ name }) => name), rates: groups.map((each) => taken(each, most) / each.runs) });
  return `transform(${group}, {groups:Array(String)}, {rates:Array(Float64)}, toFloat64(1))`;
}

async function loadRuns(context: QueryContext, rate: string, hasPriority: string): Promise<RunSample[]> {
  const isRead = `agent IN {known:Array(String)}${rate === "1" ? "" : ` AND cityHash64(run_id) / pow(2, 64) < ${rate}`}`;
  const [runs, calls, findings] = await Promise.all([
    context.query<RunRow>(
      "series",
      `
    SELECT
      run_id AS id, agent, ${millis("ended_at")} AS endedAt, sample_weight / ${rate} AS weight,
      user_id AS user, conversation_id AS conversation, toBool(failed OR suspect) AS isBad,
      duration_ms - waiting_ms AS durationMs, if(unpriced_calls = 0, cost_usd, NULL) AS costUsd,
      release, prompt_hash AS promptHash, tools_hash AS toolsHash, attributes, toBool(${hasPriority}) AS isChosen
    FROM runs
    WHERE ${context.runs}
      AND ${isRead}
    ORDER BY ended_at, run_id`,
    ),
    context.query<{ id: string; calls: CallRow[] }>(
      "calls",
      `
    SELECT
      run_id AS id,
      groupArray(200)((
        positions, kind, called, answered, provider, gateway, dependency, dependency_failed, error, http_status,
        calls, ms, ms_below, tokens)) AS calls
    FROM (
      SELECT
        run_id, kind, provider, gateway, dependency, dependency_failed, http_status,
        if(request_model = '', name, request_model) AS called,
        if(outcome = 'error', '', model) AS answered,
        multiIf(outcome != 'error', '', kind = 'model' AND error_class != '', error_class,
          error_type != '', error_type, 'error') AS error,
        groupArraySorted(20)(position) AS positions,
        count() AS calls,
        round(sum(ifNull(duration_ms, 0))) AS ms,
        round(sum(ifNull(dependency_ms, 0))) AS ms_below,
        sum(ifNull(output_tokens, 0)) AS tokens
      FROM (SELECT * FROM steps_by_run WHERE ${context.ofRuns(isRead)})
      ARRAY JOIN
        position, kind, name, request_model, model, provider, gateway, dependency, dependency_failed, dependency_ms,
        outcome, error_class, error_type, http_status, duration_ms, output_tokens
      WHERE kind IN ('model', 'tool') OR (kind = 'agent' AND error_type != '')
      GROUP BY ALL)
    GROUP BY run_id`,
    ),
    context.query<{ id: string; findings: FindingRow[] }>(
      "findings",
      `
    SELECT run_id AS id, groupArray(50)((first, label, blame, is_first_cause)) AS findings
    FROM (
      SELECT run_id, label, blame, step_name, is_first_cause, min(position) AS first
      FROM findings
      WHERE severity != 'info' AND ${context.ofRuns(`notEmpty(labels) AND ${isRead}`)}
      GROUP BY ALL)
    GROUP BY run_id`,
    ),
  ]);
  const callsOf = new Map(calls.map((row) => [row.id, row.calls]));
  const findingsOf = new Map(findings.map((row) => [row.id, row.findings]));
  const samples = runs.map((run) => withSteps(run, callsOf.get(run.id) ?? [], findingsOf.get(run.id) ?? []));
  nameGateways(samples.flatMap((run) => run.calls).filter(({ kind }) => kind === "model"));
  return samples;
}

/** A server through which the models of several providers are called is a gateway, even if it does not say so. */
function nameGateways(modelCalls: Calls[]): void {
  for (const [address, own] of groupBy(modelCalls, ({ dependency }) => dependency)) {
    if (new Set(own.map(({ provider }) => provider).filter(Boolean)).size < 2) continue;
    for (const calls of own) calls.gateway ||= address;
  }
}

function withSteps(run: RunRow, callRows: CallRow[], findingRows: FindingRow[]): RunSample {
  const calls: Calls[] = [];
  const callsAt = new Map<number, Calls>();
  let exception = "";
  for (const row of callRows.sort(([a], [b]) => (a[0] ?? 0) - (b[0] ?? 0))) {
    const [positions, kind, name, model, provider, gateway, dependency, dependencyFailed, error, httpStatus] = row;
    if (kind !== "model" && kind !== "tool") {
      // A sender may report both a code and a class. The class comes last.
      exception ||= error.slice(error.lastIndexOf(" ") + 1);
      continue;
    }
    const [count, ms, dependencyMs, outputTokens] = [row[10], row[11], row[12], row[13]];
    const each: Calls = {
      ...{ kind, name, model, provider, gateway, dependency, dependencyFailed, error, httpStatus },
      ...{ count, ms, dependencyMs, outputTokens },
    };
    calls.push(each);
    for (const position of positions) callsAt.set(position, each);
  }
  const findings = findingRows
    .sort(([a, first], [b, second]) => a - b || first.localeCompare(second))
    .map(([position, label, blame, isFirstCause]) => ({ label, blame, isFirstCause, calls: callsAt.get(position) }));
  return Object.assign(run, { failed: run.isBad, exception, calls, findings });
}
