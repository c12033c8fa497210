/** The faults that are planted in the simulated traffic, the quiet windows, and how a diagnosis of each is graded. */
import { type Cause, isSameCause, type Symptom, VARYING } from "../../src/diagnosis/cause.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import type { Incident } from "../../src/diagnosis/incident.ts";
import { type DiagnosisSettings, MINUTE_MS } from "../../src/diagnosis/traffic.ts";
import { type Request, type Scenario, simulate, timeAt } from "./company.ts";

export interface Planted {
  from: number;
  to?: number;
  /** Minutes by which the reported onset may be off. */
  tolerance?: number;
  symptom: Symptom;
  cause: Cause | null;
  /** What is true, and stops short of the cause. */
  shows?: Cause[];
  strike(request: Request): void;
}

export type Case = Scenario & { planted?: Planted[] };

export const SETTINGS: DiagnosisSettings = {
  silenceMs: 15 * MINUTE_MS,
  objective: () => ({ success: 0.95, latencyMs: 12_000, latencyShare: 0.95 }),
};

const named = (kind: Cause["kind"], subject: string): Cause => ({ kind, subject });
const when =
  (test: (request: Request) => boolean, change: (request: Request) => Partial<Request>) => (request: Request) =>
    void (test(request) && Object.assign(request, change(request)));
const modelFails =
  (error: string, share: number) =>
  ({ chance }: Request) => ({ modelError: () => (chance(share) ? error : "") });
const ofAgent =
  (name: string, share = 1) =>
  ({ agent, chance }: Request) =>
    agent.name === name && chance(share);
const ofProvider =
  (name: string) =>
  ({ agent }: Request) =>
    agent.provider === name;
const having =
  (key: string, value: string, share = 1) =>
  ({ attributes, chance }: Request) =>
    attributes[key] === value && chance(share);
const crashing =
  (share: number, fields: Partial<Request> = {}) =>
  (request: Request) => ({
    ...fields,
    exception: request.chance(share) ? "LookupError" : request.exception,
  });
const THROWN = named("exception", "LookupError");

const failures = (
  from: number,
  to: number | undefined,
  cause: Cause,
  strike: Planted["strike"],
  shows: Cause[] = [],
): Planted => ({
  ...{ from, to, symptom: "failures", cause, strike, shows },
});
const one = (planted: Planted, scenario: Scenario = {}): Case => ({ ...scenario, planted: [planted] });
const paymentsDown = failures(
  60,
  150,
  named("dependency", "pay.example"),
  when(
    ({ chance }) => chance(0.8),
    () => ({ toolErrors: { charge: "503" } }),
  ),
);
const badRelease = failures(
  110,
  undefined,
  named("release", "2.0"),
  when(ofAgent("reviews"), crashing(0.4, { release: "2.0", prompt: "new" })),
  [THROWN],
);

