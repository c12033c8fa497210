import { beforeAll, describe, expect, it } from "vitest";
import { startCollector } from "../../support/collector.ts";
import { chatSpan, newTraceId, span } from "../../support/records.ts";

const ELSEWHERE = "ab".repeat(8);
const POLLING = { interval: 250 };
/** The first of them use up what each pass spends on open runs. */
const openRuns = () => Array.from({ length: 12_000 }, () => chatSpan({ traceId: newTraceId(), parent: ELSEWHERE }));

describe("a collector with thousands of open runs", () => {
  const open = openRuns();
  const [shown, shared] = open.slice(-2);
  const item = span({ traceId: newTraceId(), parent: ELSEWHERE, attributes: { "runlight.run.id": "item-1" } });
  let collector;
  const count = async () => (await collector.sql("SELECT count() AS runs FROM runs"))[0].runs;

  beforeAll(async () => {
    collector = await startCollector();
    await collector.send([...open, chatSpan({ traceId: item.traceId, parent: item.spanId }), item]);
  });

  it("closes a batch job's run without waiting for the open ones", async () => {
    const closed = "SELECT run_id FROM runs WHERE ending != 'open'";
    await expect.poll(() => collector.sql(closed), POLLING).toEqual([{ run_id: "item-1" }]);
    expect(await count()).toBeLessThan(open.length);
  });

  it("analyses an open run when someone looks at it, and again when it has grown", async () => {
    const steps = async () => (await collector.get(`/api/v1/runs/${shown.traceId}`)).steps.length;
    await expect.poll(steps, POLLING).toBe(1);
    await collector.send([chatSpan({ traceId: shown.traceId, parent: ELSEWHERE })]);
    await expect.poll(steps, POLLING).toBe(2);
  });

  it("adds a late span to a run that another collector has closed", async () => {
    const other = await startCollector({ address: collector.address });
    const { traceId } = shared;
    await other.send([span({ traceId, spanId: ELSEWHERE })]);
    await other.flush(false);
    await other.stop("SIGKILL");
    await collector.send([chatSpan({ traceId, parent: ELSEWHERE })]);
    const run = () =>
      collector.sql("SELECT ending, model_calls FROM runs WHERE trace_id = {traceId:String}", { traceId });
    await expect.poll(run, POLLING).toEqual([{ ending: "normal", model_calls: 2 }]);
  });

  it("keeps only their ids in the spool, and analyses them all after a crash", async () => {
    const metrics = await (await collector.request("/metrics")).text();
    expect(Number(/^runlight_spool_bytes (\d+)/m.exec(metrics)[1])).toBeLessThan(100 * open.length);
    await collector.stop("SIGKILL");
    collector = await startCollector({ address: collector.address, data: collector.data });
    await collector.flush(false);
    expect(await count()).toBe(open.length + 1);
    await collector.stop("SIGKILL");
  });
});

it("stores observations only once it has to read back traces that another collector shares", async () => {
  const first = await startCollector();
  const second = await startCollector({ address: first.address });
  async function observationsStoredWhenStepsGoTo(collector) {
    const roots = Array.from({ length: 3000 }, () => span({ traceId: newTraceId() }));
    await collector.send(roots.map(({ traceId, spanId }) => chatSpan({ traceId, parent: spanId })));
    await collector.flush(false);
    await first.send(roots);
    await first.flush(false);
    const next = chatSpan({ traceId: newTraceId() });
    await first.send([next]);
    await first.flush(false);
    const stored = "SELECT toBool(reader > 0) AS isStored FROM stored_records WHERE trace_id = {traceId:String}";
    return (await first.sql(stored, { traceId: next.traceId }))[0].isStored;
  }
  expect(await observationsStoredWhenStepsGoTo(first)).toBe(false);
  expect(await observationsStoredWhenStepsGoTo(second)).toBe(true);
  expect(await first.sql("SELECT count() AS runs, sum(model_calls) AS calls FROM runs")).toEqual([
    { runs: 6002, calls: 6002 },
  ]);
  await Promise.all([first.stop("SIGKILL"), second.stop("SIGKILL")]);
});
