/** The Grafana dashboard that lists runs, to which the other dashboards link. The console has its own page for this. */

import { all } from "../../src/sql/expressions.ts";
import { RUNS, STEPS, TASKS } from "../../src/sql/rollups.ts";
import type { RunsParameter, Variable } from "../definition.ts";
import { FILTERS, namesIn, oneOf } from "../filters.ts";
import { count } from "../sql/aggregates.ts";
import { has, is, TO } from "../sql/placeholders.ts";
import { singleValue, table } from "../sql/queries.ts";
import { ofRunsActive, runsActive, runsEnded, stepRows, unfiltered } from "../sql/scope.ts";
import { IN_GROUP } from "./breakdown.ts";
import type { GrafanaDashboard } from "./dashboard.ts";
import { chosen, chosenNames, ifChosen } from "./macros.ts";
import { SATISFIES_TERMS } from "./terms.ts";

const MAX_RUNS = 500;

const choice = (id: RunsParameter, title: string, sql: string): Variable => ({ id, title, initial: [], sql });
const ofRuns = (column: string, name = column) => namesIn(name, unfiltered(RUNS, column));

/** The variables that filter on a step: which steps each one looks at, and the column that holds its values. */
const STEP_VARIABLES = {
  tool: { column: "name", rows: stepRows(["kind", "name"]), condition: "kind = 'tool'" },
  provider: { column: "provider", rows: stepRows(["kind", "provider"]), condition: "kind = 'model'" },
  error_class: { column: "error_class", rows: stepRows(["error_class"]), condition: "error_class != ''" },
};
type StepVariable = keyof typeof STEP_VARIABLES;

function stepsFor(variable: StepVariable): string {
  const { rows, condition } = STEP_VARIABLES[variable];
  return `FROM ${rows}\nWHERE ${ofRunsActive()} AND ${condition}`;
}

function withStep(variable: StepVariable): string {
  const matching = `${stepsFor(variable)} AND has(${chosenNames(variable)}, ${STEP_VARIABLES[variable].column})`;
  return ifChosen(variable, `(trace_id, run_id) IN (SELECT trace_id, run_id ${matching})`);
}

const SEARCHED = "arrayStringConcat([run_id, trace_id, external_id, task_id, user_id, conversation_id], ' ')";

const IS_FAILED = "multiIf(failed, 'true', suspect, 'suspect', 'false')";

const SAMPLING_NOTE = `if(round(${count()}) > count(), 'Traces are sampled, so these stand for about ' || toString(round(${count()})) || ' runs', '')`;

const MATCHING = all(
  runsActive(),
  ifChosen("ended", `ended_at <= ${TO}`),
  ifChosen("failed", `has(${chosenNames("failed")}, ${IS_FAILED})`),
  is("cause", "first_cause"),
  has("label", "labels"),
  has("problem", "problem_ids"),
  is("blame"),
  is("cluster", "first_cause_cluster"),
  is("ending"),
  is("verdict"),
  is("task", "task_id"),
  withStep("tool"),
  withStep("provider"),
  withStep("error_class"),
  ...SATISFIES_TERMS,
  IN_GROUP,
  ifChosen("q", `positionCaseInsensitiveUTF8(${SEARCHED}, ${chosen("q")}) > 0`),
);

export const runs: GrafanaDashboard = {
  id: "runs",
  title: "Runs",
  description: "Which runs match these filters?",
  variables: [
    ...FILTERS,
    choice("failed", "Failed", oneOf(["true", "suspect", "false"])),
    choice("ended", "Ended in the range", oneOf(["true"])),
    choice("cause", "First cause", ofRuns("first_cause")),
    choice("label", "Label", ofRuns("labels", "arrayJoin(labels)")),
    choice("problem", "Problem", namesIn("arrayJoin(problem_ids)", `FROM runs\nWHERE ${runsEnded()}`, "count()")),
    choice("blame", "Blame", ofRuns("blame")),
    choice("cluster", "Cluster", ofRuns("first_cause_cluster")),
    choice("ending", "Ending", ofRuns("ending")),
    choice("verdict", "Verdict", ofRuns("verdict")),
    choice("task", "Task", namesIn("task_id", unfiltered(TASKS, "task_id"))),
    choice("tool", "Tool", namesIn("name", unfiltered(STEPS.tool, "name"))),
    choice("provider", "Provider", namesIn("provider", unfiltered(STEPS.model, "provider"))),
    choice("error_class", "Error class", namesIn("error_class", stepsFor("error_class"), "count()")),
  ],
  textBoxes: {
    q: "Part of an id",
    group: "Breakdown group",
    with: "Run has",
    with_step: "A step has",
    with_finding: "A finding has",
  },
  annotations: [],
  sections: [
    {
      title: "Runs",
      panels: [
        {
          id: "total",
          kind: "stat",
          title: "Stored runs that match",
          description:
            "The other dashboards count the runs that these stand for, which are more if traces are sampled.",
          width: 24,
          unit: "count",
          sql: singleValue("count()", MATCHING, SAMPLING_NOTE),
        },
        {
          id: "list",
          title: "Runs",
          description: `These are the newest ${MAX_RUNS} runs that were active in the range. Click one to open it.`,
          width: 24,
          ...table(
            {
              ended_at: ["Ended", "time"],
              agent: ["Agent", "text"],
              release: ["Release", "text"],
              is_failed: ["Failed", "text", IS_FAILED],
              ending: ["Ending", "text"],
              verdict: ["Verdict", "text"],
              first_cause: ["First cause", "text"],
              blame: ["Blame", "text"],
              label_list: ["Labels", "text", "arrayStringConcat(labels, ', ')"],
              step_count: ["Steps", "count"],
              duration_ms: ["Duration", "ms"],
              cost_usd: ["Cost", "usd"],
              run_id: ["Run", "text"],
            },
            `${MATCHING}\nORDER BY ended_at DESC`,
            MAX_RUNS,
          ),
          empty: "No run matches.",
          link: { to: "run" },
        },
      ],
    },
  ],
};
