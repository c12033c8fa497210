/** What stays the same each time that one error happens. */
import type { DetectorContext } from "../detectors/context/context.ts";
import type { Exception, UngroupedFinding } from "../runs/finding.ts";
import type { Step } from "../runs/step.ts";
import { errorLine } from "./error-line.ts";
import { applicationFrames, parseStackTrace, type StackFrame } from "./stack-trace.ts";
import { parameterize, templateOf } from "./template.ts";

export interface ErrorSignature {
  /** The exception's class or the sender's code for the error, or `""`. */
  type: string;
  /** The error's wording without the parts that vary, or `""`. */
  template: string;
  /** The same wording with those parts. */
  line: () => string;
  /** The innermost frames in the application. With a type, they decide and the wording does not. */
  frames: string[];
}

interface ErrorInput {
  finding: UngroupedFinding;
  step: Step;
  context: DetectorContext;
}

/** Two frames tell the callers of a shared function apart. More would split one bug by the routes that lead to it. */
const TOP_FRAMES = 2;
const MAX_GIVEN_VALUES = 50;
const MAX_GIVEN_LENGTH = 2000;
/** Types that senders give to every error. */
const GENERIC_TYPE = /^(?:_OTHER|(?:tool_?)?(?:execution_?)?(?:error|exception)|unknown|true)$/i;
const TYPE_IN_TEXT = /^(?:[a-z_][\w]{0,40}\.){0,8}([A-Z]\w{0,80}(?:Error|Exception))(?:: |$)/;

export function signatureOf(error: {
  type: string;
  text: string;
  exception?: Exception;
  given?: string[];
}): ErrorSignature {
  const { exception, given } = error;
  const text = exception?.message || error.text;
  const whole = templateOf(text, given);
  // One sender reports the class in an attribute, and another only at the start of the text.
  const [prefix = "", typeInText = ""] = TYPE_IN_TEXT.exec(whole) ?? [];
  const reported = (exception?.type || error.type).slice(0, 200).split(" ").map(withoutModule);
  const type = reported.findLast((name) => name !== "" && !GENERIC_TYPE.test(name)) ?? typeInText;
  const template = type === typeInText ? whole.slice(prefix.length) : whole;
  const frames = exception?.stack ? applicationFrames(parseStackTrace(exception.stack)) : [];
  return {
    type: /^\d{3}$/.test(type) ? type : parameterize(type),
    template: template === type || GENERIC_TYPE.test(template) ? "" : template,
    line: () => errorLine(text),
    frames: [...new Set(frames.map(frameName))].slice(0, TOP_FRAMES),
  };
}

export function toolErrorSignature({ finding, step, context }: ErrorInput): ErrorSignature {
  const call = context.toolCallOf(step);
  // The detector keeps only the start of the text, and a traceback names its error at the end.
  const head = call?.failure?.text ?? "";
  const text = [step.error?.message, call?.step.result].find((whole) => head !== "" && whole?.startsWith(head)) ?? head;
  const given = context.hasText ? textsIn(call?.arguments) : [];
  return signatureOf({ type: step.error?.type ?? "", text, exception: finding.exception, given });
}

export const runErrorSignature = ({ finding, context: { run } }: ErrorInput): ErrorSignature =>
  signatureOf({ type: run.error?.type ?? "", text: run.error?.message ?? "", exception: finding.exception });

/** A class moves between modules, and only some senders name its module. */
const withoutModule = (type: string): string =>
  /\.[A-Z]\w*$/.test(type) ? type.slice(type.lastIndexOf(".") + 1) : type;

/** The folder, the line, a bundle's hash and the numbers of generated functions all change between releases. */
function frameName({ function: name, file }: StackFrame): string {
  const fileName = file
    .slice(file.lastIndexOf("/") + 1)
    .replace(/[.-](?=[\w-]{0,31}[\dA-Z])[\w-]{8,32}(?=\.[cm]?js$)/, "");
  const functionName = name.replace(/(?<=\$|\.func)\d+|\$\$.*/g, "");
  return functionName && fileName ? `${functionName} (${fileName})` : functionName || fileName;
}

/** The texts in a call's arguments, longest first, so that one which contains another is replaced whole. */
function textsIn(value: unknown): string[] {
  const texts = new Set<string>();
  const queue = [value];
  for (const item of queue) {
    if (typeof item === "object" && item !== null && queue.length < MAX_GIVEN_VALUES)
      queue.push(...Object.values(item).slice(0, MAX_GIVEN_VALUES));
    // A tool often normalises a path before it reports it.
    if (typeof item === "string" && item.length <= MAX_GIVEN_LENGTH)
      texts.add(item.trim().replace(/^[.~]?\/|\/$/g, ""));
  }
  return [...texts].sort((a, b) => b.length - a.length);
}
