import { describe, expect, test } from "vitest";
import { consistencyOf } from "../../../src/reports/trials/consistency.ts";
import { trials } from "./build.ts";

describe("consistency", () => {
  test("weighs tasks alike, and leaves a task out of each k that it has too few trials for", () => {
    const report = consistencyOf(trials("pppf p ff"));
    expect(report.tasks_at_k).toEqual([3, 2, 1, 1]);
    expect(report.pass_hat_k).toEqual([1.75 / 3, 0.25, 0.25, 0].map((value) => expect.closeTo(value, 9)));
    expect(report.pass_at_k).toEqual([1.75 / 3, 0.5, 1, 1].map((value) => expect.closeTo(value, 9)));
    expect(report).toMatchObject({
      always_passed: 1,
      never_passed: 1,
      flaky: [{ task_id: "t0", passed: 3, trials: 4 }],
    });
  });

  test("reports unchecked trials apart", () => {
    expect(consistencyOf(trials("p? ??"))).toMatchObject({ tasks: 1, trials: 1, unchecked: { trials: 3, tasks: 1 } });
  });

  test("charges failures to the successes, and gives no cost while a call lacks a price", () => {
    const costs = (more) => consistencyOf(trials("pp pf ff", more)).cost;
    expect(costs({ usd: 1 })).toMatchObject({ per_success_usd: 2, per_consistent_task_usd: 6 });
    expect(costs({ usd: 1, unpriced: 1 })).toMatchObject({ known_usd: 6, per_success_usd: null });
  });
});
