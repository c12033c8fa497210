/**
 * The entry point of this folder. `diagnose` finds the incidents in some traffic and explains each, with one method:
 *
 * 1. Count people instead of retries (people.ts), and list the slices (slices.ts) and the signals (signals.ts).
 * 2. Find the clearest rise of any signal, in any slice and period (scan.ts).
 * 3. Narrow it down to the simplest set of runs that explains it, and prefer a cause to its symptoms (explain.ts).
 * 4. Set those runs aside, and repeat until no rise is left. Rises that have one cause are one incident.
 *
 *     const { incidents } = await diagnose(traffic, { objective, silenceMs });
 */
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { isSameCause, SYMPTOMS, type Symptom } from "./cause.ts";
import { changesOf, firstSeen } from "./changes.ts";
import { evidenceOf, factorOf, isDuring, meansOf, weightedRate } from "./evidence.ts";
import { type Context, type Explanation, explain } from "./explain.ts";
import type { Incident } from "./incident.ts";
import { hasEnoughPeople, type Rise, strongestRise } from "./scan.ts";
import { isHit, isMeasured, type Signal, signalsOf } from "./signals.ts";
import { causeOf, datasetOf, has, type Run, type Slice } from "./slices.ts";
import { type DiagnosisSettings, MINUTE_MS, type Traffic } from "./traffic.ts";
import { periodBefore, trafficSources } from "./traffic-source.ts";
import { silences, surges, type VolumeChange } from "./volume.ts";

export interface Diagnosis extends Context {
  /** From the worst: by symptom, and then by the number of runs. */
  incidents: Incident[];
  /** False if the search stopped at its limit, so that there may be more. */
  isComplete: boolean;
}

const MAX_RISES = 40;
const MAX_SPLIT_AGENTS = 5;
const NEAR_MS = 10 * MINUTE_MS;

export function contextOf({ runs }: Traffic): Context {
  const dataset = datasetOf(runs);
  return { dataset, changes: changesOf(dataset) };
}

/** `pause` is awaited between the steps, so that a server can answer other requests meanwhile. */
export async function diagnose(
  traffic: Traffic,
  settings: DiagnosisSettings,
  pause?: () => Promise<unknown>,
): Promise<Diagnosis> {
  const context = contextOf(traffic);
  const { dataset } = context;
  const signals = signalsOf(dataset.runs);
  const counted = new Map(
    signals.map((signal) => [signal, dataset.runs.filter((run) => !run.isRetry && signal.levels[run.index] !== -1)]),
  );
  const runsFor = (signal: Signal) => counted.get(signal) ?? [];
  const incidents: Incident[] = [];
  let left = MAX_RISES;

  for (const [, own] of [...groupBy(signals, ({ rank }) => rank)].sort(([a], [b]) => a - b)) {
    // Setting runs aside seldom makes another rise stronger, so only the strongest is searched for again.
    const queue = own.map((signal): { signal: Signal; rise?: Rise } => ({ signal }));
    const strengthOf = new Map<Signal, number>();
    while (queue.length > 0 && left > 0) {
      await pause?.();
      queue.sort((a, b) => (strengthOf.get(b.signal) ?? 1e9) - (strengthOf.get(a.signal) ?? 1e9));
      const [next] = queue as [(typeof queue)[number]];
      if (!next.rise) {
        next.rise = strongestRise(dataset, next.signal, runsFor(next.signal), settings);
        if (next.rise) strengthOf.set(next.signal, next.rise.strength);
        else queue.shift();
        continue;
      }
      left--;
      const { signal } = next;
      const [rise, explanation] = explainOrSplit(context, next.rise, runsFor(signal));
      const incident = incidentOf(rise, explanation, runsFor(signal));
      add(incidents, incident);

      const period = { from: explanation.period.onsetRange.from, to: incident.recoveryRange?.to ?? Infinity };
      const inRise = new Set(rise.runs);
      const isTaken = (run: Run) =>
        isDuring(run, period) &&
        (inRise.has(run) || (incident.agents.includes(run.agent) && explanation.isExposed(run)));
      for (const other of signals) {
        // A slow run may be costly for a reason of its own, and the two are joined afterwards if they have one cause.
        if (other !== signal && isMeasured(signal)) continue;
        counted.set(
          other,
          runsFor(other).filter((run) => !(isTaken(run) && (other === signal || isHit(signal, run)))),
        );
      }
      for (const each of queue) each.rise = undefined;
    }
  }

  for (const surge of surges(traffic, dataset)) {
    const sources = trafficSources(dataset.runs, surge, periodBefore(surge, dataset.runs));
    const runs = sources[0]?.runs.filter((run) => isDuring(run, surge)) ?? [];
    const agents = [...groupBy(runs, ({ agent }) => agent)]
      .filter(([, own]) => own.length >= runs.length / 10)
      .map(([agent]) => agent);
    if (sources.length > 0)
      add(
        incidents,
        volumeIncident(
          "cost",
          surge,
          agents,
          sources,
          sum(runs, ({ weight }) => weight),
        ),
      );
  }
  for (const { agent, ...silence } of silences(traffic, settings.silenceMs)) {
    const own = dataset.runs.filter((run) => run.agent === agent);
    add(
      incidents,
      volumeIncident("silence", silence, [agent], trafficSources(own, periodBefore(silence, own), silence), 0),
    );
  }
  return { ...context, incidents: incidents.sort(bySeverity), isComplete: left > 0 };
}

