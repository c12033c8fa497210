/** Searches every slice and every period for the clearest rise in a signal. */
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { evidenceOf, factorOf, isDuring, meansOf } from "./evidence.ts";
import { anonymousDispersion, areOfSeveralPeople } from "./people.ts";
import { isAttack, isHit, isMeasured, MIN_HITS, minHitsOf, type Signal } from "./signals.ts";
import { countBySlice, type Dataset, has, partition, type Run, type Slice } from "./slices.ts";
import type { DiagnosisSettings } from "./traffic.ts";

export interface Rise extends Range {
  signal: Signal;
  /** Undefined for all the runs of `agents`. */
  slice: Slice | undefined;
  agents: string[];
  /** The evidence, less what the search for a slice can find by chance. */
  strength: number;
  /** The slice's runs in the period, and the runs that they were compared with. */
  runs: Run[];
  reference: Run[];
}

/** `bench/diagnosis.ts` measures the false reports that this level allows. */
const MIN_STRENGTH = 11.5;
/** Every everyday hit can begin a chance cluster. That level allows for this many, and rises with more. */
const EVERYDAY_HITS = 50;
/** The search for a period tries these factors on the odds of a hit. */
const ODDS_RATIOS = [2, 6, 40];
const MIN_PERIOD_SCORE = 2.5;
/** The periods with the best scores are tested exactly, which takes a pass over all runs for each. */
const MAX_TESTS = 16;
/** A score assumes a usual rate that the incident itself has raised, so the exact test can give this many times more. */
const MAX_GAIN_ON_SCORE = 4;
const MIN_REFERENCE = 10;

interface Proposal extends Range {
  slice: Slice | undefined;
  agent?: string;
  score: number;
  /** The logarithm of the number of alternatives that were tried in its place. */
  penalty: number;
}

/** `runs` are those that can still count: their level is known, and they are neither retries nor explained. */
export function strongestRise(
  dataset: Dataset,
  signal: Signal,
  runs: Run[],
  settings: DiagnosisSettings,
): Rise | undefined {
  const hits = runs.filter((run) => isHit(signal, run));
  if (hits.length < minHitsOf(signal)) return undefined;
  const isCounted = new Uint8Array(dataset.runs.length);
  for (const run of runs) isCounted[run.index] = 1;
  const byAgent = groupBy(runs, ({ agentIndex }) => agentIndex);
  const rates = dataset.agents.map((_, index) => {
    const own = byAgent.get(index) ?? [];
    return sum(own, (run) => isHit(signal, run)) / (own.length + 1);
  });

  const searched = dataset.slices.filter(({ role, runs }) => role !== "user" && runs.length >= MIN_HITS).length;
  const early = runs[Math.floor(runs.length / 4)]?.endedAt ?? 0;
  const proposals = periodsOf(signal, runs, rates).map((each): Proposal => ({ ...each, slice: undefined, penalty: 0 }));
  for (const [index, own] of byAgent.size > 1 ? byAgent : []) {
    const [agent, penalty] = [dataset.agents[index], Math.log(byAgent.size)];
    for (const period of periodsOf(signal, own, rates)) proposals.push({ ...period, slice: undefined, agent, penalty });
  }
  for (const [slice, count] of countBySlice(hits)) {
    if (count < minHitsOf(signal) || slice.role === "user") continue;
    const own = slice.runs.filter((run) => isCounted[run.index] && rates[run.agentIndex]);
    // A slice that has always had more hits than the rest must rise above its own rate.
    const floor = (own[0]?.endedAt ?? 0) <= early ? count / (own.length + 1) : 0;
    const ownRates = rates.map((rate) => Math.max(rate, floor));
    for (const period of periodsOf(signal, own, ownRates))
      proposals.push({ ...period, slice, penalty: Math.log(searched) });
  }

  return proposals
    .filter(({ score, penalty }) => MAX_GAIN_ON_SCORE * score >= MIN_STRENGTH + penalty)
    .sort((a, b) => b.score - b.penalty - (a.score - a.penalty))
    .slice(0, MAX_TESTS)
    .flatMap((proposal) => test(signal, runs, proposal) ?? [])
    .sort((a, b) => b.strength - a.strength)
    .map(withAffectedAgents)
    .find((rise) => hasEnoughPeople(rise) && isLarge(rise, settings));
}

export function hasEnoughPeople({ signal, runs }: Rise): boolean {
  const hits = runs.filter((run) => isHit(signal, run));
  return isAttack(signal) ? hits.length >= minHitsOf(signal) : areOfSeveralPeople(hits, MIN_HITS);
}

