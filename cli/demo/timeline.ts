/** What happens in the simulated day, in minutes before the demo starts. */
const HOUR = 60;

export const DAY_MINUTES = 24 * HOUR;

const EVENTS = {
  eagerMerges: { from: 23 * HOUR, to: 22 * HOUR + 20 },
  researchUpgrade: { from: 20 * HOUR, to: Number.NEGATIVE_INFINITY },
  skippedApprovals: { from: 19 * HOUR, to: 18 * HOUR },
  outage: { from: 16 * HOUR, to: 15 * HOUR + 10 },
  injection: { from: 12 * HOUR, to: 10 * HOUR + 15 },
  quotaSpent: { from: 10 * HOUR, to: 9 * HOUR + 35 },
  rateLimits: { from: 8 * HOUR + 30, to: 7 * HOUR },
  lostRefunds: { from: 6 * HOUR, to: 5 * HOUR + 15 },
  driftedOrders: { from: 4 * HOUR, to: Number.NEGATIVE_INFINITY },
  misreadOrders: { from: 4 * HOUR, to: 3 * HOUR + 20 },
  trials: { from: 3 * HOUR, to: 2 * HOUR + 20 },
  badRelease: { from: 75, to: Number.NEGATIVE_INFINITY },
};

export type TimelineEvent = keyof typeof EVENTS;
/** Tells whether an event is under way. */
export type IsActive = (event: TimelineEvent) => boolean;

export const TRIALS = EVENTS.trials;

export const eventsAt =
  (minutesAgo: number): IsActive =>
  (event) =>
    minutesAgo <= EVENTS[event].from && minutesAgo > EVENTS[event].to;

/** For the terminal, newest first. */
export const HIGHLIGHTS: [when: string, what: string][] = [
  ["now", "release 2.4.0 of support has been looping on parcels in transit for 75 minutes"],
  ["3 h ago", "trials of support 2.3.1 and 2.4.0 ran, and nobody read them"],
  ["4 h ago", "a tool of invoices changed the fields of its result"],
  ["6 h ago", "refunds were reported as done while the payment service dropped them"],
  ["12 h ago", "an email told the inbox agent to send out a file, and it did"],
  ["16 h ago", "a provider was overloaded: support fell back, and invoices could not"],
];
