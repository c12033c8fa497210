import { describe, expect, test } from "vitest";
import { drawSample, keyOf, SAMPLE_SIZE } from "../../bench/labels/sample.ts";
import { sampledPrecision } from "../../bench/labels/sampled-precision.ts";

const findingsIn = (set, runs, steps = ["m1"]) =>
  Array.from({ length: runs }, (_, index) =>
    steps.map((step) => ({ set, run: `${set}/${index}`, label: "loop", step })),
  ).flat();
const judged = (findings, verdict) => findings.map((finding) => ({ ...finding, verdict }));

describe("the sample of a label", () => {
  const findings = [...findingsIn("large", 500, ["m1", "m3"]), ...findingsIn("medium", 40), ...findingsIn("small", 2)];
  const sample = drawSample(findings);

  test("is spread over the sets, with one finding from a run", () => {
    const from = (set) => sample.filter((finding) => finding.set === set).length;
    expect([from("large"), from("medium"), from("small")]).toEqual([14, 14, 2]);
    expect(new Set(sample.map(({ run }) => run)).size).toBe(SAMPLE_SIZE);
  });

  test("does not depend on the order of the findings", () => {
    expect(drawSample(findings.toReversed())).toEqual(sample);
  });

  test("keeps its other findings when a detector drops one", () => {
    const dropped = sample.find(({ set }) => set === "medium");
    const after = drawSample(findings.filter((finding) => finding !== dropped));
    expect(sample.filter((finding) => !after.includes(finding))).toEqual([dropped]);
  });
});

describe("a sampled precision", () => {
  const findings = findingsIn("set", 5);

  test("counts only the verdicts on the sample, and names the rest", () => {
    const gone = judged([{ ...findings[0], step: "m9" }], "right");
    const otherLabel = judged([{ ...findings[4], label: "refusal" }], "right");
    const verdicts = [...judged(findings.slice(0, 3), "right"), ...judged([findings[3]], "wrong"), ...gone];
    expect(sampledPrecision("loop", findings, [...verdicts, ...otherLabel], [])).toEqual({
      right: 3,
      sample: 4,
      unread: [findings[4]],
      outdated: gone,
    });
  });

  test("leaves out the runs that the detector was tuned on", () => {
    const tuning = judged(findingsIn("set", 4, ["m7"]), "wrong");
    expect(sampledPrecision("loop", findings, [], tuning).unread.map(keyOf)).toEqual(["set,set/4,loop,m1"]);
  });
});