/** For each odds ratio, finds the consecutive runs that favour it most (Kadane's algorithm). */
function periodsOf(signal: Signal, runs: Run[], rates: number[]): (Range & { score: number })[] {
  const periods: (Range & { score: number })[] = [];
  const { levels, hitLevel } = signal;
  for (const odds of ODDS_RATIOS) {
    const forHit = Math.log(odds);
    const forRun = rates.map((rate) => Math.log(1 + rate * (odds - 1)));
    let [total, start, score, first, last] = [0, 0, 0, 0, 0];
    for (let at = 0; at < runs.length; at++) {
      const { index, agentIndex } = runs[at] as Run;
      total += ((levels[index] as number) >= hitLevel ? forHit : 0) - (forRun[agentIndex] as number);
      if (total > score) [score, first, last] = [total, start, at];
      if (total <= 0) [total, start] = [0, at + 1];
    }
    if (score < MIN_PERIOD_SCORE) continue;
    const [from, to] = [(runs[first] as Run).endedAt, (runs[last] as Run).endedAt];
    const same = periods.find((other) => other.from === from && other.to === to);
    if (same) same.score = Math.max(same.score, score);
    else periods.push({ from, to, score });
  }
  return periods;
}

function test(signal: Signal, all: Run[], { slice, agent, from, to, penalty }: Proposal): Rise | undefined {
  const hit = (run: Run) => isHit(signal, run);
  const isMember = (run: Run) => (slice ? has(run, slice) : agent === undefined || run.agent === agent);
  const [during, outside] = partition(all, (run) => isDuring(run, { from, to }));
  const runs = during.filter(isMember);
  // A small slice has little history of its own, so it borrows that of its agents unless the two differ.
  const [own, others] = partition(outside, isMember);
  const reference = slice && evidenceOf(own, others, hit) < 2 ? outside : own;
  // The period was placed on the hits, so one of them had to be in it and is no evidence.
  const hits = runs.filter(hit);
  const evidence = evidenceOf(runs, reference, hit) * (1 - 1 / hits.length);
  const anonymous = sum(hits, ({ person, failed }) => failed && person === "") / hits.length;
  const dispersion = anonymous > 0 ? anonymousDispersion(outside) : 1;
  const chances = Math.max(1, sum(outside, hit) / EVERYDAY_HITS);
  const strength = evidence / (1 + anonymous * (dispersion - 1)) - penalty - Math.log(chances);
  return strength >= MIN_STRENGTH ? { signal, slice, agents: [], from, to, strength, runs, reference } : undefined;
}

function withAffectedAgents(rise: Rise): Rise {
  const hit = (run: Run) => isHit(rise.signal, run);
  const references = groupBy(rise.reference, ({ agent }) => agent);
  const agents = [...groupBy(rise.runs, ({ agent }) => agent)]
    .filter(([agent, own]) => evidenceOf(own, references.get(agent) ?? [], hit) >= 2.5)
    .map(([agent]) => agent);
  const isOfAgents = ({ agent }: Run) => agents.includes(agent);
  return { ...rise, agents, runs: rise.runs.filter(isOfAgents), reference: rise.reference.filter(isOfAgents) };
}

const COST_FACTOR = 1.4;
const LATENCY_FACTOR = 1.7;
/** A smaller slowdown is an incident only if it breaks the agent's objective. */
const LATENCY_FACTOR_PAST_OBJECTIVE = 1.15;

/** In heavy traffic any drift is significant, so a rise must also be large. */
function isLarge({ signal, slice, runs, reference, from }: Rise, { objective }: DiagnosisSettings): boolean {
  if (reference.length < MIN_REFERENCE) return false;
  if (!isMeasured(signal)) {
    const { now, usual } = meansOf(runs, reference, (run) => Number(isHit(signal, run)));
    return now - usual >= 0.15 || (now >= 2 * usual && now - usual >= 0.005);
  }
  // Without this, the time before an improvement would be an incident.
  const before = reference.filter(({ endedAt }) => endedAt < from);
  if (before.length < MIN_REFERENCE) return false;
  // A new customer's work may simply be heavier. A new flag, in contrast, reaches people who were there before.
  const arrival = slice?.role === "attribute" ? (slice.runs[0] as Run).endedAt : 0;
  const earlier = reference.filter(({ endedAt }) => endedAt < arrival);
  const known = new Set(earlier.map(({ user }) => user));
  if (earlier.length >= before.length / 2 && !runs.some(({ user }) => known.has(user))) return false;
  const atLeast = Math.min(...[reference, before].map((each) => factorOf(signal, runs, each).atLeast));
  if (signal.kind === "cost") return atLeast >= COST_FACTOR;
  if (atLeast >= LATENCY_FACTOR) return true;
  const isLate = (run: Run) => (run.durationMs ?? 0) > objective(run.agent).latencyMs;
  const burn = meansOf(runs, reference, (run) => Number(isLate(run)) / (1 - objective(run.agent).latencyShare));
  return (
    atLeast >= LATENCY_FACTOR_PAST_OBJECTIVE &&
    burn.now >= 2 * Math.max(1, burn.usual) &&
    evidenceOf(runs, reference, isLate) >= MIN_STRENGTH
  );
}
