/** Explains trouble that the caller already knows of, and that need not be a rise: a firing alert, or a problem. */
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { incidentOf } from "./diagnose.ts";
import { isDuring, weightedRate } from "./evidence.ts";
import { type Context, explain } from "./explain.ts";
import type { Incident } from "./incident.ts";
import { areOfSeveralPeople } from "./people.ts";
import { type Rise, strongestRise } from "./scan.ts";
import { isHit, MIN_HITS, type Signal, signalOf } from "./signals.ts";
import { partition, type Run } from "./slices.ts";
import type { DiagnosisSettings } from "./traffic.ts";

/** With fewer runs outside a period, nothing can be said about when it began. */
const MIN_BASELINE = 10;

function explainPeriod(
  context: Context,
  signal: Signal,
  period: Range,
  isInScope = (_: string) => true,
): Incident | undefined {
  const counted = context.dataset.runs.filter(({ isRetry }) => !isRetry);
  const [during, outside] = partition(counted, (run) => isDuring(run, period));
  const hits = during.filter((run) => isHit(signal, run) && isInScope(run.agent));
  if (!areOfSeveralPeople(hits, MIN_HITS)) return undefined;
  const agents = [...groupBy(hits, ({ agent }) => agent)]
    .filter(([, own]) => own.length >= hits.length / 10)
    .map(([agent]) => agent);
  const [runs, reference] = [during, outside].map((own) => own.filter(({ agent }) => agents.includes(agent))) as [
    Run[],
    Run[],
  ];
  const rise: Rise = { signal, slice: undefined, agents, ...period, strength: 0, runs, reference };
  const hit = (run: Run) => isHit(signal, run);
  const isLevel = reference.length < MIN_BASELINE || weightedRate(reference, hit) > weightedRate(runs, hit) / 2;
  if (isLevel) rise.from = (hits[0] as Run).endedAt;
  return incidentOf(rise, explain(context, rise, isLevel ? during : counted, isLevel), counted);
}

/** Explains the failures of a period if they break the objectives, even where no healthy time comes before it. */
export function explainFailures(
  context: Context,
  period: Range,
  isInScope: (agent: string) => boolean,
  { objective }: DiagnosisSettings,
): Incident | undefined {
  const { runs } = context.dataset;
  const during = runs.filter((run) => isDuring(run, period) && !run.isRetry && isInScope(run.agent));
  const failed = during.filter((run) => run.failed);
  const allowed = sum(during, ({ agent, weight }) => weight * (1 - objective(agent).success));
  if (sum(failed, ({ weight }) => weight) < 2 * allowed) return undefined;
  return explainPeriod(
    context,
    signalOf("failure", runs, (run) => run.failed),
    period,
    isInScope,
  );
}

/** Explains the runs that have one problem: by its rise if it has one, and otherwise as something that is always there. */
export function explainRuns(
  context: Context,
  label: string,
  isChosen: (run: Run) => boolean,
  settings: DiagnosisSettings,
): Incident | undefined {
  const { runs } = context.dataset;
  const signal = { ...signalOf("finding", runs, isChosen), label };
  const counted = runs.filter(({ isRetry }) => !isRetry);
  const rise = strongestRise(context.dataset, signal, counted, settings);
  if (rise) return incidentOf(rise, explain(context, rise, counted), counted);
  return explainPeriod(context, signal, { from: -Infinity, to: runs.at(-1)?.endedAt ?? 0 });
}
