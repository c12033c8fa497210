import { expect, it } from "vitest";
import { closeQuietRuns } from "../../../collector/analysis/periodic-jobs.ts";
import { Database } from "../../../src/store/database.ts";
import { useCollector } from "../../support/collector.ts";
import { chatSpan, newTraceId } from "../../support/records.ts";

const collector = useCollector();

it("many quiet runs are closed in several passes, so that other runs are labelled in between", async () => {
  await collector.send(Array.from({ length: 2100 }, () => chatSpan({ traceId: newTraceId(), parent: "ab".repeat(8) })));
  await collector.flush(false);

  const passes = [];
  const database = new Database(collector.address);
  const dispatcher = { submit: async (jobs) => passes.push(jobs.length) };
  await closeQuietRuns(database, dispatcher, Date.now()).finally(() => database.close());
  expect(passes).toEqual([2000, 100]);
});
