import { expect, it } from "vitest";
import { breakdownCsv } from "../../../src/reports/breakdown/breakdown-csv.ts";

const group = (fields) => ({ value: "acme", runs: 2, stored_runs: 2, cost_usd: 1, unpriced_calls: 0, ...fields });
const csvOf = (groups, group_count = groups.length) =>
  breakdownCsv({ by: "tenant.id", from: "start", to: "end", groups, group_count });

it.each([
  [{}, '1,"complete"'],
  [{ cost_usd: 0.1 + 0.2 }, '0.3,"complete"'],
  [{ unpriced_calls: 1 }, '1,"at least"'],
  [{ runs: 8 }, '1,"estimated from a sample"'],
  [{ runs: 8, unpriced_calls: 4 }, '1,"at least, estimated from a sample"'],
  [{ cost_usd: null, unpriced_calls: 1 }, ',"unknown"'],
  [{ cost_usd: null }, ',"none reported"'],
])("writes the cost of %j as %s", (fields, cost) => {
  expect(csvOf([group(fields)])).toContain(`,${cost},"start","end"`);
});

it("refuses to export a part of the groups", () => {
  expect(() => csvOf([group()], 50_001)).toThrow("there are 50,001 groups, and an export holds at most 50,000");
});
