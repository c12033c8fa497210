/**
 * The figures of `runlight consistency`, for each release. Unlike that command, these panels do not weight trials for
 * sampling. That matters only if one task's trials have different weights, so the table counts such tasks.
 */

import type { Panel } from "../definition.ts";
import { endedRuns } from "../links.ts";
import { has } from "../sql/placeholders.ts";
import { type Field, subquery, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { runsWithTask } from "../sql/scope.ts";

const KS = [2, 4, 8];

/** Such a run is a trial by itself. Those that are alike in every way share a row, which counts them in `alike`. */
const IS_WHOLE_TRIAL = "source = 'import' OR trial IS NULL";

/**
 * All runs with the same task and trial number are one trial. A trial that crashed early names no agent or model, and a
 * filter must not drop it, so it takes the agents and models of the other tasks' trials with the same number.
 */
const TRIALS = `SELECT
  release, source, task_id,
  max(failed) AS any_failed,
  max(verdict = 'pass') AS any_passed,
  max(${AT}) AS last_run,
  min(run_weight) AS weight,
  if(any(${IS_WHOLE_TRIAL}), sum(row_count), 1) AS alike,
  groupArrayIf(agent, agent != '') AS own_agents,
  groupArrayArray(arrayConcat(models, request_models)) AS own_models,
  if(empty(own_agents), groupUniqArrayArray(own_agents) OVER together, own_agents) AS trial_agents,
  if(empty(own_models), groupUniqArrayArray(own_models) OVER together, own_models) AS trial_models
${runsWithTask({ without: ["source", "agent", "model"] })}
GROUP BY release, source, task_id, trial, if(${IS_WHOLE_TRIAL}, cityHash64(agent, models, request_models, failed, verdict, run_weight), 0)
WINDOW together AS (PARTITION BY release, source, trial)`;

/** Each source gets its own rows, so that trials show under the default filter and never mix with live runs. */
const TASKS = `FROM ${subquery(`SELECT
  arraySort(trial_agents)[1] AS agent, release, source, task_id,
  sumIf(alike, any_failed OR any_passed) AS n,
  sumIf(alike, NOT any_failed AND any_passed) AS c,
  sum(alike) - n AS left_out,
  minIf(weight, any_failed OR any_passed) < maxIf(weight, any_failed OR any_passed) AS is_uneven,
  max(last_run) AS last_ended_at
FROM ${subquery(TRIALS)}
WHERE ${has("agent", "trial_agents")} AND ${has("model", "trial_models")}
GROUP BY agent, release, source, task_id`)}`;

/** The probability that k of a task's n trials, drawn without replacement, all come from a subset of size `some`. */
const allAmong = (some: string, k: number): string =>
  Array.from({ length: k }, (_, i) => `(${some} - ${i}) / (n - ${i})`).join(" * ");

const overTasks = (chance: string, k: number): string => `avgIfOrNull(${chance}, n >= ${k})`;
const passHat = (k: number): Field => [`pass^${k}`, "ratio", overTasks(`abs(${allAmong("c", k)})`, k)];
const passAt = (k: number): Field => [`pass@${k}`, "ratio", overTasks(`1 - ${allAmong("n - c", k)}`, k)];

export const CONSISTENCY: Panel[] = [
  {
    id: "consistency",
    title: "Consistency over releases",
    description:
      "pass^k is the chance that all k trials pass, pass@k that one does. Tasks need k checked trials. Sampling is ignored.",
    width: 24,
    ...table(
      {
        agent: ["Agent", "text"],
        release: ["Release", "text"],
        source: ["Source", "text"],
        tasks: ["Tasks", "count", "countIf(n > 0)"],
        trials: ["Trials", "count", "sum(n)"],
        unchecked: ["Unchecked", "count", "sum(left_out)"],
        pass_at_1: passAt(1),
        ...Object.fromEntries(KS.map((k) => [`pass_hat_${k}`, passHat(k)])),
        ...Object.fromEntries(KS.map((k) => [`pass_at_${k}`, passAt(k)])),
        always_passed: ["Always passed", "count", "countIf(n > 0 AND c = n)"],
        uneven: ["Unevenly sampled", "count", "countIf(is_uneven)", { worse: "above", warning: 1 }],
      },
      `${TASKS}\nGROUP BY agent, release, source\nORDER BY agent, source, max(last_ended_at) DESC`,
    ),
    empty: "No run in this range has a task id. Use runlight trials to make such runs.",
  },
  {
    id: "flaky",
    title: "Flaky tasks",
    description:
      "These tasks both passed and failed in one release. The least reliable come first. Sampling is ignored.",
    width: 24,
    ...table(
      {
        task_id: ["Task", "text"],
        agent: ["Agent", "text"],
        release: ["Release", "text"],
        source: ["Source", "text"],
        n: ["Trials", "count"],
        c: ["Passed", "count"],
        pass_rate: ["Pass rate", "ratio", "c / n"],
        left_out: ["Unchecked", "count"],
      },
      `${TASKS}\nWHERE c > 0 AND c < n\nORDER BY pass_rate, n DESC, agent, release, task_id`,
      20,
    ),
    empty: "No task both passed and failed.",
    // A trial that crashed early names no agent.
    link: endedRuns(
      { agent: [""] },
      { columns: { agent: "agent", release: "release", source: "source", task: "task_id" } },
    ),
  },
];
