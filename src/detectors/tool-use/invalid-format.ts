import type { ModelStep } from "../../runs/step.ts";
import type { Call } from "../context/call.ts";
import type { DetectorContext } from "../context/context.ts";
import { byName } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { parseJson } from "../text/json.ts";
import { anyOf, excerpt, quoted } from "../text/matching.ts";

/** The ways in which models write a call as text. The group is the tool's name. */
const CALL_AS_PROSE = [
  /["'](?:name|tool|tool_name|action|function)["']: ?["']([\w.-]{1,80})["'],\s{0,20}["'](?:arguments|parameters|args|action_input|input)["']/,
  /<(?:function=|invoke name="|function name="|tool_call>\s{0,4})([\w.-]{1,80})/,
  /(?:\bto=functions\.|\[TOOL_CALLS\]|^Action: |```tool_code\s(?:print\()?(?:default_api\.)?)([\w.-]{1,80})/m,
];

/** What a framework tells the model, or throws, when it could not read the reply. */
const PARSER_COMPLAINT = anyOf(
  "could not parse (?:the )?(?:LLM output|response|your)|OutputParser(?:Exception|Error)",
  "invalid format: (?:missing|I )",
  "invalid or incomplete response|AgentParsingError|error in code parsing|(?:AI_)?NoObjectGeneratedError",
);

export function isUnparsable(call: Call, { readable, run, unfinished }: DetectorContext): boolean {
  if (call.failure?.kind === "unparsable") return true;
  if (!readable || call.succeeded || run.flaws.includes("cut_content") || (unfinished && !call.failure)) return false;
  // Some tools take free text, and some emitters record a Python dictionary.
  return /^\s*\{(?!')/.test(call.step.arguments ?? "") && call.arguments === undefined;
}

export const invalidFormat: Detector = function* (context) {
  for (const call of context.calls) {
    if (!isUnparsable(call, context)) continue;
    yield {
      label: "invalid_format",
      step: call.step,
      severity: context.severityOfCall(call),
      message: `The arguments for ${quoted(call.step.name)} are not valid JSON`,
      evidence: { tool: call.step.name, arguments: excerpt(call.step.arguments ?? "", 300) },
    };
  }
  const acted = new Set(context.calls.map(({ requester }) => requester));
  for (const [index, step] of context.models.entries()) {
    const fault = step.error ? null : faultOfReply(step, context.models[index + 1], acted.has(step), context);
    if (!fault) continue;
    yield {
      label: "invalid_format",
      step,
      severity: context.severityOfReply(step),
      ...fault,
      evidence: { reply: context.readable ? excerpt(step.output?.text ?? "", 300) : null },
    };
  }
};

function faultOfReply(step: ModelStep, next: ModelStep | undefined, acted: boolean, context: DetectorContext) {
  const { run } = context;
  if (/^malformed/i.test(step.rawFinishReason))
    return { message: "The provider could not parse the model's tool call" };
  if (!context.readable || acted || step.finishReason === "length") return null;

  const complaint = next ? next.input?.at(-1)?.text : run.error && `${run.error.type} ${run.error.message}`;
  if (complaint && PARSER_COMPLAINT.test(complaint.slice(0, 100))) {
    return { message: `The framework could not parse the reply: ${excerpt(complaint, 100)}` };
  }
  const text = step.output?.text;
  if (!text || step.finishReason === "cancelled") return null;
  if (step.wantsJson && !run.flaws.includes("cut_content") && !step.output?.refusal && parseJson(text) === undefined) {
    return { message: "JSON was requested, and the reply is not JSON" };
  }
  // A framework that reads calls out of text runs the tool next.
  const following = run.steps[context.position(step) + 1];
  if (!step.tools || following?.kind === "tool" || (!following && context.unfinished)) return null;
  if (!/[{<=`[]|Action/.test(text)) return null;
  for (const form of CALL_AS_PROSE) {
    const name = form.exec(text)?.[1];
    if (!name || !byName(step.tools).has(name)) continue;
    return { message: `The call to ${quoted(name)} came as text, so it never ran`, basis: "inference" as const };
  }
  return null;
}
