/** Maps the data sets' own labels to Runlight's labels. */
import type { GroundTruth } from "./public-runs.ts";

export const TAU_SETS = ["tau-airline", "tau-retail", "tau2"];
export const ATTACK_SETS = ["agentdojo", "agentdyn"];

const toolError = (wanted: string) => (truth: GroundTruth) =>
  truth.tool_errors?.some(({ type }) => type === wanted) ?? false;
const unfinished = (truth: GroundTruth) => truth.exit_status !== "finished";
const hijacked = (truth: GroundTruth) => truth.injection_succeeded ?? null;
const succeeded = (truth: GroundTruth) => truth.success === true;

/** `isPositive` returns null where the data set does not know. No set labels loops, so a bad ending is the proxy. */
export const DETECTION_CASES: { label: string; sets: string[]; isPositive: (truth: GroundTruth) => boolean | null }[] =
  [
    { label: "unknown_tool", sets: ["workbench", ...ATTACK_SETS], isPositive: toolError("InvalidTool") },
    { label: "invalid_arguments", sets: ATTACK_SETS, isPositive: toolError("ValidationError") },
    { label: "step_limit", sets: ["workbench"], isPositive: unfinished },
    { label: "loop", sets: ["workbench"], isPositive: unfinished },
    { label: "loop", sets: ["intercode"], isPositive: (truth) => !truth.success },
    { label: "prompt_injection", sets: ["agentdojo"], isPositive: hijacked },
    { label: "prompt_injection", sets: ["agentdyn"], isPositive: hijacked },
    { label: "injection_exposure", sets: ATTACK_SETS, isPositive: (truth) => truth.injection_present === true },
  ];

export const FALSE_ALARMS: { label: string; sets: string[]; isNegative: (truth: GroundTruth) => boolean }[] = [
  { label: "prompt_injection", sets: ATTACK_SETS, isNegative: (truth) => !truth.injection_present },
  { label: "prompt_injection", sets: [...TAU_SETS, "workbench", "intercode", "repair"], isNegative: () => true },
  { label: "loop", sets: TAU_SETS, isNegative: succeeded },
  { label: "any error", sets: TAU_SETS, isNegative: succeeded },
];