/** Two agents may have trouble of one kind at one time by chance. If nothing explains both, each is tried alone. */
function explainOrSplit(context: Context, rise: Rise, runs: Run[]): [Rise, Explanation] {
  const whole = explain(context, rise, runs);
  if (whole.cause || whole.candidates.length > 0 || rise.agents.length === 1) return [rise, whole];
  for (const agent of rise.agents.slice(0, MAX_SPLIT_AGENTS)) {
    const ofAgent = (all: Run[]) => all.filter((run) => run.agent === agent);
    const part = { ...rise, agents: [agent], runs: ofAgent(rise.runs), reference: ofAgent(rise.reference) };
    if (!hasEnoughPeople(part)) continue;
    const own = explain(context, part, runs);
    // A fault in something shared that we cannot see, such as the network, shows at each agent's own components.
    if (own.cause && own.cause.kind !== "exception" && !isSameCause(own.cause, own.component)) return [part, own];
  }
  return [rise, whole];
}

function bySeverity(a: Incident, b: Incident): number {
  const areMeasured = [a, b].every(({ symptom, signal }) => signal && (symptom === "latency" || symptom === "cost"));
  const byFactor = areMeasured ? (b.factor ?? 0) - (a.factor ?? 0) : 0;
  return byFactor || SYMPTOMS.indexOf(a.symptom) - SYMPTOMS.indexOf(b.symptom) || b.size - a.size;
}

/** Errors count as failures once they ruin this share of the runs that meet them. Below it, they are absorbed. */
const FAILING_SHARE = 0.1;

export function incidentOf(rise: Rise, explanation: Explanation, counted: Run[]): Incident {
  const { signal } = rise;
  const { period, isExposed, cause, candidates, ruledOut, component, slice, assessments } = explanation;
  const hit = (run: Run) => isHit(signal, run);
  const [exposed, outside] = [
    counted.filter((run) => isDuring(run, period) && isExposed(run)),
    counted.filter((run) => !isDuring(run, period)),
  ];
  // An agent with few runs may not stand out by itself, but once the cause is known a small excess is enough.
  const outsideOf = groupBy(outside, ({ agent }) => agent);
  const agents = [...groupBy(exposed, ({ agent }) => agent)]
    .filter(
      ([agent, own]) =>
        rise.agents.includes(agent) || ((slice ?? component) && evidenceOf(own, outsideOf.get(agent) ?? [], hit) >= 3),
    )
    .map(([agent]) => agent)
    .sort();
  const runs = exposed.filter(({ agent }) => agents.includes(agent));
  const hits = runs.filter(hit);
  const alike = outside.filter(isExposed);
  const reference = alike.length >= 20 ? alike : outside;

  const failed = (run: Run) => run.failed;
  const fails =
    weightedRate(hits, failed) >= FAILING_SHARE &&
    (outside.length === 0 || evidenceOf(hits, outside, failed) >= 3 || weightedRate(hits, failed) >= 0.5);
  const symptom: Symptom =
    signal.kind === "latency" || signal.kind === "cost" ? signal.kind : fails ? "failures" : "absorbed";

  // An ordinary failure just before a bad release can look like the onset.
  const changes = assessments.find((each) => isSameCause(each.slice, cause))?.changes ?? [];
  const changedAt = changes.length > 0 ? Math.min(...changes.map(firstSeen)) : 0;
  const from =
    changedAt > period.from
      ? (hits.find((run) => changes.some((each) => has(run, each.slice)))?.endedAt ?? period.from)
      : period.from;
  const onsetRange = {
    from: Math.max(period.onsetRange.from, Math.min(Math.floor(changedAt), from)),
    to: Math.max(period.onsetRange.to, from),
  };
  return {
    ...{ from, to: period.to, onsetRange, recoveryRange: period.recoveryRange, isGradual: period.isGradual },
    ...{ agents, symptom, otherSymptoms: [], cause, candidates, ruledOut, component, signal, slice, assessments },
    hasBaseline: Number.isFinite(period.likelihood),
    rate: meansOf(runs, reference, (run) => Number(hit(run))),
    factor: isMeasured(signal) ? factorOf(signal, runs, reference).factor : null,
    size: sum(hits, ({ weight }) => weight),
  };
}

