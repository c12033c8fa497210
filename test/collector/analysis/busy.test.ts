import { expect, it } from "vitest";
import { useCollector } from "../../support/collector.ts";
import { chatSpan, newTraceId, span } from "../../support/records.ts";

const collector = useCollector();
const ELSEWHERE = "ab".repeat(8);

it("a busy collector closes a batch job's run without waiting for the open ones", async () => {
  const open = Array.from({ length: 6000 }, () => chatSpan({ traceId: newTraceId(), parent: ELSEWHERE }));
  const item = span({ traceId: newTraceId(), parent: ELSEWHERE, attributes: { "runlight.run.id": "item-1" } });
  await collector.send([...open, chatSpan({ traceId: item.traceId, parent: item.spanId }), item]);

  const closed = "SELECT run_id FROM runs WHERE ending != 'open'";
  await expect.poll(() => collector.sql(closed), { interval: 250, timeout: 45_000 }).toEqual([{ run_id: "item-1" }]);
  const count = async () => (await collector.sql("SELECT count() AS runs FROM runs"))[0].runs;
  expect(await count()).toBeLessThan(open.length);
  await collector.flush();
  expect(await count()).toBe(open.length + 1);
});
