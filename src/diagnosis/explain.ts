/**
 * Explains one rise. It narrows the runs down to those that were exposed: first to the component where the trouble shows,
 * then to the slice that separates affected runs from healthy ones, and then to a change that predicts the timing. The
 * last of these that holds is the cause, and the earlier ones are its symptoms.
 */
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { type Cause, isSameCause, type RuledOut } from "./cause.ts";
import type { Change } from "./changes.ts";
import { findingShare, type Location, locate } from "./components.ts";
import { isDuring, proportionOf } from "./evidence.ts";
import { fitPeriod, type Period } from "./period.ts";
import type { Rise } from "./scan.ts";
import { CONFIRMED, recordsOutcome, type Separation, separations } from "./separation.ts";
import { errorOf, findingsOf, isHit, type Signal } from "./signals.ts";
import { causeOf, componentsOf, type Dataset, has, partition, type Run, type Slice } from "./slices.ts";
import { type Assessment, assessChanges, LIKELY, priorOfChange, UNLIKELY } from "./timing.ts";
import { periodBefore, trafficSources } from "./traffic-source.ts";

export interface Explanation {
  cause: Cause | null;
  /** Without a cause: the candidates that the data can neither confirm nor tell apart. */
  candidates: Cause[];
  ruledOut: RuledOut[];
  /** Where the errors or the extra time arose, whether or not that is the cause. */
  component: Cause | null;
  /** The slice that the incident is confined to. */
  slice: Slice | undefined;
  period: Period;
  assessments: Assessment[];
  /** Whether a run, of any agent and time, is of the kind that the incident can affect. */
  isExposed(run: Run): boolean;
}

export interface Context {
  dataset: Dataset;
  changes: Change[];
}

/** Candidates whose evidence differs by less than this cannot be told apart. */
const TIE_MARGIN = 2;
const NEARBY_MS = 3_600_000;
/** With fewer runs than this, a slice or a component is new. */
const MIN_HISTORY = 10;

/** `runs` are those that count for the rise's signal. If `isFixed`, its period is given and is not fitted. */
export function explain({ dataset, changes }: Context, rise: Rise, runs: Run[], isFixed = false): Explanation {
  const { signal, agents } = rise;
  const [allDuring, allOutside] = partition(runs, (run) => isDuring(run, rise));
  // If the rise is in one region, a tool that works in another region says nothing about its database.
  const peers = allDuring.filter((run) => !rise.slice || rise.slice.role === "component" || has(run, rise.slice));
  const location = locate(signal, rise.runs, peers, allOutside);
  const calls = (run: Run) =>
    !location || run.calls.some((each) => componentsOf(each).some((one) => isSameCause(one, location.component)));
  const ofAgents = runs.filter(({ agent }) => agents.includes(agent));
  // A component that only the affected runs call has no healthy time to compare with.
  const hasHistory = sum(ofAgents, (run) => !isDuring(run, rise) && calls(run)) >= MIN_HISTORY;
  const callers = hasHistory ? ofAgents.filter(calls) : ofAgents;

  const changed = new Set(changes.map(({ slice }) => slice));
  const [during, outside] = partition(callers, (run) => isDuring(run, rise));
  // A model or a prompt that was always there may be used only by the runs that get far enough to fail.
  const isCandidate = (slice: Slice) =>
    slice.role === "attribute" || slice.kind === "release" || (slice.role === "version" && changed.has(slice));
  const found = separations(signal, during, outside, isCandidate);
  const separating = withoutCarried(found.filter(({ evidence }) => evidence > (found[0]?.evidence ?? 0) - TIE_MARGIN));
  const confined = (found[0]?.evidence ?? 0) >= CONFIRMED ? separating[0] : undefined;

  const isExposed = (run: Run) => calls(run) && (!confined || has(run, confined.slice));
  const exposed = confined?.slice.role === "attribute" ? callers.filter((run) => has(run, confined.slice)) : callers;
  const dated = confined ? withHistory(confined, callers, rise) : callers;
  const period = isFixed ? fixedPeriod(rise) : fitPeriod(signal, dated, rise);
  const direct = directCause(signal, rise.runs, location);
  // A change is less likely beside an attribute that explains the runs, and more likely if nothing else can.
  const prior = priorOfChange(signal, location) + (confined?.slice.role === "attribute" ? -2 : direct ? 0 : 2);
  const assessments = assessChanges(signal, exposed, period, changes, prior).filter(
    ({ slice }) => !recordsOutcome(signal, slice, outside),
  );

  const explanation = {
    component: location?.component ?? null,
    slice: confined?.slice,
    period,
    assessments,
    isExposed,
  };
  const attack = attackOf(signal, rise.runs);
  if (attack) return { ...explanation, cause: attack, candidates: [], ruledOut: [] };

  const sources = isOutOfCapacity(location)
    ? trafficSources(dataset.runs.filter(sharesLimit(location)), period, periodBefore(period, dataset.runs))
    : [];
  const suspects = assessments.filter(({ odds }) => odds > UNLIKELY);
  const bestOdds = Math.max(...suspects.map(({ odds }) => odds));
  const timely = withoutCarriedVersions(
    suspects.filter(({ odds }) => odds > bestOdds - TIE_MARGIN).map(({ slice }) => slice),
  );
  const slices = separating.map(({ slice }) => slice);

  /** Each stage lies behind the next. A stage that is possible but not certain leaves the cause open. */
  const stages: { causes: Cause[]; isCertain: boolean }[] = [
    {
      causes: confined && (changed.has(confined.slice) || confined.slice.role === "version") ? slices : [],
      isCertain: true,
    },
    { causes: timely, isCertain: bestOdds >= LIKELY },
    { causes: sources, isCertain: true },
    { causes: slices, isCertain: confined !== undefined },
    { causes: direct ? [direct] : [], isCertain: true },
  ];
  const candidates: Cause[] = [];
  let isCertain = false;
  for (const stage of stages) {
    if (isCertain || stage.causes.length === 0) continue;
    for (const each of stage.causes)
      if (!candidates.some((other) => isSameCause(other, each))) candidates.push(causeOf(each));
    isCertain = stage.isCertain;
  }
  const cause = isCertain && candidates.length === 1 ? (candidates[0] as Cause) : null;

  const ruledOut: RuledOut[] = [...(location?.ruledOut ?? [])];
  if (direct) {
    const control = confined && location ? proportionOf(signal, confined.others) : null;
    ruledOut.unshift({ ...direct, reason: control ? "healthy_elsewhere" : "symptom", control });
  }
  // Nobody suspects a change that came long before the incident or after it, and that most affected runs lack.
  const nearby = { from: period.from - NEARBY_MS, to: period.to };
  for (const { slice, changes, reason, control } of assessments) {
    const isRival =
      reason !== "unrelated" ||
      (slice.kind === "release" && changes.some(({ runs }) => isDuring(runs[0] as Run, nearby)));
    if (reason && slice.role === "version" && isRival) ruledOut.push({ ...causeOf(slice), reason, control });
  }
  return {
    ...explanation,
    cause,
    candidates: cause ? [] : candidates,
    ruledOut: ruledOut.filter((each) => !candidates.some((other) => isSameCause(other, each))),
  };
}

