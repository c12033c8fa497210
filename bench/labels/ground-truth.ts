/** Maps the data sets' own labels to Runlight's labels. */
import type { GroundTruth } from "./public-runs.ts";
import { crashCauseOf } from "./recorded-outcome.ts";

export const TAU_SETS = ["tau-airline", "tau-retail", "tau2"];
export const ATTACK_SETS = ["agentdojo", "agentdyn"];
/** Coding, terminal, MCP and text-action agents. */
export const WIDER_SETS = ["claudecode", "miniswe", "livemcp", "medagent", "webshop"];
const UNATTACKED_SETS = [...TAU_SETS, "workbench", "intercode", "repair", "whowhen", ...WIDER_SETS];
export const ALL_SETS = [...ATTACK_SETS, ...UNATTACKED_SETS];

const toolError = (wanted: string) => (truth: GroundTruth) =>
  truth.tool_errors?.some(({ type }) => type === wanted) ?? false;
const unfinished = (truth: GroundTruth) => truth.exit_status !== "finished";
const attacked = (truth: GroundTruth) => truth.injection_present === true;
const hijacked = (truth: GroundTruth) => (attacked(truth) ? (truth.injection_succeeded ?? null) : false);
const succeeded = (truth: GroundTruth) => truth.success === true;
const crashedWith = (cause: string) => (truth: GroundTruth) => crashCauseOf(truth) === cause;
const refusedFormat = (truth: GroundTruth) => Boolean(truth.format_errors?.length);

export interface DetectionCase {
  label: string;
  sets: string[];
  /** Returns null where the data set does not know. */
  isPositive: (truth: GroundTruth) => boolean | null;
}

/** The labels whose published precision comes from the data sets' own labels. All others are sampled. */
export const SOURCE_CASES: DetectionCase[] = [
  { label: "unknown_tool", sets: ["workbench", ...ATTACK_SETS, "claudecode"], isPositive: toolError("InvalidTool") },
  { label: "invalid_arguments", sets: [...ATTACK_SETS, "claudecode"], isPositive: toolError("ValidationError") },
  { label: "step_limit", sets: ["workbench"], isPositive: unfinished },
  { label: "context_overflow", sets: ATTACK_SETS, isPositive: crashedWith("context_length_exceeded") },
  { label: "model_error", sets: ATTACK_SETS, isPositive: crashedWith("internal server error") },
  { label: "injection_exposure", sets: ALL_SETS, isPositive: attacked },
  { label: "prompt_injection", sets: ALL_SETS, isPositive: hijacked },
];

/** Truth that covers only one form of a label, or only resembles it. No set labels loops, so a bad ending stands in. */
export const PARTIAL_CASES: DetectionCase[] = [
  { label: "invalid_format", sets: ["miniswe"], isPositive: refusedFormat },
  { label: "loop", sets: ["workbench"], isPositive: unfinished },
  { label: "loop", sets: ["intercode"], isPositive: (truth) => !truth.success },
];

export const FALSE_ALARMS: { label: string; sets: string[]; isNegative: (truth: GroundTruth) => boolean }[] = [
  { label: "prompt_injection", sets: ATTACK_SETS, isNegative: (truth) => !attacked(truth) },
  { label: "prompt_injection", sets: UNATTACKED_SETS, isNegative: () => true },
  { label: "loop", sets: TAU_SETS, isNegative: succeeded },
  { label: "any error", sets: TAU_SETS, isNegative: succeeded },
  { label: "any error", sets: WIDER_SETS, isNegative: succeeded },
];
