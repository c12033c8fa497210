import { expect, it } from "vitest";
import { runOf, runsOf, stepsOf } from "../support/runs.ts";
import { agent, chat, event, plainSpan, root, T0 } from "../support/trace-builder.ts";

const HOURS_LATER = 7_200_000;

const annotation = (spanId, kind, at, values, more = {}) => {
  const own = Object.entries(values).map(([key, value]) => [`runlight.${kind}.${key}`, value]);
  const attributes = { "runlight.kind": kind, ...Object.fromEntries(own), ...more };
  return plainSpan(spanId, { parent: "", at, service: "grader", attributes });
};

const score = (label, { attributes, ...fields } = {}) =>
  event("gen_ai.evaluation.result", {
    at: HOURS_LATER,
    ...fields,
    attributes: {
      "gen_ai.evaluation.name": "helpful",
      "gen_ai.evaluation.score.value": 0.2,
      "gen_ai.evaluation.score.label": label,
      ...attributes,
    },
  });

it("lets a late check join its run without moving, closing or renaming it", () => {
  const run = runOf([chat("call"), annotation("check", "check", HOURS_LATER, { name: "paid", passed: false })], {
    quiet: false,
  });
  expect(run).toMatchObject({ startedAt: T0, endedAt: T0 + 100, ending: "open", service: "test" });
  expect(stepsOf(run, "check")).toMatchObject([{ name: "paid", passed: false }]);
});

it("makes no run of annotations alone", () => {
  expect(runsOf([annotation("check", "check", 0, { passed: true }), score("fail")])).toEqual([]);
});

it("replaces a check by the later one of its name", () => {
  const checks = [
    ["b", 2000, true],
    ["a", 1000, false],
  ].map(([id, at, passed]) => annotation(id, "check", at, { name: "paid", passed }));
  expect(stepsOf(runOf([root(), ...checks]), "check")).toMatchObject([{ id: "b", passed: true }]);
});

it("keeps the differences of a state check that are well formed", () => {
  const difference = { path: "status", kind: "missing_effect", before: "open", expected: "paid", after: "open" };
  const check = annotation("a", "check", 0, { name: "paid", constraint: true, differences: [difference, { path: 1 }] });
  expect(stepsOf(runOf([root(), check]), "check")).toMatchObject([
    { passed: false, constraint: true, differences: [difference] },
  ]);
});

it("pins a score to the call that it judges, by span or by response id", () => {
  const calls = [chat("a"), chat("b", { at: 200, attributes: { "gen_ai.response.id": "r2" } })];
  const scores = [
    score("fail", { spanId: "a" }),
    score("so-so", { at: HOURS_LATER + 1, attributes: { "gen_ai.response.id": "r2" } }),
  ];
  expect(stepsOf(runOf([root(), ...calls, ...scores]), "check")).toMatchObject([
    { parentId: "a", passed: false, score: { value: 0.2, label: "fail" } },
    { parentId: "b", passed: null },
  ]);
});

it("sends each annotation to its own run among the runs of a trace", () => {
  const job = (id) => [
    agent(id, { attributes: { "runlight.run.id": id } }),
    chat(`call-${id}`, { parent: id, attributes: { "gen_ai.response.id": `r-${id}` } }),
  ];
  const annotations = [
    annotation("named", "check", 500, { name: "paid", passed: true }, { "runlight.target.run_id": "A" }),
    score("pass", { attributes: { "gen_ai.response.id": "r-B" } }),
    annotation("lost", "check", 500, { name: "nobody's", passed: false }),
  ];
  const runs = runsOf([...job("A"), ...job("B"), ...annotations]);
  expect(runs.map((run) => [run.id, ...stepsOf(run, "check").map((check) => check.name)])).toEqual([
    ["A", "paid"],
    ["B", "helpful"],
  ]);
});

it("sums the times of feedback and keeps the latest rating", () => {
  const given = [
    annotation("b", "feedback", 2000, { rating: 1, review_ms: 5 }),
    annotation("a", "feedback", 1000, { rating: 0, overridden: true, review_ms: 10, fix_ms: 20 }),
    annotation("c", "feedback", 3000, { rating: 7, switch_ms: -1 }),
  ];
  const run = runOf([root(), ...given]);
  expect(run.feedback).toEqual({ rating: 1, overridden: true, reviewMs: 15, fixMs: 20, switchMs: null });
  expect(run.steps).toHaveLength(1);
});
