/** Seeded traffic in which people come in bursts, follow the clock and retry. Times are epoch milliseconds. */
import type { Random } from "../input/random.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface SimulatedRun {
  environment: string;
  agent: string;
  user: string;
  start: number;
  end: number;
  failure?: "error" | "overloaded";
}

interface Population {
  environment: string;
  agent: string;
  hasUserIds: boolean;
  /** How many people arrive in the minute that starts at `time`, on average. */
  arrivals(time: number): number;
  /** The failure that any run has if it ends at `time`. */
  outage(time: number): SimulatedRun["failure"];
}

const FAILURE_RATE = 0.02;
const SLOW_RATE = 0.01;
/** For this share of people, every try fails. */
const STUCK_RATE = 0.005;
const MAX_RETRIES = 10;

/** One person's visit: about 2.5 requests, each of which they may retry. */
function visit(random: Random, { environment, agent, hasUserIds, outage }: Population, from: number): SimulatedRun[] {
  const user = hasUserIds ? `user-${random.between(1, 20_000)}` : "";
  const isStuck = random.chance(STUCK_RATE);
  const runs: SimulatedRun[] = [];
  for (let start = from, retries = 0; ; ) {
    const end = start + (random.chance(SLOW_RATE) ? random.between(5, 10) * MINUTE : random.around(6000));
    const hasError = isStuck || random.chance(runs.at(-1)?.failure === "error" ? 0.5 : FAILURE_RATE);
    const failure = outage(end) ?? (hasError ? "error" : undefined);
    runs.push({ environment, agent, user, start, end, failure });
    const goesOn = failure ? retries++ < MAX_RETRIES && random.chance(isStuck ? 0.9 : 0.7) : random.chance(0.6);
    if (!goesOn) return runs;
    start = end + random.around(failure ? 8000 : 30_000);
  }
}

export function trafficOf(random: Random, population: Population, from: number, to: number): SimulatedRun[] {
  const runs: SimulatedRun[] = [];
  const exponential = () => -Math.log(1 - random.fraction());
  let burst = 1;
  for (let minute = from; minute < to; minute += MINUTE) {
    if (random.chance(1 / 20)) burst = random.around(1000) / 1200;
    const rate = burst * population.arrivals(minute);
    for (let at = exponential() / rate; at < 1; at += exponential() / rate)
      runs.push(...visit(random, population, Math.floor(minute + at * MINUTE)));
  }
  return runs;
}

/** One service account works through a queue from 02:00, and finishes when the queue is empty. */
function nightlyBatch(random: Random, day: number): SimulatedRun[] {
  return Array.from({ length: random.between(100, 400) }, (_, index) => {
    const start = day + 2 * HOUR + index * 8000;
    const failure = random.chance(FAILURE_RATE) ? "error" : undefined;
    return {
      environment: "production",
      agent: "batch",
      user: "cron",
      start,
      end: start + random.around(6000),
      failure,
    };
  });
}

/** Days without an incident, from the midnight `from`. The last weekday but three is a holiday. */
export function quietTraffic(random: Random, from: number, days: number): SimulatedRun[] {
  const midnights = Array.from({ length: days }, (_, index) => from + index * DAY);
  const isWeekend = (time: number) => [0, 6].includes(new Date(time).getUTCDay());
  const holiday = midnights.filter((day) => !isWeekend(day)).at(-4);
  const isDayOff = (time: number) => isWeekend(time) || time - (time % DAY) === holiday;
  const hourOf = (time: number) => (time % DAY) / HOUR;
  const daylight = (time: number) => (1 - Math.cos((2 * Math.PI * (hourOf(time) - 3)) / 24)) / 2;
  const rhythm = (peak: number) => (time: number) => peak * (0.05 + 0.95 * daylight(time)) * (isDayOff(time) ? 0.5 : 1);
  const officeHours = (time: number) => (hourOf(time) < 9 || hourOf(time) >= 18 ? 0.002 : isDayOff(time) ? 0.05 : 1.5);

  // Twice a day, the provider is overloaded for 10 to 30 seconds.
  const blips = midnights.map((day) =>
    [0, 1].map(() => ({ start: day + random.between(0, DAY - MINUTE), ms: random.between(10_000, 30_000) })),
  );
  const outage = (time: number) =>
    blips[Math.floor((time - from) / DAY)]?.some(({ start, ms }) => time >= start && time < start + ms)
      ? "overloaded"
      : undefined;
  const populations = [
    { agent: "support", hasUserIds: true, arrivals: rhythm(5) },
    { agent: "search", hasUserIds: false, arrivals: rhythm(2) },
    { agent: "internal", hasUserIds: true, arrivals: officeHours },
  ];
  return [
    ...populations.flatMap((each) =>
      trafficOf(random, { ...each, environment: "production", outage }, from, from + days * DAY),
    ),
    ...midnights.flatMap((day) => nightlyBatch(random, day)),
  ];
}
