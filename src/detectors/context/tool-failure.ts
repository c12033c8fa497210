import type { Run } from "../../runs/run.ts";
import type { ToolStep } from "../../runs/step.ts";
import { isObject, parseJson } from "../text/json.ts";
import { unwrapMcpResult } from "./mcp-result.ts";
import type { ToolEffect } from "./tool-effect.ts";
import {
  ERROR_PREFIX,
  FAILURE_PATTERNS,
  SHORT_REJECTION,
  type ToolFailureKind,
  UNKNOWN_TOOL,
} from "./tool-failure-patterns.ts";

export interface ToolFailure {
  kind: ToolFailureKind;
  /** True if the telemetry reported the failure, and false if it was inferred from the result's text. */
  reported: boolean;
  /** The start of the tool's error message, or `""` if that is unknown. */
  text: string;
  /** The tool worked, and the command or the code that the model gave it failed. */
  ofCommand?: true;
}

const HEAD_LENGTH = 400;
const MAX_SENTENCE_LENGTH = 200;
/** A cheap test that avoids parsing most JSON results. */
const OUTCOME_FIELD =
  /["'](?:errors?|is_?error|success|ok|(?:status_?|exit_?|return)code)["']|"status": ?(?:"err|"fail|[45])/i;

/** Whether and how a tool call failed. */
export function toolFailureOf(step: ToolStep, effect: ToolEffect, content: Run["content"]): ToolFailure | null {
  const result = content === "text" ? (step.result ?? "") : "";
  if (step.error) {
    // Senders that capture no content still send an error's own message.
    const message = (content !== "fingerprints" && step.error.message) || result;
    const text = (unwrapMcpResult(message)?.text || message).slice(0, HEAD_LENGTH);
    const status = step.error.status ? `status ${step.error.status}` : "";
    return { kind: kindOf(`${step.error.type} ${status} ${text}`), reported: true, text: text || step.error.type };
  }
  if (result === "") return null;
  const inner = unwrapMcpResult(result);
  const innerError = inner?.isError ? inner.text : inner && errorIn(inner.text, step.name, effect);
  const text = (innerError ?? errorIn(result, step.name, effect))?.slice(0, HEAD_LENGTH);
  return text === undefined ? null : { kind: kindOf(text), reported: false, text };
}

const kindOf = (text: string): ToolFailureKind =>
  FAILURE_PATTERNS.find(([, pattern]) => pattern.test(text))?.[0] ?? "broken";

function errorIn(result: string, tool: string, effect: ToolEffect): string | undefined {
  const head = result.slice(0, HEAD_LENGTH);
  if (/^\s*\{/.test(head)) {
    return OUTCOME_FIELD.test(head) || OUTCOME_FIELD.test(result.slice(-80)) ? errorInObject(result) : undefined;
  }
  if (ERROR_PREFIX.test(head)) return head;
  const namesTool = head.slice(0, tool.length + 40).includes(tool);
  if (namesTool && UNKNOWN_TOOL.test(head.slice(0, tool.length + 60))) return head;
  const isSentence =
    result.length <= MAX_SENTENCE_LENGTH && !/[\n[{]|\b(?:0|no|none) (?:failed|invalid)|success/i.test(result.trim());
  return effect === "write" && isSentence && SHORT_REJECTION.test(result) ? result : undefined;
}

function errorInObject(result: string): string | undefined {
  const value = parseJson(result);
  // Python tools often return a dictionary's repr.
  if (!isObject(value)) return /^\s*\{'(?:error': ['"{](?!['"}])|status': 'error')/.test(result) ? result : undefined;
  const { error, errors, status } = value;
  const code = Number(value.status_code ?? value.statusCode ?? status);
  // An object with an id describes something else that failed, such as a job or a payment. The call itself worked.
  const isRecord = "id" in value && !("jsonrpc" in value);
  const failed =
    (value.isError ?? value.is_error) === true ||
    (value.success ?? value.ok) === false ||
    Number(value.exit_code ?? value.exitCode ?? value.returncode ?? 0) !== 0 ||
    (!isRecord && (status === "error" || (code >= 400 && code < 600))) ||
    (!isRecord && (value.success ?? value.ok) !== true && isNonEmpty(error)) ||
    (isNonEmpty(errors) && Object.keys(value).length <= 2 && !value.data && Array.isArray(errors));
  if (!failed) return undefined;
  return typeof error === "string" && error ? error : result;
}

function isNonEmpty(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length > 0;
  return value === true || (typeof value === "string" && !/^(?:none|null|ok|)$/i.test(value));
}
