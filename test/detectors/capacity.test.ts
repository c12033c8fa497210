import { describe, expect, test } from "vitest";
import { call, evaluated, labels, modelError, reply, times } from "./builders.ts";

const done = reply("Here you are.");
const endedInError = { ending: "error" };
const limited = modelError("rate_limit", true);

describe("capacity_error", () => {
  test.each(["rate_limit", "quota_exhausted", "overloaded"])(
    "blames the provider for a run that ended on %s",
    (name) => {
      expect(evaluated([modelError(name, true)], endedInError).firstCause).toMatchObject({
        label: "capacity_error",
        blame: "provider",
      });
    },
  );

  test("blames the gateway for its own limit", () => {
    expect(evaluated([{ ...limited, failedAtGateway: true }], endedInError).firstCause.blame).toBe("gateway");
  });

  test("is a warning once a retry has worked, and while one still may", () => {
    expect([labels([limited, done]), labels([limited], { ending: "open" })]).toEqual([
      ["capacity_error"],
      ["capacity_error"],
    ]);
  });

  test("other failures of a call are a model_error", () => {
    expect(labels([modelError("server_error", true)], endedInError)).toEqual(["model_error!"]);
  });
});

describe("retry_storm", () => {
  const reasons = (steps) => evaluated(steps).findings.flatMap(({ evidence }) => evidence.reason ?? []);

  test("marks many retries, retries of a permanent error and early retries", () => {
    expect(reasons([times(6, () => limited), done])).toEqual(["many"]);
    expect(reasons([times(6, () => call("search", {}, "Error: timed out")), done])).toEqual(["many"]);
    expect(reasons(times(2, () => modelError("quota_exhausted", false)))).toEqual(["hopeless"]);
    expect(reasons([modelError("rate_limit", true, {}, 30_000), done])).toEqual(["early"]);
  });

  test("does not mark a few retries that waited, parallel calls, a changed request and a fallback", () => {
    expect(reasons([times(3, () => modelError("rate_limit", true, {}, 800)), done])).toEqual([]);
    expect(reasons(times(9, () => ({ ...limited, startedAt: 0 })))).toEqual([]);
    expect(reasons(times(2, (n) => modelError("context_overflow", false, { inputBytes: 9 - n })))).toEqual([]);
    expect(reasons([modelError("rate_limit", true, { model: "other" }, 30_000), done])).toEqual([]);
  });
});

describe("fallback_exhausted", () => {
  const route = (failed, chosen) => ({ kind: "route", name: "route", candidates: ["a", "b"], failed, chosen });
  const down = (model) => modelError("overloaded", true, { model });

  test("marks a chain in which every model failed, and leaves the first cause to the provider's error", () => {
    const { findings, firstCause } = evaluated([route(["a", "b"], ""), down("a"), down("b")], endedInError);
    expect([findings[0].label, firstCause.label]).toEqual(["fallback_exhausted", "capacity_error"]);
    expect(labels([down("a"), down("b")], endedInError)).toContain("fallback_exhausted!");
  });

  test("does not mark a chain that saved the run, or stopped at a bad request", () => {
    expect(labels([route(["a"], "b"), down("a"), done])).toEqual(["capacity_error"]);
    expect(labels([route(["a"], ""), modelError("bad_request", false)], endedInError)).toEqual(["model_error!"]);
  });
});
