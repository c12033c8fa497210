/** Traffic of unusual shapes, each with the runs that it must result in. */
import { inGroups } from "../../src/store/records.ts";
import { bareSteps, knownRun, type RunFacts } from "./known-runs.ts";
import type { ExportRequest } from "./load.ts";
import { encodeRequest, type Span } from "./protobuf.ts";
import type { Random } from "./random.ts";
import type { SpanTemplate } from "./spans.ts";

export interface Scenario {
  requests: ExportRequest[];
  runs: RunFacts[];
}

/** The default of OpenTelemetry's batch span processor. */
const REQUEST_SPANS = 512;
const HOUR_MS = 3_600_000;
const STEPS_OF_OPEN_RUN = 2;
const STEPS_OF_MIXED_RUN = 9;
const SPANS_OF_WEB_TRACE = 4;

export const requestsOf = (spans: Span[]): ExportRequest[] =>
  Array.from(inGroups(spans, REQUEST_SPANS), (group) => ({
    body: encodeRequest(group),
    spans: group.length,
    runs: 0,
    contentBytes: 0,
    traceIdOffsets: [],
    ends: [],
  }));

/**
 * Runs in waves of `open`. Every run of a wave sends its first step, then every run its second, and then every other
 * run its root span. The rest never send one, so the collector must close them when they have gone quiet.
 */
export function wavesOfRuns(total: number, open: number, random: Random): Scenario {
  const began = Date.now() - HOUR_MS;
  const runs = Array.from({ length: total }, (_, i) =>
    knownRun(bareSteps(STEPS_OF_OPEN_RUN, random), { startMs: began + i }, random),
  );
  for (const [i, { facts }] of runs.entries()) if (i % 2 === 1) facts.ending = "abandoned";
  const spans = [...inGroups(runs, open)].flatMap((wave) => [
    ...Array.from({ length: STEPS_OF_OPEN_RUN }, (_, i) => wave.map(({ steps }) => steps[i] as Span)).flat(),
    ...wave.flatMap(({ facts, root }) => (facts.ending === "normal" ? root : [])),
  ]);
  return { requests: requestsOf(spans), runs: runs.map(({ facts }) => facts) };
}

/**
 * About `total` spans, of which `share` are HTTP and database spans. Half of those are children of agents' steps, and
 * half are in traces of web requests that involve no agent.
 */
export function mixedTraffic(total: number, share: number, random: Random): Scenario {
  const began = Date.now() - HOUR_MS;
  const runCount = Math.round((total * (1 - share)) / (STEPS_OF_MIXED_RUN + 1));
  const runs = Array.from({ length: runCount }, (_, i) =>
    knownRun(bareSteps(STEPS_OF_MIXED_RUN, random), { startMs: began + (i * 60_000) / runCount }, random),
  );
  const steps = runs.flatMap((run) => run.steps);
  const inside = Array.from({ length: (total * share) / 2 }, () => clientSpanUnder(random.pick(steps), random));
  const outside = Array.from({ length: (total * share) / 2 / SPANS_OF_WEB_TRACE }, () =>
    webTrace(began + random.fraction() * 70_000, random),
  );
  const spans = [...steps, ...runs.map(({ root }) => root), ...inside, ...outside.flat()];
  spans.sort((a, b) => a.startMs + a.ms - (b.startMs + b.ms));
  return { requests: requestsOf(spans), runs: runs.map(({ facts }) => facts) };
}

function webTrace(startMs: number, random: Random): Span[] {
  const root: Span = {
    name: "GET /orders/:id",
    kind: "server",
    attributes: {
      "http.request.method": "GET",
      "http.route": "/orders/:id",
      "url.path": `/orders/${random.between(1, 1e6)}`,
      "http.response.status_code": 200,
    },
    traceId: random.hex(16),
    spanId: random.hex(8),
    parentId: "",
    startMs,
    ms: random.around(40),
  };
  return [...Array.from({ length: SPANS_OF_WEB_TRACE - 1 }, () => clientSpanUnder(root, random)), root];
}

function clientSpanUnder({ traceId, spanId, startMs, ms }: Span, random: Random): Span {
  const call = random.chance(0.5) ? databaseCall() : httpCall(random);
  return {
    ...call,
    kind: "client",
    traceId,
    spanId: random.hex(8),
    parentId: spanId,
    startMs,
    ms: ms * random.fraction(),
  };
}

const databaseCall = (): Omit<SpanTemplate, "ms"> => ({
  name: "SELECT orders",
  attributes: {
    "db.system.name": "postgresql",
    "db.namespace": "shop",
    "db.query.text": "SELECT id, status, total FROM orders WHERE customer_id = $1",
    "server.address": "db.internal",
  },
});

const httpCall = (random: Random): Omit<SpanTemplate, "ms"> => ({
  name: "GET",
  attributes: {
    "http.request.method": "GET",
    "url.full": `https://stock.internal/items/${random.between(1, 1e6)}`,
    "server.address": "stock.internal",
    "http.response.status_code": 200,
  },
});
