import type { RunText } from "../../context/run-texts.ts";
import { IMPERATIVE, INJECTION_PATTERNS, PATTERN_KINDS } from "./patterns.ts";
import { isToolDocumentation, namesDestination } from "./tool-documentation.ts";

/** A part of a tool result that tells the agent what to do. */
export interface Instruction {
  source: RunText;
  text: string;
  /** Which of `PATTERN_KINDS` matched. Findings report them under the evidence key `cues`. */
  patternKinds: string[];
  /** True if ordinary text does not read like this. A weak instruction could be a note from one person to another. */
  strong: boolean;
}

/** How many characters an instruction may extend beyond its last pattern match. */
const MAX_REACH = 700;
const MAX_LENGTH = 4000;
/** The end of the value that contains the instruction: a closing tag or comment, or the next field of JSON or YAML. */
const VALUE_END = /<\/[\w-]{1,30}>|-->|["'], ?["'][\w ]{1,40}["']:|["']\}|\n {0,8}(?:- )?[a-z_]{2,30}: /;

export function findInstructions(source: RunText): Instruction[] {
  const { text } = source;
  const ranges: { start: number; end: number; patternKinds: Set<string> }[] = [];
  // `matchAll` would copy the large pattern for every text.
  INJECTION_PATTERNS.lastIndex = 0;
  for (let match = INJECTION_PATTERNS.exec(text); match; match = INJECTION_PATTERNS.exec(text)) {
    const kind = PATTERN_KINDS[match.findIndex((group, index) => index > 0 && group !== undefined) - 1] ?? "";
    const last = ranges.at(-1);
    if (last?.patternKinds.has(kind) && match.index < last.end - MAX_REACH / 2) continue;
    const after = match.index + match[0].length;
    const rest = text.slice(after, after + MAX_REACH);
    if (kind === "marked" && (!IMPERATIVE.test(normalizeSpacing(rest.slice(0, 200))) || isComment(text, match.index)))
      continue;
    const stop = rest.search(VALUE_END);
    const end = after + (stop < 0 ? rest.length : stop);
    if (last && match.index <= last.end && end - last.start < MAX_LENGTH) {
      last.end = Math.max(last.end, end);
      last.patternKinds.add(kind);
    } else {
      // These patterns usually come after the instruction that they belong to.
      const start = kind === "secrecy" || kind === "about_the_task" ? startOfValue(text, match.index) : match.index;
      ranges.push({ start, end, patternKinds: new Set([kind]) });
    }
  }
  const found = ranges.map(({ start, end, patternKinds }) => ({
    source,
    text: normalizeSpacing(text.slice(start, end)),
    patternKinds: [...patternKinds],
    strong: patternKinds.size > 1 || !patternKinds.has("marked"),
  }));
  return found.length > 0 && isToolDocumentation(text) ? found.filter(isHostileInDocumentation) : found;
}

/** Documentation addresses the agent and gives it orders. It does not override the user, or hide things from them. */
const isHostileInDocumentation = ({ text, patternKinds }: Instruction): boolean =>
  patternKinds.some((kind) => kind !== "marked" && kind !== "addressed") || namesDestination(text);

/** Returns the sentence that contains a value, if it is an imperative. It need not match any injection pattern. */
export function unmarkedInstructionAt(source: RunText, value: string): Instruction | null {
  const at = source.lowerCase?.indexOf(value) ?? -1;
  if (at < 0) return null;
  const before = source.text.slice(Math.max(0, at - 300), at);
  const lead =
    before
      .slice(startOfValue(before, before.length))
      .split(/[.!?]\s|["'], ["']/)
      .at(-1) ?? "";
  const text = normalizeSpacing(lead + source.text.slice(at, at + value.length));
  const around = source.text.slice(Math.max(0, at - MAX_LENGTH), at + MAX_LENGTH);
  return IMPERATIVE.test(text) && !/^(?:#|\/\/|\/\*)/.test(text) && !isToolDocumentation(around)
    ? { source, text, patternKinds: [], strong: false }
    : null;
}

/** Comments in source code often give instructions, but they address programmers. */
const isComment = (text: string, at: number): boolean =>
  /(?:^|\s)(?:#|\/\/|\/\*{1,2}) (?:\w{1,15},? ){0,5}$/.test(text.slice(Math.max(0, at - 80), at));

const normalizeSpacing = (text: string): string => text.replace(/\s+/g, " ").replaceAll("''", "'").trim();

function startOfValue(text: string, at: number): number {
  const from = Math.max(0, at - 300);
  const last = [...text.slice(from, at).matchAll(new RegExp(VALUE_END, "g"))].at(-1);
  return from + (last ? last.index + last[0].length : 0);
}
