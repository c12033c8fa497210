import type { Interval } from "../../statistics/proportions.ts";
import {
  type Document,
  heading,
  joined,
  list,
  paragraph,
  scopeText,
  stored,
  type Text,
  table,
  words,
} from "../document/document.ts";
import { count, dollars, percent, plural } from "../document/numbers.ts";
import type { Consistency } from "./consistency.ts";
import type { TrialScope } from "./trials.ts";

const SHOWN_K = new Set([1, 2, 3, 4, 5, 8, 10, 20, 50]);
const FEW_TASKS = 10;

const between = (interval: Interval | null | undefined): string =>
  interval ? `${percent(interval[0])} to ${percent(interval[1])}` : "unknown";

export function consistencyDocument(report: Consistency, scope: TrialScope): Document {
  const { tasks, flaky, cost } = report;
  const rowsByK = report.tasks_at_k.map((tasksAtK, at) => [
    String(at + 1),
    percent(report.pass_at_k[at] ?? null),
    between(report.pass_at_k_interval[at]),
    percent(report.pass_hat_k[at] ?? null),
    between(report.pass_hat_k_interval[at]),
    count(tasksAtK),
  ]);
  const flakyRows = flaky.map(({ task_id, passed, trials }) => [stored(task_id), `${passed} of ${trials}`]);
  const spent = (usd: number | null, has: boolean) => (has ? dollars(usd) : "not defined, because there were none");
  return {
    title: joined([
      `Consistency of ${plural(tasks, "task")} in ${plural(report.trials, "trial")}`,
      ...scopeParts(scope),
    ]),
    blocks: [
      ...table(
        ["k", "pass@k", "95% interval", "pass^k", "95% interval", "tasks"],
        rowsByK.filter((_, at) => SHOWN_K.has(at + 1) || at === rowsByK.length - 1),
      ),
      paragraph(
        "pass@k is the probability that at least one of k trials passes. pass^k is the probability that all k pass.",
      ),
      ...list([
        `Of ${plural(tasks, "task")}, ${count(report.always_passed)} passed every trial, ${count(flaky.length)} passed only some, and ${count(report.never_passed)} passed none.`,
        `Cost per success: ${spent(cost.per_success_usd, report.never_passed < tasks)}.`,
        `Cost per task that passed every trial: ${spent(cost.per_consistent_task_usd, report.always_passed > 0)}.`,
        ...caveats(report),
      ]),
      ...(flaky.length > 0 ? [heading("Flaky tasks"), ...table(["task", "passed"], flakyRows, 20)] : []),
    ],
  };
}

const scopeParts = (scope: TrialScope): Text[] => [scopeText(scope)].filter((parts) => parts.length > 0);

function* caveats({ tasks, tasks_at_k, unchecked, cost, sampled, agents, releases }: Consistency): Generator<Text> {
  if (unchecked.trials > 0) {
    const whole = unchecked.tasks > 0 ? `, including all trials of ${plural(unchecked.tasks, "task")}` : "";
    yield `The figures leave out ${plural(unchecked.trials, "trial")} without a check${whole}. A crash counts as a failure even without a check, so the pass rates may be too low.`;
  }
  if (cost.unpriced_calls > 0) yield `No full price is known for ${plural(cost.unpriced_calls, "model call")}.`;
  if (tasks < FEW_TASKS) yield `With only ${plural(tasks, "task")}, the figures say little about other tasks.`;
  if (tasks_at_k.at(-1) !== tasks)
    yield "Tasks have different numbers of trials, so the figures for a higher k are based on fewer tasks.";
  if (sampled)
    yield "Some trials were sampled. Rates and costs are corrected for sampling, but counts include only stored trials.";
  for (const [kind, names] of Object.entries({ release: releases, agent: agents })) {
    if (names.length < 2) continue;
    yield words`This report combines ${plural(names.length, kind)}, such as ${joined(names.slice(0, 3).map(stored))}. Choose one with --${kind}.`;
  }
}
