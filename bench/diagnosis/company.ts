/**
 * A seeded simulation of a travel site's agents, as the diagnosis reads them. It has busy hours, customers in two regions,
 * everyday failures, people who try again, and routine releases at random times.
 */
import { type Calls, MINUTE_MS, type RunSample, type Traffic } from "../../src/diagnosis/traffic.ts";
import { seeded } from "../../src/reports/statistics/random.ts";

/** A request on its way to becoming a run. A scenario changes it, and `play` turns it into the run. */
export interface Request {
  minute: number;
  agent: Agent;
  user: string;
  attributes: Record<string, string>;
  release: string;
  prompt: string;
  snapshot: string;
  /** The error class of each attempt to call the model, or `""` if it succeeds. */
  modelError(): string;
  /** By the name of a tool or of its server. */
  toolErrors: Record<string, string>;
  delaysMs: Record<string, number>;
  slowness: number;
  price: number;
  exception: string;
  isLost: boolean;
  chance(share: number): boolean;
}

export interface Agent {
  name: string;
  share: number;
  model: string;
  provider: string;
  tools: [name: string, server: string, use: number][];
}

export interface Scenario {
  change?(request: Request): void;
  /** Extra requests, of one customer or user if those are given. */
  crowd?: { from: number; to: number; perHour: number; customer?: string; user?: string; agent?: string };
}

const AGENTS: Agent[] = [
  {
    name: "booking",
    share: 0.45,
    model: "large-1",
    provider: "north",
    tools: [
      ["find_room", "rooms.db", 0.7],
      ["hold_room", "rooms.db", 0.4],
      ["charge", "pay.example", 0.4],
    ],
  },
  {
    name: "itinerary",
    share: 0.3,
    model: "small-1",
    provider: "north",
    tools: [["find_flight", "flights.example", 0.8]],
  },
  { name: "reviews", share: 0.25, model: "writer-2", provider: "south", tools: [["read_reviews", "reviews.db", 0.9]] },
];
const CUSTOMERS = 12;
export const WINDOW_MINUTES = 240;
const ORIGIN = Date.UTC(2026, 0, 5, 10);
export const timeAt = (minute: number): number => Math.round(ORIGIN + minute * MINUTE_MS);

