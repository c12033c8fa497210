import { expect, it } from "vitest";
import { summary } from "../../../src/reports/postmortem/summary.ts";

const verdictOn = (first_causes) =>
  summary({ incident: null, incidents: [], impact: { runs: 500, affected_runs: 2 }, first_causes }, String)[0];

it("is calm about a few everyday failures, but not about one followed injection", () => {
  const everyday = { blame: "tool", runs: 1 };
  expect(verdictOn([everyday])).toMatchObject({ tone: "calm", text: expect.stringMatching(/^Nothing stands out/) });
  expect(verdictOn([everyday, { blame: "attacker", runs: 1 }])).toMatchObject({
    tone: "warn",
    text: expect.stringMatching(/^An agent appears to have followed a prompt injection in 1 run/),
  });
});
