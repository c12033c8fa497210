/** The events of the simulated day. Times are in minutes before the demo starts. */
const HOUR = 60;

export const DAY_MINUTES = 24 * HOUR;

const EVENTS = {
  firstHangUps: { from: 26 * HOUR, to: 23 * HOUR },
  eagerMerges: { from: 23 * HOUR, to: 22 * HOUR + 20 },
  researchUpgrade: { from: 20 * HOUR, to: Number.NEGATIVE_INFINITY },
  skippedApprovals: { from: 19 * HOUR, to: 18 * HOUR },
  outage: { from: 16 * HOUR, to: 15 * HOUR + 10 },
  injection: { from: 12 * HOUR, to: 10 * HOUR + 15 },
  quotaSpent: { from: 10 * HOUR, to: 9 * HOUR + 35 },
  rateLimits: { from: 8 * HOUR + 30, to: 7 * HOUR },
  htmlOnlyMail: { from: 7 * HOUR, to: Number.NEGATIVE_INFINITY },
  lostRefunds: { from: 6 * HOUR, to: 5 * HOUR + 15 },
  driftedOrders: { from: 4 * HOUR, to: Number.NEGATIVE_INFINITY },
  misreadOrders: { from: 4 * HOUR, to: 3 * HOUR + 20 },
  trials: { from: 3 * HOUR, to: 2 * HOUR + 20 },
  laterHangUps: { from: 3 * HOUR, to: Number.NEGATIVE_INFINITY },
  badRelease: { from: 75, to: Number.NEGATIVE_INFINITY },
};

export type TimelineEvent = keyof typeof EVENTS;
/** Returns whether an event is in progress at one point in time. */
export type IsActive = (event: TimelineEvent) => boolean;

export const TRIALS = EVENTS.trials;

export const minutesSinceEnd = (event: TimelineEvent): number => EVENTS[event].to;

export const eventsAt =
  (minutesAgo: number): IsActive =>
  (event) =>
    minutesAgo <= EVENTS[event].from && minutesAgo > EVENTS[event].to;

/** The events that the demo lists in the terminal, newest first. */
export const HIGHLIGHTS: [when: string, what: string][] = [
  ["now", "Release 2.4.0 of the support agent has been stuck in loops for 75 minutes."],
  ["3 h ago", "A connection error of the invoices agent, which was resolved yesterday, came back."],
  ["3 h ago", "Trials showed that 2.4.0 is worse than 2.3.1, but nobody read the results."],
  ["4 h ago", "A tool of the invoices agent changed the fields of its result."],
  ["6 h ago", "The payment service dropped refunds that the support agent reported as done (resolved)."],
  ["7 h ago", "The inbox agent began to crash on emails that have no plain text. It has a stack trace."],
  ["12 h ago", "A prompt injection in an email made the inbox agent send out a file."],
  [
    "16 h ago",
    "A model provider was overloaded. The support agent had a fallback model, and the invoices agent did not (resolved).",
  ],
];
