import { expect, test } from "vitest";
import { casesOf, isScorable, knownRunSchema, score } from "../../src/judge/scores.ts";

const cases = (truth, more = {}) => casesOf(knownRunSchema.parse({ id: "a", messages: [], truth, ...more }));
const answered = (test, found, outcome = "answered") => ({
  test,
  outcome,
  questions: ["goal_drift", "rude"],
  findings: Object.entries(found).map(([label, step_id]) => ({ label, step_id })),
});

test("the judge is told of a failure only in the call that asks for its first mistake", () => {
  const [blind, told] = cases({ success: false, mistake_message_index: 0 }, { success: false });
  expect(blind).toMatchObject({ failed: false, success: false });
  expect(Object.keys(blind.transcript)).toEqual(["id", "messages"]);
  expect(told).toMatchObject({ failed: true, mistakeIndex: 0, transcript: { success: false } });
  expect(cases({ errors: [{ message_index: 2 }, { message_index: 5, root_cause: true }] })[1].mistakeIndex).toBe(5);
});

test("no call is worth making if the truth says nothing about its questions", () => {
  const scorable = (truth) => isScorable(cases(truth)[0], ["rude"]);
  expect([{ labels: { loop: true } }, { labels: { rude: false } }, { success: true }].map(scorable)).toEqual([
    false,
    true,
    true,
  ]);
});

test("answers are compared with known labels, outcomes and mistakes, and a call without an answer is left out", () => {
  const blind = (truth, found, outcome) => answered(cases(truth)[0], found, outcome);
  const told = (index, found) => answered(cases({ mistake_message_index: index })[1], found);
  const scores = score([
    blind({ success: false, labels: { rude: true } }, { rude: "m1" }),
    blind({ success: true, labels: { rude: false } }, { rude: "m1" }),
    blind({ success: false, labels: { rude: true } }, {}),
    blind({ labels: { goal_drift: false } }, {}),
    blind({ success: false, labels: { rude: true } }, {}, "invalid"),
    told(3, { first_mistake: "m3/0" }),
    told(3, { first_mistake: "m31" }),
    told(3, { rude: "m3" }),
  ]);
  const oneEach = { true_positives: 1, false_positives: 1, false_negatives: 1, true_negatives: 0 };
  expect(scores.labels).toEqual({
    rude: oneEach,
    goal_drift: { true_positives: 0, false_positives: 0, false_negatives: 0, true_negatives: 1 },
  });
  expect(scores.failures["any finding"]).toEqual(oneEach);
  expect(scores.first_mistake).toEqual({ runs: 3, named: 2, right: 1 });
});