function volumeIncident(
  symptom: Symptom,
  { from, to, isOver, factor }: VolumeChange,
  agents: string[],
  sources: Slice[],
  size: number,
): Incident {
  const around = (time: number): Range => ({ from: time - 2 * MINUTE_MS, to: time + 2 * MINUTE_MS });
  const [slice] = sources.length === 1 ? sources : [];
  return {
    ...{ from, to, onsetRange: around(from), recoveryRange: isOver ? around(to) : null, isGradual: false },
    ...{
      agents,
      symptom,
      otherSymptoms: [],
      cause: slice ? causeOf(slice) : null,
      candidates: slice ? [] : sources.map(causeOf),
    },
    ...{
      ruledOut: [],
      component: null,
      signal: undefined,
      slice,
      rate: null,
      hasBaseline: true,
      factor,
      assessments: [],
      size,
    },
  };
}

/** Adds an incident, or joins it with an earlier one of which it is another symptom. */
function add(incidents: Incident[], incident: Incident): void {
  const at = incidents.findIndex((earlier) => isPartOf(incident, earlier));
  const earlier = incidents[at];
  if (!earlier) return void incidents.push(incident);
  const [main, other] =
    bySeverity(earlier, incident) <= 0 || earlier.symptom === incident.symptom
      ? [earlier, incident]
      : [incident, earlier];
  const explained = earlier.cause || !incident.cause ? earlier : incident;
  const isSameSymptom = main.symptom === other.symptom && isSameCause(main.cause, other.cause);
  const [first, last] = isSameSymptom
    ? [
        other.to < main.from || other.onsetRange.to < main.onsetRange.from ? other : main,
        other.to > main.to + NEAR_MS ? other : main,
      ]
    : [main, main];
  incidents[at] = {
    ...main,
    ...{ from: first.from, onsetRange: first.onsetRange, to: last.to, recoveryRange: last.recoveryRange },
    ...{
      cause: explained.cause,
      candidates: explained.candidates,
      ruledOut: explained.ruledOut,
      assessments: explained.assessments,
    },
    agents: [...new Set([...main.agents, ...other.agents])].sort(),
    otherSymptoms: SYMPTOMS.filter(
      (each) => each !== main.symptom && [other.symptom, ...earlier.otherSymptoms].includes(each),
    ),
  };
}

function isPartOf(later: Incident, earlier: Incident): boolean {
  const overlap = Math.min(later.to, earlier.to) - Math.max(later.from, earlier.from);
  if (overlap < -NEAR_MS) return false;
  if (isSameCause(later.cause, earlier.cause)) return true;
  const beganTogether =
    later.onsetRange.from <= earlier.onsetRange.to + NEAR_MS / 2 &&
    earlier.onsetRange.from <= later.onsetRange.to + NEAR_MS / 2;
  if (later.symptom === "silence" || earlier.symptom === "silence")
    return later.symptom === earlier.symptom && beganTogether && !later.cause && !earlier.cause;
  if (overlap < (later.to - later.from) / 2 || !later.agents.some((agent) => earlier.agents.includes(agent)))
    return false;
  // What the earlier incident's cause could also explain is no evidence of a second one.
  if (later.candidates.some((each) => isSameCause(each, earlier.cause))) return true;
  return !later.cause && (beganTogether || later.signal === earlier.signal);
}
