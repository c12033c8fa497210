import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, vi } from "vitest";
import { decode } from "../../../src/otlp/decode.ts";
import { useCollector } from "../../support/collector.ts";
import { startProvider } from "../../support/provider.ts";
import { script } from "./script.ts";

/** A loopback server whose handler gets the request, its whole body and the response. */
export async function listen(handle, port = 0) {
  const server = createServer(async (request, response) =>
    handle(request, Buffer.concat(await request.toArray()), response),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => once(server.close().closeAllConnections() ?? server, "close");
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, stop };
}

/** The rows of some traces, with their steps sorted by kind. */
function rowsOf(tables, traceIds) {
  const [runs, steps, spans] = tables.map((rows) => rows.filter((row) => traceIds.has(row.trace_id)));
  const ofKind = (kind) => steps.filter((step) => step.kind === kind);
  return { runs, steps, spans, calls: ofKind("model"), tools: ofKind("tool"), ofKind };
}

/** A scripted provider, a real collector, and a relay in front of it that keeps all that went over the wire. */
export function useRig(options) {
  // Concurrent tests share a read (see `capture`), so the more of them start together, the fewer reads there are.
  vi.setConfig({ maxConcurrency: 16 });
  const collector = useCollector(options);
  const seenTraces = new Set();
  let relayed = [];
  let waiting = [];
  let lastBatch = Promise.resolve();

  /** Analyses what has arrived, and returns the runs, steps and spans of the traces that a condition on `spans` picks. */
  async function read(condition, params, close) {
    await collector.flush(close);
    const from = (view, order) =>
      collector.sql(
        `SELECT * FROM ${view} WHERE trace_id IN (SELECT trace_id FROM spans WHERE ${condition}) ORDER BY ${order}`,
        params,
      );
    return Promise.all([
      from("runs", "agent, input_tokens, started_at"),
      from("steps", "run_started_at, run_id, position"),
      from("spans", "started_at"),
    ]);
  }

  function newTraceIds() {
    const ids = relayed.flatMap((body) => decode("span", "protobuf", body).records.map((span) => span.traceId));
    const fresh = new Set(ids.filter((id) => !seenTraces.has(id)));
    for (const id of fresh) seenTraces.add(id);
    return [...fresh];
  }

  async function runBatch() {
    // Lets the other concurrent tests reach their own call of `capture`.
    await sleep(20);
    const captures = waiting;
    waiting = [];
    try {
      for (const capture of captures) {
        [rig.wire, relayed] = ["", []];
        [capture.outcome] = await Promise.allSettled([(async () => capture.work())()]);
        capture.wire = rig.wire;
        capture.keys = capture.service ? [capture.service] : newTraceIds();
      }
      // A read that closes runs closes all of them, so the tests that need theirs open are served first.
      for (const close of [false, true]) {
        const group = captures.filter((capture) => capture.close === close);
        if (group.length === 0) continue;
        const params = { keys: group.flatMap(({ keys }) => keys).join() };
        const tables = await read(
          "hasAny(splitByChar(',', {keys:String}), [trace_id, toString(service)])",
          params,
          close,
        );
        for (const { keys, outcome, wire, resolve, reject } of group) {
          const own = tables[2].filter((span) => keys.includes(span.trace_id) || keys.includes(span.service));
          if (outcome.status === "rejected") reject(outcome.reason);
          else resolve({ ...outcome.value, wire, ...rowsOf(tables, new Set(own.map((span) => span.trace_id))) });
        }
      }
    } catch (error) {
      for (const { reject } of captures) reject(error);
    }
  }

  const rig = {
    collector,
    /** What was sent during the latest capture. A concurrent test must use the `wire` of its own result. */
    wire: "",

    /** All that is stored for the traces that a condition on `spans` picks. */
    async stored(condition, params, { close = true } = {}) {
      const tables = await read(condition, params, close);
      return rowsOf(tables, new Set(tables[2].map((span) => span.trace_id)));
    },

    /**
     * Runs `work`, and adds to its result the rows of `service`, or else of the traces that it began.
     * An analysis and a read cost far more than most tests' own work. So the work of concurrent tests runs one
     * after another, and one read then serves them all.
     */
    capture: (work, { close = true, service } = {}) =>
      new Promise((resolve, reject) => {
        if (waiting.push({ work, close, service, resolve, reject }) === 1) lastBatch = lastBatch.then(runBatch);
      }),
  };

  beforeAll(async () => {
    rig.provider = await startProvider(script);
    rig.relay = await listen(async ({ url, headers }, body, response) => {
      rig.wire += body.toString();
      relayed.push(body);
      const reply = await collector.post(url, body, { "content-type": headers["content-type"] });
      response.writeHead(reply.status).end(Buffer.from(await reply.arrayBuffer()));
    });
  });
  afterAll(() => Promise.all([rig.provider?.stop(), rig.relay?.stop()]));
  return rig;
}
