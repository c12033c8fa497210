/**
 * Reads a stack trace of Node, Python, Java or Go into frames, and tells the application's frames from those of its
 * libraries and its runtime. Each language has one file in stack-formats/.
 *
 *     applicationFrames(parseStackTrace(stack))[0] // { function: "refund", file: "/app/orders.py", line: 41, … }
 */
import { limitStack } from "../contract/stack-limit.ts";
import type { StackFormat, StackFrame, StackSection } from "./stack-formats/format.ts";
import { go } from "./stack-formats/go.ts";
import { java } from "./stack-formats/java.ts";
import { node } from "./stack-formats/node.ts";
import { python } from "./stack-formats/python.ts";

export type { StackFrame, StackSection };

export interface StackTrace {
  /** Null if no line is a frame in a known format. There are then no sections. */
  language: StackFormat["language"] | null;
  /** The exception that was reported, followed by its causes. */
  sections: StackSection[];
}

const FORMATS = [python, go, java, node];
/** No frame is this long. The limit also bounds the time that a pattern can spend on one line. */
const MAX_LINE_LENGTH = 600;

export function parseStackTrace(stack: string): StackTrace {
  const lines = limitStack(stack)
    .split("\n")
    .map((line) => line.slice(0, MAX_LINE_LENGTH).trimEnd().toWellFormed());
  const format = formatOf(lines);
  if (!format) return { language: null, sections: [] };
  const sections = format.parse(lines).filter(({ heading, frames }) => heading !== "" || frames.length > 0);
  return { language: format.language, sections };
}

/** A message can quote the trace of another program. Python prints the message after the frames, the others before. */
function formatOf(lines: string[]): StackFormat | undefined {
  if (lines[0]?.startsWith("Traceback ") && lines.some(python.isFrame)) return python;
  for (const line of lines.toReversed()) {
    const format = FORMATS.find(({ isFrame }) => isFrame(line));
    if (format) return format;
  }
  return undefined;
}

/**
 * The application's frames, innermost first. In a chain they are those of the deepest cause that has any, because one
 * handler often wraps many different faults.
 */
export function applicationFrames({ sections }: StackTrace): StackFrame[] {
  let deepest: StackFrame[] = [];
  for (const { frames, isContextOnly } of sections) {
    if (isContextOnly && deepest.length > 0) break;
    const own = frames.filter(({ origin }) => origin === "application");
    if (own.length > 0) deepest = own;
  }
  return deepest;
}

/** Writes a frame in one form for all languages: `refund (/app/orders.py:41)`. */
export function formatFrame({ function: name, file, line }: Omit<StackFrame, "origin">): string {
  const place = line === null ? file : `${file}:${line}`;
  return name && place ? `${name} (${place})` : name || place;
}
