import { Random } from "../input/random.ts";
import { mixedTraffic } from "../input/scenarios.ts";
import { compareScenarios } from "../measure/scenario-comparison.ts";
import type { Part } from "./part.ts";

export const nonAi: Part = {
  name: "non-ai",
  title: "Traffic that is 95% HTTP and database spans, against as many spans with a tenth of that share",
  measure(bench) {
    const { mixedSpans, seed } = bench.flags;
    const caseOf = (percent: number) => ({
      name: `${percent}% non-AI`,
      ...mixedTraffic(mixedSpans, percent / 100, new Random(seed)),
    });
    return compareScenarios(bench, bench.runlight, caseOf(9.5), caseOf(95));
  },
};
