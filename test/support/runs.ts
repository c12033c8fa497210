import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { joinTraces } from "../../collector/analysis/linked-traces.ts";
import { read } from "../../src/dialects/read.ts";
import { assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { decode } from "../../src/otlp/decode.ts";
import { Prices } from "../../src/pricing/prices.ts";
import { assemble } from "../../src/runs/assemble.ts";
import { needingFullRead } from "../../src/runs/full-reads.ts";

const listPrices = new Prices();

/**
 * Reads and assembles records as the collector does: at depth `recent`, through JSON, and again in full where needed.
 */
export function runsOf(records, { quiet = true, prices = listPrices, arrivedAt = undefined } = {}) {
  return tracesOf(records).flatMap(({ id, observations }) => assemble(id, observations, { prices, quiet, arrivedAt }));
}

/** The runs that the collector stores once it has linked all these records' traces. */
export function joinedRunsOf(records, { quiet = true } = {}) {
  const summary = { receivedAt: Date.now(), attached: false };
  const traces = tracesOf(records).map((trace) => ({ ...trace, records: trace.observations.map(() => summary) }));
  return joinTraces(traces, listPrices)
    .flatMap(({ id, observations }) => assemble(id, observations, { prices: listPrices, quiet }))
    .sort((a, b) => a.startedAt - b.startedAt);
}

function tracesOf(records) {
  const traces = new Map();
  for (const record of records) {
    const traceId = assignTraceId(record);
    if (traceId !== "")
      traces
        .set(traceId, traces.get(traceId) ?? [])
        .get(traceId)
        .push(record);
  }
  return [...traces].map(([id, members]) => {
    const stored = members.map((record) => JSON.parse(JSON.stringify(read(record, "recent"))));
    const needed = new Set(needingFullRead(stored));
    const observations = stored.map((one, index) => (needed.has(one) ? read(members[index], "whole") : one));
    return { id, observations };
  });
}

export function runOf(records, options = {}) {
  const runs = runsOf(records, options);
  if (runs.length !== 1) throw new Error(`expected one run, and got ${runs.length}`);
  return runs[0];
}

export const stepsOf = (run, kind) => run.steps.filter((step) => step.kind === kind);

const FOLDER = new URL("../fixtures/telemetry/", import.meta.url);

/** Telemetry recorded from real emitters. Each case also has what its scripted provider really served. */
export const recordings = () =>
  readdirSync(FOLDER)
    .flatMap((file) => JSON.parse(gunzipSync(readFileSync(new URL(file, FOLDER))).toString()))
    .map(({ requests, ...recording }) => ({
      ...recording,
      name: `${recording.instrumentation}/${recording.scenario}`,
      records: requests.flatMap(
        ({ signal, encoding, body }) => decode(signal, encoding, Buffer.from(body, "latin1")).records,
      ),
    }));

/** The one run of a recording, such as `strands/ok`. */
export const recordedRun = (name) => runOf(recordings().find((recording) => recording.name === name).records);