export const FAULTS: Record<string, Case> = {
  "a provider's overload": one(
    failures(90, 140, named("provider", "north"), when(ofProvider("north"), modelFails("overloaded", 0.7))),
  ),
  "an overload that retries absorb": one({
    ...failures(90, 150, named("model", "small-1"), when(ofAgent("itinerary"), modelFails("overloaded", 0.2)), [
      named("provider", "north"),
    ]),
    symptom: "absorbed",
  }),
  "one region's network": one(
    failures(
      100,
      150,
      named("attribute", "region=east"),
      when(having("region", "east"), modelFails("connection", 0.85)),
    ),
  ),
  "one zone's database connections": one(
    failures(
      60,
      200,
      named("attribute", "zone=west-1"),
      when(having("zone", "west-1"), () => ({ toolErrors: { "rooms.db": "ECONNREFUSED" } })),
    ),
  ),
  "one customer's input": one(
    failures(
      70,
      190,
      named("attribute", "account.id=c2"),
      when(having("account.id", "c2", 0.8), modelFails("context_overflow", 1)),
    ),
  ),
  "a feature flag": one(
    failures(100, undefined, named("attribute", "beta=true"), when(having("beta", "true"), crashing(0.4)), [THROWN]),
  ),
  "a bad release": one(badRelease),
  "a canary": one({
    ...failures(
      40,
      undefined,
      named("release", "2.0"),
      when(ofAgent("booking", 0.12), crashing(0.6, { release: "2.0" })),
      [THROWN],
    ),
    tolerance: 40,
  }),
  "a rollback": one(
    failures(
      100,
      170,
      named("release", "0.9"),
      when(ofAgent("booking"), () => ({ release: "0.9", toolErrors: { find_room: "42703" } })),
      [named("tool", "find_room")],
    ),
    {
      change: when(
        (request) => request.minute < -150 && request.agent.name === "booking",
        () => ({ release: "0.9" }),
      ),
    },
  ),
  "an alias that resolves to a new model": one(
    failures(
      80,
      undefined,
      named("model", "small-1b"),
      when(ofAgent("itinerary"), crashing(0.35, { snapshot: "small-1b" })),
      [THROWN],
    ),
  ),
  "a new exception": one(failures(120, undefined, THROWN, when(ofAgent("booking"), crashing(0.3)))),
  "a tool's server fails": one(paymentsDown),
  "a slow database below two tools": one({
    ...failures(
      100,
      170,
      named("dependency", "rooms.db"),
      when(ofAgent("booking"), () => ({ delaysMs: { "rooms.db": 8000 } })),
    ),
    symptom: "latency",
  }),
  "a latency of 2.3 times": one({
    ...failures(
      90,
      180,
      named("provider", "south"),
      when(ofProvider("south"), () => ({ slowness: 2.3 })),
    ),
    symptom: "latency",
  }),
  "a cost of 1.8 times, from a prompt that breaks the cache": one({
    ...failures(
      100,
      undefined,
      named("prompt", VARYING),
      when(ofAgent("booking"), ({ minute }) => ({ prompt: `${minute}`, price: 1.8 })),
    ),
    symptom: "cost",
  }),
  "a customer who spends the rate limit": one(
    failures(102, 150, named("attribute", "account.id=c9"), when(ofProvider("south"), modelFails("rate_limit", 0.7)), [
      named("provider", "south"),
    ]),
    { crowd: { from: 100, to: 150, perHour: 1200, customer: "c9", agent: "reviews" } },
  ),
  "a runaway user's bill": one(
    {
      ...failures(100, 160, named("attribute", "account.id=c11"), () => {}, [named("attribute", "user.id=script")]),
      symptom: "cost",
    },
    { crowd: { from: 100, to: 160, perHour: 1500, customer: "c11", user: "script" } },
  ),
  "a slow drift": one({
    ...failures(
      10,
      undefined,
      named("dependency", "flights.example"),
      when(
        ({ minute, chance }) => chance((minute - 10) / 300),
        () => ({ toolErrors: { find_flight: "500" } }),
      ),
    ),
    tolerance: 60,
  }),
  "an agent's traffic stops": one({
    from: 150,
    symptom: "silence",
    cause: null,
    strike: when(ofAgent("itinerary"), () => ({ isLost: true })),
  }),
  "two incidents at once": { planted: [paymentsDown, badRelease] },
};

export const QUIET: Record<string, Case> = {
  "routine releases": {},
  "a new prompt and a slightly slower model": {
    change: when(
      ({ minute }) => minute > 80,
      ({ agent }) => ({ prompt: "edited", snapshot: `${agent.model}b`, slowness: 1.15 }),
    ),
  },
  "a peak": { crowd: { from: 90, to: 140, perHour: 900 } },
  "a new customer": { crowd: { from: 60, to: 240, perHour: 150, customer: "c40" } },
  "one user's retries": {
    crowd: { from: 120, to: 135, perHour: 120, user: "stubborn", agent: "booking" },
    change: when(({ user }) => user === "stubborn", modelFails("context_overflow", 1)),
  },
};

export async function diagnoseCase(
  { planted = [], change, crowd }: Case,
  seed: number,
  perHour: number,
): Promise<Incident[]> {
  const withFaults = (request: Request) => {
    change?.(request);
    for (const { from, to = Infinity, strike } of planted)
      if (request.minute >= from && request.minute < to) strike(request);
  };
  return (await diagnose(simulate(seed, perHour, { change: withFaults, crowd }), SETTINGS)).incidents;
}

/** From the best to the worst. A `false` report is any incident in a quiet window. */
export const GRADES = ["right", "no cause", "mistimed", "missed", "wrong", "false"] as const;
export type Grade = (typeof GRADES)[number];

export function grade({ planted = [] }: Case, incidents: Incident[]): Grade {
  if (planted.length === 0) return incidents.length === 0 ? "right" : "false";
  const isTrue = (cause: Cause) =>
    planted.some((each) => [each.cause, ...(each.shows ?? [])].some((fair) => isSameCause(fair, cause)));
  if (incidents.some(({ cause }) => cause && !isTrue(cause))) return "wrong";
  const grades = planted.map(({ from, tolerance = 20, symptom, cause }): Grade => {
    const found = incidents.filter((each) => each.symptom === symptom);
    const explained = found.filter((each) => (cause ? isSameCause(each.cause, cause) : !each.cause));
    if (explained.length === 0) return found.length > 0 ? "no cause" : "missed";
    return explained.some((each) => Math.abs(each.from - timeAt(from)) <= tolerance * MINUTE_MS) ? "right" : "mistimed";
  });
  return GRADES.findLast((each) => grades.includes(each)) ?? "right";
}