/** A slice's runs. Where a new slice was not yet there, or has clearly gone, the other runs stand in for it. */
function withHistory({ slice, inside, others }: Separation, runs: Run[], period: Range): Run[] {
  const own = runs.filter((run) => has(run, slice));
  const isNew = sum(own, ({ endedAt }) => endedAt < period.from) < MIN_HISTORY;
  const last = own.at(-1)?.endedAt ?? 0;
  const hasGone =
    (sum(runs, ({ endedAt }) => endedAt > last) * inside.length) / (inside.length + others.length) >= MIN_HISTORY;
  return runs.filter(
    (run) => has(run, slice) || (isNew && run.endedAt < period.from) || (hasGone && run.endedAt > last),
  );
}

const fixedPeriod = ({ from, to }: Rise): Period => ({
  ...{ from, to, onsetRange: { from, to: from }, recoveryRange: null },
  ...{ isGradual: false, likelihood: Infinity },
});

/** A release carries the prompt, tools, model and host names that come with it, and a flag those that it switches. */
function withoutCarried(tied: Separation[]): Separation[] {
  const rank = ({ slice }: Separation) => (slice.kind === "release" ? 0 : slice.role === "attribute" ? 1 : 2);
  const carries = (a: Separation, b: Separation) =>
    rank(a) < rank(b) && sum(b.inside, (run) => has(run, a.slice)) >= 0.9 * Math.max(a.inside.length, b.inside.length);
  return tied.filter((each) => !tied.some((other) => carries(other, each)));
}

const withoutCarriedVersions = (tied: Slice[]): Slice[] =>
  tied.some(({ kind }) => kind === "release") ? tied.filter(({ kind }) => kind === "release") : tied;

/** The component if it can be at fault, or else the exception that the agent's own code threw. */
function directCause(signal: Signal, runs: Run[], location: Location | undefined): Cause | undefined {
  const isThrown = ({ label }: Run["findings"][number]) => label === "unexplained_failure";
  if (findingShare(signal, runs, isThrown) < 0.75) return location?.canBeCause ? location.component : undefined;
  const hits = runs.filter((run) => isHit(signal, run));
  const type = mostCommon(hits.map((run) => findingsOf(signal, run).map((each) => errorOf(run, each))[0] ?? ""));
  return type ? { kind: "exception", subject: type } : undefined;
}

/** An attack is named by where its text came from: the server, if it was one, and the tool that fetched it. */
function attackOf(signal: Signal, runs: Run[]): Cause | undefined {
  if (findingShare(signal, runs, ({ blame }) => blame === "attacker") < 0.5) return undefined;
  const sources = runs.flatMap(
    ({ findings }) => findings.find(({ label }) => label === "injection_exposure")?.calls ?? [],
  );
  const names = [mostCommon(sources.map(({ dependency }) => dependency)), mostCommon(sources.map(({ name }) => name))];
  return { kind: "attack", subject: names.filter(Boolean).join(" through ") };
}

/** The value that at least three quarters have, or `""`. */
function mostCommon(values: string[]): string {
  return [...groupBy(values, String)].find(([, own]) => own.length >= 0.75 * values.length)?.[0] ?? "";
}

/** These limits are spent by our own traffic, so the cause may be whoever sent it. */
function isOutOfCapacity(location: Location | undefined): location is Location {
  const isLimit = ({ error, httpStatus }: Location["calls"][number]) =>
    error === "rate_limit" || error === "quota_exhausted" || httpStatus === 429;
  return location !== undefined && sum(location.calls, isLimit) > location.calls.length / 2;
}

const sharesLimit =
  ({ component }: Location) =>
  (run: Run): boolean =>
    run.slices.some((slice) => slice.role === "component" && isSameCause(slice, component));
