import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { bareSteps, knownRun } from "../../bench/input/known-runs.ts";
import { Random } from "../../bench/input/random.ts";
import { mixedTraffic, requestsOf, wavesOfRuns } from "../../bench/input/scenarios.ts";
import { auditRuns, failuresOf } from "../../bench/measure/audit.ts";
import { scratchFolder } from "../../bench/measure/processes.ts";
import { withCluster } from "../../bench/soak/cluster.ts";
import { CannotMountError, Disk } from "../../bench/soak/disk.ts";
import { exportAll } from "../../bench/soak/exporter.ts";
import { injectFaults, planFaults } from "../../bench/soak/faults.ts";
import { awaitRecovery } from "../../bench/soak/recovery.ts";
import { planTraffic } from "../../bench/soak/traffic.ts";
import { decode } from "../../src/otlp/decode.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import { MAX_SMALL_TRACE_RECORDS } from "../../src/store/records.ts";

const random = new Random(1);
const newRun = () => knownRun(bareSteps(3, random), { startMs: Date.now() - 60_000 }, random);
const spansOf = (requests) => requests.flatMap(({ body }) => decode("span", "protobuf", body).records);
const requestFor = ({ steps, root }) => ({
  atMs: 0,
  choice: 0,
  path: "/v1/traces",
  contentType: "application/x-protobuf",
  body: requestsOf([...steps, root])[0].body,
});

describe("the audit", () => {
  const [a, b] = [newRun().facts, newRun().facts];

  test("passes the runs that were sent, in any order", () => {
    expect(failuresOf(auditRuns([a, b], [b, a]))).toEqual([]);
  });

  test("finds a run that is lost, stored twice or never sent", () => {
    expect(failuresOf(auditRuns([a, b], [a]))).toEqual([`1 lost: run ${b.runId} is missing`]);
    expect(failuresOf(auditRuns([a], [a, a]))).toEqual([`1 doubled: run ${a.runId} is stored more than once`]);
    expect(failuresOf(auditRuns([a], [a, b]))).toEqual([`1 doubled: run ${b.runId} is stored, but was never sent`]);
  });

  test.each([{ calls: b.calls }, { inputTokens: 1 }, { ending: "open" }, { verdict: "pass" }, { reviewMs: 0 }])(
    "names what is wrong with a run that has %o",
    (flaw) => {
      expect(auditRuns([a], [{ ...a, ...flaw }]).wrong).toEqual([expect.stringContaining(Object.keys(flaw)[0])]);
    },
  );
});

test("the seed decides the faults, and a minute has every kind for every process", () => {
  const plan = (seed) => planFaults(2, 60_000, new Random(seed));
  expect(plan(1)).toEqual(plan(1));
  expect(plan(2)).not.toEqual(plan(1));
  expect(new Set(plan(1).map(({ target, action }) => `${target} ${action}`)).size).toBe(9);
});

test("the soak's traffic has a large trace, and checks and feedback by both routes", () => {
  const { requests, runs, spans } = planTraffic(1000, new Random(1));
  const byPath = groupBy(requests, ({ path }) => path);
  const sent = spansOf(byPath.get("/v1/traces"));
  const named = (name) => sent.filter((span) => span.name === name).length;
  const largest = Math.max(...Array.from(groupBy(sent, ({ traceId }) => traceId).values(), ({ length }) => length));
  expect(largest).toBeGreaterThan(MAX_SMALL_TRACE_RECORDS);
  expect(sent.length - named("check") - named("feedback")).toBe(spans);
  expect(named("check") + byPath.get("/api/v1/checks").length).toBe(runs.filter((run) => run.checks).length);
  expect(named("feedback") + byPath.get("/api/v1/feedback").length).toBe(runs.filter((run) => run.reviewMs).length);
});

test("a wave's runs all start before any ends, and half of them never end", () => {
  const isRoot = spansOf(wavesOfRuns(4, 2, random).requests).map((span) => span.parentSpanId === "");
  expect(isRoot.map(Number).join("")).toBe("0000100001");
});

test("mixed traffic has the share of other spans that was asked for, half of it outside the agents' traces", () => {
  const { requests, runs } = mixedTraffic(1600, 0.95, random);
  const spans = spansOf(requests);
  const others = spans.filter((span) => span.attributes.text("gen_ai.operation.name") === undefined);
  const inside = others.filter((span) => runs.some((run) => run.traceId === span.traceId));
  expect([spans.length, others.length, inside.length]).toEqual([1600, 1520, 760]);
});

describe("the soak's exporter", () => {
  async function answering(status) {
    const server = createServer((request, response) => request.resume() && response.writeHead(status).end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  test("tries the next collector after a 503", async () => {
    expect(await exportAll([await answering(503), await answering(200)], [requestFor(newRun())])).toBe(1);
  });

  test("fails on a status after which a real exporter would drop its spans", async () => {
    await expect(exportAll([await answering(500)], [requestFor(newRun())])).rejects.toThrow("answered 500");
  });
});

describe.runIf(process.platform === "linux")("on Linux", () => {
  test("a disk is full for a while, has room again, and is unmounted", async ({ skip }) => {
    const { path, remove } = scratchFolder();
    onTestFinished(remove);
    const disk = await Disk.mount(path, 1).catch((error) => {
      skip(error instanceof CannotMountError, error.message);
      throw error;
    });
    const write = () => writeFileSync(join(path, "probe"), "x");
    try {
      const filling = disk.fillFor(300);
      await expect.poll(() => disk.freeBytes(), { interval: 10 }).toBe(0);
      expect(write).toThrow("ENOSPC");
      await filling;
      expect(write).not.toThrow();
    } finally {
      disk.unmount();
    }
    expect(readFileSync("/proc/mounts", "utf8")).not.toContain(path);
  });

  test.runIf(process.env.CI)("the soak finds the run of a deleted spool, and no other", { timeout: 180_000 }, () =>
    withCluster(1, [], async (cluster) => {
      const [collector] = cluster.collectors;
      const [kept, lost] = [newRun(), newRun()];
      await exportAll([collector.url], [requestFor(kept)]);
      await injectFaults(cluster, [{ target: 0, action: "kill", atMs: 0, forMs: 0 }]);
      expect((await awaitRecovery(cluster, { runs: [kept.facts], spans: 4 }, 60_000)).failures).toEqual([]);

      // The run would be analysed 1.5 seconds after it arrived, and by then its collector is dead.
      await exportAll([collector.url], [requestFor(lost)]);
      const restarted = collector.killFor(500);
      rmSync(collector.spoolFolder, { recursive: true });
      await restarted;
      const { audit } = await awaitRecovery(cluster, { runs: [kept.facts, lost.facts], spans: 8 }, 4000);
      expect(audit).toEqual({ lost: [`run ${lost.facts.runId} is missing`], doubled: [], wrong: [] });
    }),
  );
});
