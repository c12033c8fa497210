/** Weighs each change as the cause of an incident, by how well it predicts which runs were affected and when. */
import { groupBy } from "../runs/group-by.ts";
import { type Proportion, rateOf } from "../statistics/proportions.ts";
import { sum } from "../statistics/sums.ts";
import type { RuledOut } from "./cause.ts";
import { type Change, firstSeen, isUnder } from "./changes.ts";
import type { Location } from "./components.ts";
import { evidenceOf, isDuring, proportionOf } from "./evidence.ts";
import { likelihoodOf, type Period } from "./period.ts";
import { isHit, type Signal } from "./signals.ts";
import { partition, type Run, type Slice } from "./slices.ts";
import type { Calls } from "./traffic.ts";

export interface Assessment {
  slice: Slice;
  /** The slice's appearance in each of the incident's agents. */
  changes: Change[];
  /** The logarithm of the odds that it is the cause, against an incident that began by itself. */
  odds: number;
  /** Why it is ruled out, if it is. */
  reason: RuledOut["reason"] | undefined;
  control: Proportion | null;
}

/** The log-odds from which a change is the cause, and those below which it is ruled out. */
export const LIKELY = 1;
export const UNLIKELY = -1.5;
const INHERITANCE_EVIDENCE = 2;

const PROVIDERS_OWN_ERRORS = ["overloaded", "server_error", "quota_exhausted"];
const isOutage = ({ error, httpStatus }: Calls): boolean =>
  (httpStatus ?? 0) >= 500 || /time[d ]*out|conn|unavailable|^5\d\d$/i.test(error);

/**
 * The logarithm of the odds, before the timing is known, that a change to the agent is behind trouble of this kind. A
 * release often breaks the agent's own code, sometimes a query, and hardly ever overloads a provider.
 */
export function priorOfChange(signal: Signal, location: Location | undefined): number {
  if (!location?.canBeCause) return 0;
  if (signal.kind === "latency") return -2;
  const isMostly = (test: (calls: Calls) => boolean) => sum(location.calls, test) > location.calls.length / 2;
  if (isMostly(({ error }) => PROVIDERS_OWN_ERRORS.includes(error))) return -6;
  if (isMostly(isOutage)) return -4;
  return isMostly(({ kind, dependencyFailed }) => kind === "model" || dependencyFailed) ? -1.5 : -0.5;
}

/** `runs` are those that the incident could affect, at all times. */
export function assessChanges(signal: Signal, runs: Run[], period: Period, all: Change[], prior: number): Assessment[] {
  const agents = new Set(runs.map(({ agent }) => agent));
  const hit = (run: Run) => isHit(signal, run);
  const [during, outside] = partition(runs, (run) => isDuring(run, period));
  const hits = during.filter(hit);
  const expected = rateOf(proportionOf(signal, outside)) * during.length;
  const own = all.filter(({ agent }) => agents.has(agent));

  return [...groupBy(own, ({ slice }) => slice)].flatMap(([slice, spells]): Assessment[] => {
    const overlapping = spells.filter((spell) => hits.some((run) => isUnder(run, [spell])));
    const changes = overlapping.length > 0 ? overlapping : spells;
    // A fault may outlive its version, as when the next release does not fix it.
    const successors = own.filter(
      (next) =>
        next.slice.dimension === slice.dimension &&
        isDuring(next.runs[0] as Run, period) &&
        overlapping.some((spell) => spell.agent === next.agent && firstSeen(spell) < firstSeen(next)),
    );
    const fitOf = (spells: Change[]) => likelihoodOf(signal, ...partition(runs, (run) => isUnder(run, spells)));
    const inherited = [...changes, ...successors];
    const isInherited =
      slice.role === "version" && successors.length > 0 && fitOf(inherited) > fitOf(changes) + INHERITANCE_EVIDENCE;
    const isChanged = (run: Run) => isUnder(run, isInherited ? inherited : changes);
    const covered = sum(hits, isChanged);
    if (covered < (hits.length - expected) / 2) {
      const control = { hits: covered, runs: hits.length };
      return slice.role === "version" ? [{ slice, changes, odds: -Infinity, reason: "unrelated", control }] : [];
    }

    const [changed, unchanged] = partition(runs, isChanged);
    // Hosts, batches and the like come and go all the time, so one of them often appears at the onset by chance.
    const odds =
      likelihoodOf(signal, changed, unchanged) - period.likelihood + prior - (slice.role === "version" ? 0 : 1);
    const [others, calm] = [during.filter((run) => !isChanged(run)), outside.filter(isChanged)];
    const against = [
      { reason: "others_too" as const, runs: others, evidence: evidenceOf(others, outside, hit) },
      { reason: "healthy_too" as const, runs: calm, evidence: evidenceOf(during.filter(isChanged), calm, hit) },
    ].reduce((a, b) => (b.evidence > a.evidence ? b : a));
    if (odds > UNLIKELY) return [{ slice, changes, odds, reason: undefined, control: null }];
    if (against.evidence >= 2)
      return [{ slice, changes, odds, reason: against.reason, control: proportionOf(signal, against.runs) }];
    return [{ slice, changes, odds, reason: period.isGradual ? "gradual" : "coincidence", control: null }];
  });
}
