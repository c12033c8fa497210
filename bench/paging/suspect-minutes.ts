/**
 * Running every rule for each minute of a month would take hours. These functions find the minutes in which a rule could
 * have a row, by conditions that are looser than the rule's, and the rule's own SQL then decides those. The traffic has
 * no spent quota, approval or lag, so the rules about those have no such minute.
 */
import { HOUR, MINUTE, type SimulatedRun } from "./traffic.ts";

const SLOW_MS = 300_000;

/** The first whole minute at which a run is counted. */
const minuteOf = ({ end }: SimulatedRun): number => Math.ceil(end / MINUTE);

function byMinute(runs: SimulatedRun[]): (minute: number, length: number) => SimulatedRun[] {
  const groups = new Map<number, SimulatedRun[]>();
  for (const run of runs) groups.set(minuteOf(run), [...(groups.get(minuteOf(run)) ?? []), run]);
  return (minute, length) => Array.from({ length }, (_, back) => groups.get(minute - back) ?? []).flat();
}

/** Counts the runs of a window in constant time. */
function counter(runs: SimulatedRun[], first: number, last: number): (minute: number, length: number) => number {
  const totals = new Array<number>(last - first + 1).fill(0);
  for (const index of runs.map((run) => minuteOf(run) - first))
    if (index >= 0 && index < totals.length) totals[index] = (totals[index] as number) + 1;
  for (let index = 1; index < totals.length; index++)
    totals[index] = (totals[index] as number) + (totals[index - 1] as number);
  return (minute, length) => (totals[minute - first] ?? 0) - (totals[minute - first - length] ?? 0);
}

// biome-ignore format: the minutes of each burn-rate window, and a share a little below its limit
const WINDOWS = [[2, 0.75], [10, 0.5], [60, 0.5], [360, 0.28]] as const;

function burning(runs: SimulatedRun[], isMiss: (run: SimulatedRun) => boolean, minutes: number[]): number[] {
  const misses = runs.filter(isMiss);
  const range = [(minutes[0] as number) - 400, minutes.at(-1) as number] as const;
  const [all, missed, missesIn] = [counter(runs, ...range), counter(misses, ...range), byMinute(misses)];
  const users = (minute: number, length: number) => new Set(missesIn(minute, length).map(({ user }) => user)).size;
  return minutes.filter((minute) =>
    WINDOWS.some(([length, share]) => {
      const count = missed(minute, length);
      return count >= Math.max(5, share * all(minute, length)) && (count >= 12 || users(minute, length) >= 4);
    }),
  );
}

/** The longer a silence lasts, the more traffic was expected in it, so its last minute decides. Only two hours count. */
function endsOfSilences(runs: SimulatedRun[]): number[] {
  let lastSeen = Number.POSITIVE_INFINITY;
  return runs
    .toSorted((a, b) => a.start - b.start)
    .flatMap(({ start, end }, index) => {
      const until = Math.min(start - 1, lastSeen + 2 * HOUR + MINUTE);
      const isSilence = start - lastSeen > 15 * MINUTE;
      lastSeen = index === 0 ? end : Math.max(lastSeen, end);
      return isSilence ? Math.floor(until / MINUTE) : [];
    });
}

/** By rule. Minutes count from the epoch. */
export function suspectMinutes(runs: SimulatedRun[], minutes: number[]): Record<string, Set<number>> {
  const agents = [...new Set(runs.map(({ agent }) => agent))].map((name) => runs.filter(({ agent }) => agent === name));
  const ofAgents = (find: (own: SimulatedRun[]) => number[]) => new Set(agents.flatMap(find));
  const lost = byMinute(runs.filter(({ failure }) => failure === "overloaded"));
  return {
    "success-burn-fast": ofAgents((own) => burning(own, ({ failure }) => failure !== undefined, minutes)),
    "latency-burn-fast": ofAgents((own) => burning(own, ({ start, end }) => end - start > SLOW_MS, minutes)),
    "capacity-errors": new Set(minutes.filter((minute) => lost(minute, 5).length > 0 && lost(minute, 15).length >= 5)),
    "agent-silent": ofAgents(endsOfSilences),
    "telemetry-silent": new Set(endsOfSilences(runs)),
  };
}
