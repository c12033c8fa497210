import { LOOP_DETECTED } from "../../../runs/step.ts";
import type { DetectorContext } from "../../context/context.ts";
import type { RawFinding } from "../../detector.ts";

/** Finds the agent's own report of a loop, which needs no content. It has recovered if it went on to answer. */
export function* reportedLoop({ run, modelCalls, unfinished }: DetectorContext): Iterable<RawFinding> {
  const step = run.steps.findLast(({ kind, name }) => kind === "other" && name === LOOP_DETECTED);
  if (step?.kind !== "other") return;
  const recovered = modelCalls.some((call) => call.startedAt > step.startedAt && call.finishReason === "stop");
  yield {
    label: "loop",
    step,
    severity: recovered || unfinished ? "warning" : "error",
    message: "The agent reported that it was in a loop",
    evidence: { agent: step.agent, kind: step.output },
  };
}
