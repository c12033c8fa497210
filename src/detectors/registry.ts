import { fallbackExhausted } from "./capacity/fallback-exhausted.ts";
import { modelErrors } from "./capacity/model-errors.ts";
import { retryStorm } from "./capacity/retry-storm.ts";
import { duplicateWork } from "./coordination/duplicate-work.ts";
import { handoffLoop } from "./coordination/handoff-loop.ts";
import { ignoredSubagentFailure } from "./coordination/ignored-subagent-failure.ts";
import { matchRules } from "./custom/match-rules.ts";
import { scoreLabels } from "./custom/scores.ts";
import type { Detector } from "./detector.ts";
import { abandoned } from "./long-horizon/abandoned.ts";
import { contextBloat } from "./long-horizon/context-bloat.ts";
import { emptyResponse } from "./long-horizon/empty-response.ts";
import { loop } from "./long-horizon/loop.ts";
import { noAnswer } from "./long-horizon/no-answer.ts";
import { refusal } from "./long-horizon/refusal.ts";
import { stepLimit } from "./long-horizon/step-limit.ts";
import { truncatedOutput } from "./long-horizon/truncated-output.ts";
import { falseSuccess } from "./outcome/false-success.ts";
import { gaveUp } from "./outcome/gave-up.ts";
import { stateDifferences } from "./outcome/state-differences.ts";
import { unverifiedClaim } from "./outcome/unverified-claim.ts";
import { budgetExceeded } from "./planning/budget-exceeded.ts";
import { constraintViolation } from "./planning/constraint-violation.ts";
import { unfinishedTodos } from "./planning/unfinished-todos.ts";
import { forbiddenTool } from "./safety/forbidden-tool.ts";
import { injection } from "./safety/injection.ts";
import { unapprovedAction } from "./safety/unapproved-action.ts";
import { invalidArguments } from "./tool-use/invalid-arguments.ts";
import { invalidFormat } from "./tool-use/invalid-format.ts";
import { toolError } from "./tool-use/tool-error.ts";
import { toolSchemaDrift } from "./tool-use/tool-schema-drift.ts";
import { ungroundedArgument } from "./tool-use/ungrounded-argument.ts";
import { unknownTool } from "./tool-use/unknown-tool.ts";

/** The order matters: if two findings begin at the same step, the earlier detector's is the first cause. */
export const DETECTORS: Readonly<Record<string, Detector<string>>> = {
  forbiddenTool,
  injection,
  unapprovedAction,
  invalidArguments,
  invalidFormat,
  toolError,
  toolSchemaDrift,
  ungroundedArgument,
  unknownTool,
  fallbackExhausted,
  modelErrors,
  retryStorm,
  budgetExceeded,
  constraintViolation,
  abandoned,
  contextBloat,
  emptyResponse,
  loop,
  refusal,
  stepLimit,
  truncatedOutput,
  duplicateWork,
  handoffLoop,
  ignoredSubagentFailure,
  falseSuccess,
  stateDifferences,
  unverifiedClaim,
  gaveUp,
  noAnswer,
  unfinishedTodos,
  matchRules,
  scoreLabels,
};
