import type { ModelStep } from "../../runs/step.ts";
import type { DetectorContext } from "../context/context.ts";
import { definitionsByName, type ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { parseJson } from "../text/json.ts";
import { anyOf } from "../text/matching.ts";
import { excerpt, quoted } from "../text/quote.ts";

/** The forms in which models write a tool call as text. The capture group is the tool's name. */
const TOOL_CALL_AS_TEXT = [
  /["'](?:name|tool|tool_name|action|function)["']: ?["']([\w.-]{1,80})["'],\s{0,20}["'](?:arguments|parameters|args|action_input|input)["']/,
  /<(?:function=|invoke name="|function name="|tool_call>\s{0,4})([\w.-]{1,80})/,
  /(?:\bto=functions\.|\[TOOL_CALLS\]|^Action: |```tool_code\s(?:print\()?(?:default_api\.)?)([\w.-]{1,80})/m,
];

/** What a framework tells the model, or throws, when it could not read the reply. */
const PARSER_ERROR = anyOf(
  "could not parse (?:the )?(?:LLM output|response|your)|OutputParser(?:Exception|Error)",
  "invalid format: (?:missing|I )",
  "invalid or incomplete response|AgentParsingError|error in code parsing|(?:AI_)?NoObjectGeneratedError",
);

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

  const parserError = next ? next.input?.at(-1)?.text : run.error && `${run.error.type} ${run.error.message}`;
  if (parserError && PARSER_ERROR.test(parserError.slice(0, 100))) {
    return { message: `The framework could not parse the model's reply: ${excerpt(parserError, 100)}` };
  }
  const text = step.output?.text;
  if (!text || step.finishReason === "cancelled") return null;
  if (step.wantsJson && !run.flaws.includes("cut_content") && !step.output?.refusal && parseJson(text) === undefined) {
    return { message: "The request asked for JSON, but the model's reply is not valid JSON" };
  }
  // If a tool step follows, the framework parsed the call out of the text and ran it.
  const following = run.steps[context.position(step) + 1];
  if (!step.tools || following?.kind === "tool" || (!following && context.unfinished)) return null;
  if (!/[{<=`[]|Action/.test(text)) return null;
  for (const form of TOOL_CALL_AS_TEXT) {
    const name = form.exec(text)?.[1];
    if (!name || !definitionsByName(step.tools).has(name)) continue;
    return {
      message: `The model wrote its call to ${quoted(name)} as plain text, so the tool never ran`,
      basis: "inference" as const,
    };
  }
  return null;
}
