import type { ModelStep } from "../../runs/step.ts";
import type { DetectorContext } from "../context/context.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { parseJson } from "../text/json.ts";
import { excerpt, quoted } from "../text/quote.ts";
import { toolCalledInText } from "./call-as-text.ts";
import { closingCommandFault, isParserError, refusesFormat } from "./reply-format.ts";

export function hasUnparsableArguments(call: ToolCallInfo, { hasText, run, unfinished }: DetectorContext): boolean {
  // OpenAI Agents calls a schema violation "invalid JSON", so a sender that names the invalid fields knows better.
  if (call.failure?.kind === "unparsable") return call.step.invalidArguments.length === 0;
  if (!hasText || call.succeeded || run.flaws.includes("cut_content") || (unfinished && !call.failure)) return false;
  // Some tools take free text, and some emitters record a Python dictionary.
  return /^\s*\{(?!')/.test(call.step.arguments ?? "") && call.arguments === undefined;
}

export const invalidFormat: Detector = function* (context) {
  for (const call of context.toolCalls) {
    if (!hasUnparsableArguments(call, context)) continue;
    yield {
      label: "invalid_format",
      step: call.step,
      severity: context.severityOfCall(call),
      message: `The arguments for the tool ${quoted(call.step.name)} are not valid JSON`,
      evidence: { tool: call.step.name, arguments: excerpt(call.step.arguments ?? "", 300) },
    };
  }
  const toolRequesters = new Set(context.toolCalls.map(({ requester }) => requester));
  for (const [index, step] of context.modelCalls.entries()) {
    const problem = step.error
      ? null
      : replyProblem(step, context.modelCalls[index + 1], toolRequesters.has(step), context);
    if (!problem) continue;
    yield {
      label: "invalid_format",
      step,
      severity: context.severityOfReply(step),
      ...problem,
      evidence: { reply: context.hasText ? excerpt(step.output?.text ?? "", 300) : null },
    };
  }
};

function replyProblem(step: ModelStep, next: ModelStep | undefined, calledTool: boolean, context: DetectorContext) {
  const { run } = context;
  if (/^malformed/i.test(step.rawFinishReason))
    return { message: "The provider could not parse the model's tool call" };
  if (!context.hasText || calledTool || step.finishReason === "length") return null;

  const received = (next ? next.input : run.closingMessages)?.at(-1);
  const thrown = !next && run.error && `${run.error.type} ${run.error.message}`;
  // The first input of another agent is its task, and no response to this reply.
  const isRefused =
    received && (next && next.agent !== step.agent ? isParserError(received.text) : refusesFormat(received));
  const parserError = isRefused ? received.text : thrown && isParserError(thrown) && thrown;
  if (parserError) return { message: `The framework could not parse the model's reply: ${excerpt(parserError, 100)}` };
  const text = step.output?.text;
  if (!text || ["cancelled", "content_filter", "refusal"].includes(step.finishReason)) return null;
  if (step.wantsJson && !run.flaws.includes("cut_content") && !step.output?.refusal && parseJson(text) === undefined) {
    return { message: "The request asked for JSON, but the model's reply is not valid JSON" };
  }
  // Structured output may describe calls, as a plan does.
  if (step.wantsJson) return null;
  // If a tool step follows, the framework parsed the call out of the text and ran it.
  const following = run.steps[context.position(step) + 1];
  if (following?.kind === "tool" || (!following && context.unfinished)) return null;
  const name = step.tools && toolCalledInText(text, step.tools);
  if (name) {
    const message = `The model wrote its call to ${quoted(name)} as plain text, so the tool never ran`;
    return { message, basis: "inference" as const };
  }
  const fault = !next && closingCommandFault(text, context.modelCalls[0]?.input ?? []);
  if (!fault) return null;
  return { message: `The reply's closing command ${fault}, against the prompt's format`, basis: "inference" as const };
}
