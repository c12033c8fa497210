import { expect, test } from "vitest";
import { useCollector } from "../../support/collector.ts";
import { newTraceId, runSpans } from "../../support/records.ts";

const collector = useCollector();

async function storeRunsInOneTrace(...ids) {
  const traceId = newTraceId();
  const runs = ids.map((id) => runSpans({ traceId, attributes: { "runlight.run.id": id } }));
  await collector.send(runs.flat());
  await collector.flush();
  return runs;
}

test("a run that shares its trace is exported without the other, a span to a line", async () => {
  const [first] = await storeRunsInOneTrace("first/run", "second");
  const { stdout } = await collector.cli("export", "first/run");
  const spanIdIn = (line) => JSON.parse(line).resourceSpans[0].scopeSpans[0].spans[0].spanId;
  expect(stdout.trim().split("\n").map(spanIdIn).sort()).toEqual(first.map(({ spanId }) => spanId).sort());
});

test("a run whose content has expired is refused", async () => {
  await storeRunsInOneTrace("old");
  const { url, username, password, database } = collector.address;
  // This is what the column's time to live does.
  const body = `ALTER TABLE ${database}.stored_records UPDATE observation = '' WHERE 1 SETTINGS mutations_sync = 1`;
  const headers = { "x-clickhouse-user": username, "x-clickhouse-key": password };
  expect((await fetch(url, { method: "POST", headers, body })).status).toBe(200);

  const reply = await collector.request("/api/v1/runs/old/export");
  expect(reply.status).toBe(404);
  expect((await reply.json()).message).toContain("has expired");
});
