import { trialOf } from "../../../bench/reports/simulated-trials.ts";

/** One word for each task, with a letter for each trial: `p` passed, `f` failed, `?` unchecked. */
export const trials = (tasks, more = {}) =>
  tasks
    .split(" ")
    .flatMap((letters, task) =>
      [...letters].map((letter) =>
        trialOf(`t${task}`, letter === "p", { ...(letter === "?" && { outcome: "unchecked" }), ...more }),
      ),
    );
