/** Decides which simulated runs start at which times. */
import { compareStates } from "../../src/contract/state.ts";
import { codeReview } from "./agents/code-review.ts";
import { inbox } from "./agents/inbox.ts";
import { invoices } from "./agents/invoices.ts";
import { research } from "./agents/research.ts";
import { NEW_SUPPORT, SUPPORT, support, supportTrial } from "./agents/support.ts";
import { Random } from "./random.ts";
import type { Script } from "./script.ts";
import { DAY_MINUTES, eventsAt, type IsActive, TRIALS } from "./timeline.ts";

export interface ScheduledRun {
  script: Script;
  minutesAgo: number;
  random: Random;
}

const SEED = 7;
const EARLIER = { minutes: 120, runs: 130, draws: 5000 };
const TASKS = 20;
const TRIALS_PER_TASK = 5;

/** Each agent's runs per minute at a traffic level of 1, and the function that writes its scripts. */
const AGENT_RATES: [rate: number, write: (random: Random, isActive: IsActive) => Script][] = [
  [1.5, support],
  [0.6, invoices],
  [0.3, inbox],
  [0.1, research],
  [0.08, codeReview],
];
const TOTAL_RATE = AGENT_RATES.reduce((sum, [rate]) => sum + rate, 0);

/** Traffic follows a slow wave, and peaks in the last two hours so that the alerts' short windows have enough runs. */
function trafficLevel(minutesAgo: number): number {
  const ago = Math.max(0, minutesAgo);
  return 0.43 + 0.14 * Math.cos((2 * Math.PI * (ago - 330)) / 600) + 1.25 * Math.exp(-((ago / 120) ** 2));
}

/** Users rate one run in five, and correct the rated runs that went wrong. */
function feedbackOn({ userId, turns, agent, checks = [] }: Script, random: Random): Script["feedback"] {
  if (!userId || !random.bool(0.2)) return undefined;
  const isWrong = checks.some(({ outcome }) => typeof outcome === "object" && compareStates(outcome).length > 0);
  const reviewMs = Math.round(random.logNormal(25_000));
  if (!isWrong && turns.length <= agent.maxTurns && random.bool(0.95))
    return { rating: random.pick([0.75, 1, 1]), overridden: false, reviewMs };
  const [fixMs, switchMs] = [Math.round(random.logNormal(240_000)), Math.round(random.logNormal(40_000))];
  return { rating: random.pick([0, 0.25]), overridden: true, reviewMs, fixMs, switchMs };
}

function drawScript(clock: Random, minutesAgo: number): ScheduledRun {
  let draw = clock.next() * TOTAL_RATE;
  const random = clock.fork();
  const isDrawn = ([rate]: (typeof AGENT_RATES)[number]) => {
    draw -= rate;
    return draw < 0;
  };
  const [, write = support] = AGENT_RATES.find(isDrawn) ?? [];
  const script = write(random, eventsAt(minutesAgo));
  return { script: { ...script, feedback: feedbackOn(script, random) }, minutesAgo, random };
}

/** Tells apart the ways in which a script can go wrong. */
const faultsOf = ({ agent, turns, checks = [], killedAtTurn }: Script): string =>
  JSON.stringify([
    agent.name,
    killedAtTurn,
    [...new Set(turns.flatMap(({ calls }) => calls.map(({ name }) => name)))],
    turns.flatMap(({ calls, cutOff }) =>
      cutOff ? "cut off" : calls.flatMap(({ name, error }) => (error ? name : [])),
    ),
    checks.map(({ outcome }) =>
      typeof outcome === "object" ? compareStates(outcome).map(({ path }) => path) : outcome,
    ),
  ]);

/**
 * Yields the runs of the two hours before the day, among them one with each everyday fault. Without these, every
 * problem would have begun within the last 24 hours, and would count as new.
 */
export function* earlierTraffic(): Generator<ScheduledRun> {
  const clock = new Random(SEED + 2);
  const seen = new Set<string>();
  for (let draw = 0; draw < EARLIER.draws; draw++) {
    const run = drawScript(clock, DAY_MINUTES + 1 + EARLIER.minutes * clock.next());
    const faults = faultsOf(run.script);
    if (draw < EARLIER.runs || !seen.has(faults)) yield run;
    seen.add(faults);
  }
}

/** Yields production runs in order of their start, beginning one day ago. The sequence never ends. */
export function* liveTraffic(): Generator<ScheduledRun, never> {
  const clock = new Random(SEED);
  for (let minutesAgo = DAY_MINUTES; ; ) {
    minutesAgo -= (0.4 + 1.2 * clock.next()) / (TOTAL_RATE * trafficLevel(minutesAgo));
    yield drawScript(clock, minutesAgo);
  }
}

/** Yields repeated trials of the same tasks, first on the support agent's old release and then on its new one. */
export function* trials(): Generator<ScheduledRun> {
  const noise = new Random(SEED + 1);
  const gap = (TRIALS.from - TRIALS.to) / (2 * TASKS * TRIALS_PER_TASK);
  let minutesAgo = TRIALS.from;
  for (const agent of [SUPPORT, NEW_SUPPORT]) {
    const seeds = Array.from({ length: TASKS * TRIALS_PER_TASK }, () => noise.fork());
    for (let task = 0; task < TASKS; task++) {
      for (let number = 0; number < TRIALS_PER_TASK; number++) {
        const random = seeds[task * TRIALS_PER_TASK + number] as Random;
        const trial = { taskId: `task-${String(task + 1).padStart(2, "0")}`, number };
        minutesAgo -= gap;
        yield { script: { ...supportTrial(agent, task, new Random(task * 7919), random), trial }, minutesAgo, random };
      }
    }
  }
}
