import { beforeAll, expect, it } from "vitest";
import { useCollector } from "../support/collector.ts";
import { runSpans } from "../support/records.ts";

const collector = useCollector();
const IDS = ["Order-ABC123xyz", "Ticket-7a", "ticket-7b", "Ticket-9", "Ticket-90", "ÉTÉ-2030-a"];
const traces = IDS.map((id) => runSpans({ attributes: { "runlight.run.id": id } }));
beforeAll(() => collector.send(traces.flat()).then(() => collector.flush()));

it.each([
  ["Order-ABC", "Order-ABC123xyz"],
  ["order-abc", "Order-ABC123xyz"],
  ["été-2030", "ÉTÉ-2030-a"],
  ["Ticket-7", "Ticket-7a"],
  ["ticket-7", "ticket-7b"],
  ["TICKET-9", "Ticket-9"],
])("opens %s as %s", async (typed, id) => {
  const { run } = await collector.get(`/api/v1/runs/${encodeURIComponent(typed)}`);
  expect(run.run_id).toBe(id);
});

it("opens a run by the start of its trace's id", async () => {
  const { run } = await collector.get(`/api/v1/runs/${traces[0][0].traceId.slice(0, 10).toUpperCase()}`);
  expect(run.run_id).toBe(IDS[0]);
});

it("does not guess between runs, or from too short a prefix", async () => {
  await expect(collector.get("/api/v1/runs/TICKET-7")).rejects.toThrow("several runs match");
  await expect(collector.get("/api/v1/runs/Order")).rejects.toThrow("no run has the id");
});

it("says how a label is spelt, in a filter and in a search", async () => {
  const { warnings } = await collector.get("/api/v1/runs?label=Loop&q=false+success");
  expect(warnings).toEqual([
    'no label is named "Loop": write it as loop',
    expect.stringContaining("search for false_success"),
  ]);
});
