import { expect, test } from "vitest";
import { newDatabase, startCollector } from "../support/collector.ts";
import { span } from "../support/records.ts";

const toolRun = (minutesAgo, result) =>
  span({
    start: Date.now() - minutesAgo * 60_000,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "get_order",
      "gen_ai.tool.call.result": JSON.stringify(result),
    },
  });

test("a field that a tool has lost is noticed at once, and by another collector too", async () => {
  const address = newDatabase();
  const history = Array.from({ length: 20 }, (_, index) => toolRun(10 + index, { id: index, total: 9 }));
  const drifted = [toolRun(2, { id: 1, sum: 9 }), toolRun(1, { id: 2, sum: 9 })];

  let rows = [];
  for (const records of [[drifted[0], ...history], [drifted[1]]]) {
    const collector = await startCollector({ address });
    await collector.send(records);
    await collector.flush();
    rows = await collector.sql("SELECT trace_id, message FROM findings ORDER BY started_at");
    await collector.stop();
  }
  const message = "The result of `get_order` lacks `total`, which this tool returned in every run until recently";
  expect(rows).toEqual(drifted.map(({ traceId }) => ({ trace_id: traceId, message })));
});
