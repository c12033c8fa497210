import { expect, it } from "vitest";
import { OnDemandAnalysis } from "../../../collector/analysis/on-demand.ts";

it("analyses a trace once for all who wait, and again for the next", async () => {
  const submitted = [];
  const onDemand = new OnDemandAnalysis({ submit: async (jobs, done) => submitted.push(jobs) && done(jobs) });
  expect(await Promise.all([onDemand.refresh("t", "r"), onDemand.refresh("t", "r")])).toEqual([true, true]);
  expect(submitted).toHaveLength(1);
  await onDemand.refresh("t", "r");
  expect(submitted).toHaveLength(2);
});

it.each([
  ["fails", () => Promise.reject(new Error("down"))],
  ["is only queued", async (_, done) => done([])],
  ["does not end", () => new Promise(() => {})],
])("leaves the stored row to serve if the analysis %s", async (_, submit) => {
  expect(await new OnDemandAnalysis({ submit }).refresh("t", "r")).toBe(false);
});
