import { Random } from "../input/random.ts";
import { wavesOfRuns } from "../input/scenarios.ts";
import { compareScenarios } from "../measure/scenario-comparison.ts";
import { runlight } from "../systems/runlight.ts";
import type { Part } from "./part.ts";

/** The quiet period is this many times the pause between two spans of a run, so that no run is closed too early. */
const QUIET_FACTOR = 1.5;

export const manyOpenRuns: Part = {
  name: "open-runs",
  title: "Many runs open at once, against the same runs a tenth at a time",
  measure(bench) {
    const { mostOpenRuns, mixedRate, seed, nodeFlags } = bench.flags;
    const quietSeconds = Math.ceil((QUIET_FACTOR * mostOpenRuns) / mixedRate);
    bench.note(`half of the runs send no root span, and are closed after a quiet period of ${quietSeconds} s`);
    const system = runlight(nodeFlags, { variables: { RUNLIGHT_QUIET_PERIOD: `${quietSeconds}s` } });
    const caseOf = (open: number) => ({ name: `${open} open`, ...wavesOfRuns(mostOpenRuns, open, new Random(seed)) });
    return compareScenarios(bench, system, caseOf(Math.ceil(mostOpenRuns / 10)), caseOf(mostOpenRuns));
  },
};