/** The window is minutes 0 to 240, and as much comes before it. `perHour` is the rate at the busiest time. */
export function simulate(seed: number, perHour: number, { change, crowd }: Scenario): Traffic {
  const random = seeded(seed);
  const chance = (share: number) => random() < share;
  const pick = (count: number) => Math.floor(count * random());
  const around = (median: number, spread: number) =>
    median * Math.exp(spread * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  const releasedAt = AGENTS.map(() => WINDOW_MINUTES * (2 * random() - 1));
  const runs: RunSample[] = [];

  function serve(minute: number, fixed: Partial<NonNullable<Scenario["crowd"]>>) {
    const place = random();
    const agent =
      AGENTS.find(({ name }) => name === fixed.agent) ?? (AGENTS[place < 0.45 ? 0 : place < 0.75 ? 1 : 2] as Agent);
    const number = Math.floor(CUSTOMERS * random() ** 1.6);
    const customer = fixed.customer ?? `c${number}`;
    const region = Number(customer.slice(1)) % 3 === 1 ? "east" : "west";
    const user = fixed.user ?? `${customer}-${pick(perHour / 5)}`;
    const mishap = chance(0.02) ? pick(4) : -1;
    for (let at = minute, tries = 0; tries < 8; tries++) {
      const isNew = chance((at - (releasedAt[AGENTS.indexOf(agent)] as number)) / 5);
      const request: Request = {
        ...{
          minute: at,
          agent,
          user,
          chance,
          release: isNew ? "1.1" : "1.0",
          prompt: agent.name,
          snapshot: agent.model,
        },
        attributes: { "account.id": customer, region, zone: `${region}-${pick(3)}`, beta: `${chance(0.2)}` },
        modelError: () => (mishap === 0 || chance(0.005) ? "server_error" : ""),
        toolErrors:
          mishap === 1 || mishap === 2 ? { [agent.tools[0]?.[0] ?? ""]: mishap === 1 ? "ETIMEDOUT" : "404" } : {},
        ...{ delaysMs: {}, slowness: 1, price: 1, exception: mishap === 3 ? "ParseError" : "", isLost: false },
      };
      change?.(request);
      const run = play(request, around);
      if (request.isLost || run.endedAt > timeAt(WINDOW_MINUTES)) return;
      runs.push(run);
      if (!run.failed || !chance(0.5)) return;
      at += 0.3 + random();
    }
  }

  const usual = { from: -WINDOW_MINUTES, to: WINDOW_MINUTES, perHour };
  for (const stream of crowd ? [usual, crowd] : [usual]) {
    for (let minute = stream.from; minute < stream.to; minute += (60 / stream.perHour) * -Math.log(1 - random())) {
      if (stream === crowd || chance(0.75 + 0.25 * Math.cos((minute - 120) / 200)))
        serve(minute, stream === crowd ? crowd : {});
    }
  }
  runs.sort((a, b) => a.endedAt - b.endedAt);
  const from = timeAt(-WINDOW_MINUTES);
  const volumes = AGENTS.map(({ name }) => {
    const counts = new Array<number>(2 * WINDOW_MINUTES + 1).fill(0);
    for (const run of runs) if (run.agent === name) (counts[Math.floor((run.endedAt - from) / MINUTE_MS)] as number)++;
    return { agent: name, counts };
  });
  return { from, to: timeAt(WINDOW_MINUTES), stepMs: MINUTE_MS, runs, volumes };
}

const NO_CALLS: Omit<Calls, "kind" | "name"> = {
  ...{ model: "", provider: "", gateway: "", dependency: "", dependencyFailed: false, error: "", httpStatus: null },
  ...{ count: 1, ms: 0, dependencyMs: 0, outputTokens: 0 },
};
const LABELS: Record<string, string> = {
  overloaded: "capacity_error",
  rate_limit: "capacity_error",
  context_overflow: "context_overflow",
};

function play(request: Request, around: (median: number, spread: number) => number): RunSample {
  const { agent, chance } = request;
  const { model: name, provider } = agent;
  const calls: Calls[] = [];
  const findings: RunSample["findings"] = [];
  let costUsd = 0;

  function ask(): boolean {
    for (let attempt = 1; attempt <= 3; attempt++) {
      const error = request.modelError();
      if (error === "") {
        const ms = around(1500 * request.slowness, 0.25);
        calls.push({ ...NO_CALLS, kind: "model", name, provider, model: request.snapshot, ms, outputTokens: 100 });
        costUsd += around(0.004 * request.price, 0.2);
        return true;
      }
      calls.push({ ...NO_CALLS, kind: "model", name, provider, error, ms: 400 });
      const blame = error === "context_overflow" ? "agent" : "provider";
      findings.push({ label: LABELS[error] ?? "model_error", blame, isFirstCause: attempt === 3, calls: calls.at(-1) });
    }
    return false;
  }

  function use([name, dependency, share]: Agent["tools"][number]): boolean {
    if (!chance(share)) return true;
    if (!ask()) return false;
    const error = request.toolErrors[name] ?? request.toolErrors[dependency] ?? "";
    const ms = around(150, 0.6) + around(request.delaysMs[dependency] ?? 0, 0.3);
    calls.push({
      ...NO_CALLS,
      kind: "tool",
      name,
      dependency,
      error,
      dependencyFailed: error !== "",
      ms: ms + 5,
      dependencyMs: ms,
    });
    if (error !== "") findings.push({ label: "tool_error", blame: "tool", isFirstCause: true, calls: calls.at(-1) });
    return error === "";
  }

  const isAnswered = agent.tools.every(use) && ask();
  const exception = isAnswered ? request.exception : "CallError";
  if (isAnswered && exception) findings.push({ label: "unexplained_failure", blame: "agent", isFirstCause: true });
  const durationMs = calls.reduce((total, { ms }) => total + ms, 0);
  return {
    ...{ agent: agent.name, endedAt: Math.round(timeAt(request.minute) + durationMs), weight: 1, user: request.user },
    ...{ conversation: "", failed: exception !== "", durationMs, costUsd, release: request.release },
    ...{ promptHash: request.prompt, toolsHash: "", attributes: request.attributes, exception, calls, findings },
  };
}
