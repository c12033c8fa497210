/** Failures are not independent: one person who tries ten times is one piece of evidence, and not ten. */
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { MINUTE_MS, type RunSample } from "./traffic.ts";

const RETRY_MS = 5 * MINUTE_MS;
/** An agent with fewer user ids than this is called by services, and its ids do not tell people apart. */
const MIN_USERS = 5;
const PERIODS = 24;

export interface Requester {
  /** `""` if nothing tells who sent the run. */
  person: string;
  /** The same person had trouble with the same agent just before. */
  isRetry: boolean;
}

/** A person is a user, or else a conversation. `runs` are in time order. */
export function requestersOf(runs: RunSample[]): Map<RunSample, Requester> {
  const requesters = new Map<RunSample, Requester>();
  for (const own of groupBy(runs, ({ agent }) => agent).values()) {
    const people = usersWhoArePeople(own);
    const troubledAt = new Map<string, number>();
    for (const run of own) {
      const { user, conversation, endedAt } = run;
      const person = people.has(user) ? `user ${user}` : conversation ? `in ${conversation}` : "";
      const startedAt = endedAt - (run.durationMs ?? 0);
      requesters.set(run, { person, isRetry: startedAt - (troubledAt.get(person) ?? -Infinity) < RETRY_MS });
      if (person && (run.failed || run.findings.length > 0)) troubledAt.set(person, endedAt);
    }
  }
  return requesters;
}

/** An id whose runs succeed at nearly all times is a service account, whose every run is a request of its own. */
function usersWhoArePeople(runs: RunSample[]): Set<string> {
  const byUser = groupBy(runs, ({ user }) => user);
  byUser.delete("");
  if (byUser.size < MIN_USERS) return new Set();
  const from = runs[0]?.endedAt ?? 0;
  const length = (runs.at(-1)?.endedAt ?? 0) - from + 1;
  const isPerson = (own: RunSample[]) =>
    new Set(own.filter(({ failed }) => !failed).map(({ endedAt }) => Math.floor((PERIODS * (endedAt - from)) / length)))
      .size <
    PERIODS / 2;
  return new Set([...byUser].filter(([, own]) => isPerson(own)).map(([user]) => user));
}

/** Runs that name nobody may be one person's retries, unless they are this many or are spread over this long. */
const MAX_RETRIES = 10;
const MAX_RETRYING_MS = 15 * MINUTE_MS;

type Timed = Requester & { endedAt: number };

/** Whether these runs are those of at least `least` people, of whom none has most of them. */
export function areOfSeveralPeople(runs: Timed[], least: number): boolean {
  const people = groupBy(runs, ({ person }) => person);
  const anonymous = people.get("") ?? [];
  people.delete("");
  // The quartiles are used, so that one everyday failure does not make a burst look long.
  const timeAt = (share: number) => anonymous[Math.floor(share * anonymous.length)]?.endedAt ?? 0;
  const isBurst = anonymous.length < MAX_RETRIES && 2 * (timeAt(0.75) - timeAt(0.25)) < MAX_RETRYING_MS;
  const count = people.size + (isBurst ? Math.min(1, anonymous.length) : anonymous.length);
  return count >= least && [...people.values()].every((own) => own.length <= runs.length / 2);
}

const MAX_DISPERSION = 4;

/**
 * How many times more the failures that name nobody vary than independent ones would. Evidence from such runs is divided
 * by this. Neighbouring intervals are compared, so a lasting incident hardly adds to it.
 */
export function anonymousDispersion(runs: (Timed & { failed: boolean })[]): number {
  const failures = runs.filter(({ person, failed }) => failed && person === "");
  const bins = groupBy(failures, ({ endedAt }) => Math.floor(endedAt / RETRY_MS));
  const countAt = (bin: number) => bins.get(bin)?.length ?? 0;
  const steps = new Set([...bins.keys()].flatMap((bin) => [bin, bin + 1]));
  const squares = sum([...steps], (bin) => (countAt(bin) - countAt(bin - 1)) ** 2);
  return Math.max(1, Math.min(MAX_DISPERSION, squares / (2 * failures.length || 1)));
}
