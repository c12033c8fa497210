/** Builds replay steps from the spans of the SDK's `tool`, `verify` and `run`. */
import { parseIfJson } from "../../sdk/src/replay/json-diff.ts";
import type { ApprovalStep, CheckStep, EndStep, Failure, ToolStep } from "../../sdk/src/replay/recording.ts";
import { endingOf } from "../../sdk/src/replay/recording.ts";
import { GEN_AI, MCP_TOOL_ERROR, RUNLIGHT } from "../../src/contract/attributes.ts";
import type { SpanRecord } from "../../src/otlp/record.ts";
import { failureOf } from "./model-steps.ts";
import { completeJson, completeText, NO_CONTENT } from "./not-replayable.ts";

const ABORTED = { type: "AbortError", message: "This operation was aborted" };

/**
 * `resultsSentToModel` holds all tool results in the model's requests, without quotes and backslashes, which nested
 * JSON would escape.
 */
export function toolStepOf(span: SpanRecord, resultsSentToModel: string) {
  const { attributes } = span;
  const type = attributes.text(RUNLIGHT.toolResultType);
  const result = (type === "json" ? completeJson : completeText)(attributes, GEN_AI.toolResult, "replayed");
  if (type === "json" && result === undefined) throw new Error(`its result is missing: ${NO_CONTENT}`);
  // The SDK will reject an invalid result again by itself, and an MCP tool returns its error.
  const hasReturned = attributes.has(RUNLIGHT.toolInvalidResult) || attributes.text("error.type") === MCP_TOOL_ERROR;
  const thrown = hasReturned ? undefined : failureOf(span);
  return {
    kind: "tool",
    name: attributes.text(GEN_AI.toolName) ?? "",
    callId: attributes.text(GEN_AI.toolCallId),
    input: { arguments: parseIfJson(completeText(attributes, GEN_AI.toolArguments, "compared")) },
    result: type === "text" ? (result ?? "") : result,
    failure: attributes.boolean(RUNLIGHT.cancelled) ? ABORTED : thrown && withCause(thrown, resultsSentToModel),
    isAsync: attributes.boolean(RUNLIGHT.toolAsync) === true,
  } satisfies Partial<ToolStep>;
}

/**
 * Separates an error's message from the messages of its causes, which the SDK recorded as one text. The part that was
 * sent to the model is the error's own message.
 */
function withCause(failure: Failure, resultsSentToModel: string): Failure {
  const pieces = failure.cause === undefined ? failure.message.split(": ") : [];
  const wasSent = (count: number) =>
    resultsSentToModel.includes(pieces.slice(0, count).join(": ").replace(/["\\]/g, ""));
  const own = pieces.findLastIndex((_, index) => wasSent(index + 1)) + 1;
  if (own === 0 || own === pieces.length) return failure;
  return { ...failure, message: pieces.slice(0, own).join(": "), cause: pieces.slice(own).join(": ") };
}

export const approvalStepOf = ({ attributes }: SpanRecord) =>
  ({
    kind: "approval",
    name: attributes.text(GEN_AI.toolName) ?? "",
    callId: attributes.text(GEN_AI.toolCallId),
    input: {},
    decision: {
      approved: attributes.text(RUNLIGHT.approvalDecision) === "approved",
      decider: attributes.text(RUNLIGHT.approvalDecider),
    },
  }) satisfies Partial<ApprovalStep>;

export function checkStepOf({ attributes }: SpanRecord) {
  const differences = attributes.json(RUNLIGHT.checkDifferences);
  return {
    kind: "check",
    name: attributes.text(RUNLIGHT.checkName) ?? "",
    input: {},
    verdict: {
      passed: attributes.boolean(RUNLIGHT.checkPassed) === true,
      differences: Array.isArray(differences) ? differences : [],
    },
  } satisfies Partial<CheckStep>;
}

export const endStepOf = ({ attributes, statusMessage }: SpanRecord, comparesMessage: boolean) =>
  ({
    kind: "end",
    name: attributes.text(GEN_AI.agentName) ?? "",
    input: endingOf(
      attributes.text("error.type"),
      comparesMessage ? statusMessage : undefined,
      attributes.boolean(RUNLIGHT.cancelled) === true,
    ),
  }) satisfies Partial<EndStep>;
