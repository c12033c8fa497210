/** Which releases, models, prompts and attributes a problem's runs have, and which of those healthy runs do not. */
import { standingOut } from "../../diagnosis/differences.ts";
import type { RunSelection } from "../../runs/run-filter.ts";
import type { Stratum } from "../../statistics/stratified-test.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { runCondition } from "../run-list.ts";
import { trafficSelection } from "./trend.ts";

export const DIMENSIONS = ["release", "model", "prompt", "attribute"] as const;

interface Dimension {
  kind: (typeof DIMENSIONS)[number];
  /** The attribute's key, or `""` for the other kinds. */
  key: string;
}

export interface Distribution extends Dimension {
  /** How many different values the problem's runs have. */
  distinct: number;
  values: { value: string; runs: number }[];
}

export interface Contrast extends Dimension {
  value: string;
  runs: number;
  share: number;
  healthy_runs: number;
  healthy_share: number;
  p_value: number;
}

export interface Comparison {
  /** The runs of the same agents that neither failed, nor are suspect, nor have this problem. */
  healthy_runs: number;
  contrasts: Contrast[];
  distributions: Distribution[];
}

const TOP_VALUES = 5;
const MAX_DIMENSIONS = 50;

/** A run's values, each as `[kind, key, value]`. */
const VALUES = `arrayFilter(each -> each[3] != '', arrayConcat(
  [['release', '', toString(release)], ['prompt', '', prompt_hash]],
  arrayMap(name -> ['model', '', toString(name)], request_models),
  arrayMap((name, text) -> ['attribute', name, text], mapKeys(attributes), mapValues(attributes))))`;
const HAS_PROBLEM = "has(problem_ids, {id:String})";

export async function compareWithHealthy(
  sql: Sql,
  id: string,
  selection: RunSelection,
  now: number,
): Promise<Comparison> {
  const own = runCondition(selection, now);
  const traffic = runCondition(trafficSelection(selection), now);
  const parameters = { ...own.parameters, id };
  const isOwn = `${HAS_PROBLEM} AND ${own.condition}`;
  const topValues = `
    SELECT each, count() AS hits, count() OVER (PARTITION BY each[1], each[2]) AS different
    FROM (SELECT ${VALUES} AS all_values FROM runs WHERE ${isOwn})
    ARRAY JOIN all_values AS each
    GROUP BY each
    ORDER BY hits DESC, each
    LIMIT ${TOP_VALUES} BY each[1], each[2]
    LIMIT ${TOP_VALUES * MAX_DIMENSIONS}`;

  // The value `[]` stands for all the runs of an agent.
  const { rows } = await sql<{ each: string[]; different: number; strata: [string, number, number][] }>(
    `WITH (SELECT (groupArray(each), groupArray(different)) FROM (${topValues})) AS top
     SELECT each, top.2[indexOf(top.1, each)] AS different, groupArray((agent_name, hits, healthy)) AS strata
     FROM (
       SELECT each, agent_name, countIf(is_own) AS hits, countIf(NOT is_own) AS healthy
       FROM (
         SELECT toString(agent) AS agent_name, ${HAS_PROBLEM} AS is_own, arrayPushBack(${VALUES}, []) AS all_values
         FROM runs
         WHERE ${traffic.condition}
           AND (agent, source) IN (SELECT agent, source FROM runs WHERE ${isOwn})
           AND if(${HAS_PROBLEM}, ${own.condition}, NOT failed AND NOT suspect AND ending != 'open'))
       ARRAY JOIN all_values AS each
       WHERE empty(each) OR each IN (SELECT arrayJoin(top.1))
       GROUP BY each, agent_name)
     GROUP BY each`,
    parameters,
  );
  const totals = rows.find(({ each }) => each.length === 0)?.strata ?? [];
  const values = rows.flatMap(({ each: [kind, key = "", value = ""], different, strata }) => {
    const byAgent = new Map(strata.map(([agent, ...counts]) => [agent, counts]));
    const counts = totals.map(([agent, runs, healthyRuns]): Stratum => {
      const [hits = 0, healthyHits = 0] = byAgent.get(agent) ?? [];
      return { sample: { hits, runs }, control: { hits: healthyHits, runs: healthyRuns } };
    });
    return kind ? [{ kind: kind as Dimension["kind"], key, value, different, counts }] : [];
  });
  return comparisonOf(values, sum(totals.map(([, , healthy]) => healthy)));
}

interface CountedValue extends Dimension {
  value: string;
  different: number;
  /** One for each agent. */
  counts: Stratum[];
}

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

/** Each agent's runs are compared only with its own, since agents differ in their models and attributes anyway. */
function comparisonOf(values: CountedValue[], healthyRuns: number): Comparison {
  const distributions = new Map<string, Distribution>();
  const counted = values
    .map((each) => ({ ...each, runs: sum(each.counts.map(({ sample }) => sample.hits)) }))
    .sort((a, b) => b.runs - a.runs || a.value.localeCompare(b.value));
  for (const { kind, key, value, different, runs } of counted) {
    const distribution = distributions.get(`${kind} ${key}`) ?? { kind, key, distinct: different, values: [] };
    distribution.values.push({ value, runs });
    distributions.set(`${kind} ${key}`, distribution);
  }
  // The commonest values were picked from all of them, so all of them count as tests.
  const tests = sum([...distributions.values()].map(({ distinct }) => distinct));

  const byKind = (a: Dimension, b: Dimension) =>
    DIMENSIONS.indexOf(a.kind) - DIMENSIONS.indexOf(b.kind) || a.key.localeCompare(b.key);
  const shares = counted.toSorted(byKind).map((each) => {
    const healthy = sum(each.counts.map(({ control }) => control.hits));
    const share = each.runs / sum(each.counts.map(({ sample }) => sample.runs));
    return { ...each, healthy, share, otherShare: healthy / healthyRuns };
  });
  const contrasts = standingOut(shares, tests).map(
    ({ kind, key, value, runs, share, healthy, otherShare, pValue }): Contrast => ({
      ...{ kind, key, value, runs, share },
      ...{ healthy_runs: healthy, healthy_share: otherShare, p_value: pValue },
    }),
  );
  return {
    healthy_runs: healthyRuns,
    contrasts,
    distributions: [...distributions.values()].sort(byKind),
  };
}
