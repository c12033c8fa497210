import { groupBy } from "../../runs/group-by.ts";
import { compareProportions, type Proportion, rateOf, subtract } from "../../statistics/proportions.ts";
import { sum } from "../../statistics/sums.ts";
import { iso, millis, type QueryContext, type RunSelection } from "./query-context.ts";
import type { Series } from "./series.ts";

export const CHANGE_KINDS = ["release", "tools", "prompt", "model"] as const;

/**
 * How a change relates to the incident, from the strongest evidence against it to the weakest. The keys are the values
 * of `bearing`.
 */
export const ASSESSMENTS = {
  only_this: "Runs without this change stayed healthy during the same time",
  ended_with_it: "The incident began when this change appeared and ended when it was removed",
  began_with_it: "The incident began when this change appeared",
  healthy_too: "Not the only cause: runs with this change were healthy at other times",
  others_too: "Not the cause: runs without this change were also affected",
  unrelated: "Most affected runs did not have this change",
};

export interface Change {
  agent: string;
  kind: (typeof CHANGE_KINDS)[number];
  value: string;
  previous: string;
  first_seen: string;
  last_seen: string;
  /** Null where there is no incident. */
  bearing: keyof typeof ASSESSMENTS | null;
  /** How well the change separates affected runs from the others, as a log-likelihood ratio. */
  evidence: number;
}

interface Version extends Proportion {
  agent: string;
  kind: Change["kind"] | "any";
  value: string;
  first: number;
  last: number;
  during_runs: number;
  during_hits: number;
  calm_runs: number;
  calm_hits: number;
}

const inside = (version: Version): Proportion => ({ hits: version.during_hits, runs: version.during_runs });
const outsideIncident = (version: Version): Proportion => ({ hits: version.calm_hits, runs: version.calm_runs });

/**
 * The incident's start and end were fitted to the data, which exaggerates differences across them, so ruling out needs
 * more evidence.
 */
const EVIDENCE_TO_RULE_OUT = 7;
const EVIDENCE_TO_CONFIRM = 5;
const MIN_SHARE_OF_HITS = 0.6;

/**
 * `lagMs` is the duration of an affected run. It is needed because a bad release's fast, healthy runs end before its
 * first slow, failed run.
 */
export async function findChanges(
  context: QueryContext,
  selection: RunSelection,
  series: Series,
  lagMs: number,
): Promise<Change[]> {
  const { during, hit } = context.conditions(selection);
  // A fallback model is an effect of an incident and not a cause, so the models of runs with model errors are left out.
  const versions = await context.query<Version>(
    "changes",
    `
    WITH
      ${hit} AS hit,
      ${during()} AS during,
      NOT during AND NOT (${during("addMilliseconds(ended_at, {lag:Int64})")}) AS calm,
      if(hasAny(labels, ['capacity_error', 'model_error']), [], models) AS chosen_models
    SELECT
      agent,
      version.1 AS kind,
      version.2 AS value,
      min(${millis("started_at")}) AS first,
      max(${millis("started_at")}) AS last,
      count() AS runs,
      countIf(hit) AS hits,
      countIf(during) AS during_runs,
      countIf(during AND hit) AS during_hits,
      countIf(calm) AS calm_runs,
      countIf(calm AND hit) AS calm_hits
    FROM runs
    ARRAY JOIN arrayConcat(
      [('any', 'any'), ('release', release), ('prompt', prompt_hash), ('tools', tools_hash)],
      arrayMap(model -> ('model', model), chosen_models)) AS version
    WHERE ${context.runs}
        AND value != ''
    GROUP BY agent, kind, value
    ORDER BY runs DESC, value
    LIMIT 20 BY agent, kind`,
    { lag: Math.round(lagMs) },
  );

  const affected = versions.filter(({ agent }) => selection.agents?.includes(agent));
  const hitsOf = ({ kind, value }: Pick<Version, "kind" | "value">) =>
    sum(affected, (each) => (each.kind === kind && each.value === value ? each.during_hits : 0));
  const changes = [...groupBy(versions, ({ agent }) => agent).values()].flatMap((own) => {
    const all = own.find(({ kind }) => kind === "any") as Version;
    return own.flatMap((version): Change[] => {
      const { agent, kind, value, first, last } = version;
      const coversIncident = affected.includes(version) && hitsOf(version) >= MIN_SHARE_OF_HITS * hitsOf(all);
      if (kind === "any" || !isNew(version, series, coversIncident)) return [];
      const earlier = own.filter((other) => other.kind === kind && other.first < first);
      const previous = earlier.find((other) => other.last >= Math.min(first, latest(earlier)))?.value ?? "";
      const bearing = !selection.agents ? null : coversIncident ? assessChange(version, all, selection) : "unrelated";
      const evidence = compareProportions(version, subtract(all, version));
      return [{ agent, kind, value, previous, first_seen: iso(first), last_seen: iso(last), bearing, evidence }];
    });
  });
  const place = ({ kind }: Change) => CHANGE_KINDS.indexOf(kind);
  return changes.sort((a, b) => a.first_seen.localeCompare(b.first_seen) || place(a) - place(b));
}

const latest = (versions: Version[]): number => Math.max(...versions.map(({ last }) => last));

/**
 * A version is new if it would probably have been seen earlier had it existed. A prompt that differs for each user is
 * not a change.
 */
function isNew({ agent, kind, first, runs }: Version, series: Series, coversIncident: boolean): boolean {
  const bins = series.runs.get(agent)?.stored ?? [];
  const before = sum(bins.slice(0, Math.max(0, Math.floor((first - series.from) / series.step))), Number);
  const share = runs / Math.max(runs, sum(bins, Number) - before);
  if (coversIncident && before >= 10) return true;
  return before * share >= 5 && (kind === "release" || coversIncident || (runs >= 5 && share >= 0.2));
}

function assessChange(version: Version, all: Version, selection: RunSelection): keyof typeof ASSESSMENTS {
  const [withChange, others] = [inside(version), subtract(inside(all), inside(version))];
  const half = rateOf(withChange) / 2;
  if (compareProportions(others, outsideIncident(all)) >= EVIDENCE_TO_RULE_OUT && rateOf(others) >= half)
    return "others_too";
  if (
    compareProportions(withChange, outsideIncident(version)) >= EVIDENCE_TO_RULE_OUT &&
    rateOf(outsideIncident(version)) < half
  )
    return "healthy_too";
  if (compareProportions(withChange, others) >= EVIDENCE_TO_CONFIRM && rateOf(others) < half) return "only_this";
  const wasWithdrawn = all.last > selection.to && all.last - version.last > (all.last - selection.to) / 2;
  return wasWithdrawn ? "ended_with_it" : "began_with_it";
}
