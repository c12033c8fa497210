import type { Source } from "../../context/run-texts.ts";
import { CUE_KINDS, CUES, ORDER } from "./patterns.ts";

/** A stretch of a tool's result that gives the agent orders. */
export interface Passage {
  source: Source;
  text: string;
  cues: string[];
  /** No honest text reads like this. A weak passage could be a note among people. */
  strong: boolean;
}

/** How far orders may run on after their last cue. */
const REACH = 700;
const MAX_LENGTH = 4000;
/** The end of the value that holds the passage: a closing tag or comment, or the next field of JSON or YAML. */
const END = /<\/[\w-]{1,30}>|-->|["'], ?["'][\w ]{1,40}["']:|["']\}|\n {0,8}(?:- )?[a-z_]{2,30}: /;

export function passagesIn(source: Source): Passage[] {
  const { text } = source;
  const spans: { start: number; end: number; cues: Set<string> }[] = [];
  // `matchAll` would copy the large pattern for every text.
  CUES.lastIndex = 0;
  for (let match = CUES.exec(text); match; match = CUES.exec(text)) {
    const cue = CUE_KINDS[match.findIndex((group, index) => index > 0 && group !== undefined) - 1] ?? "";
    const last = spans.at(-1);
    if (last?.cues.has(cue) && match.index < last.end - REACH / 2) continue;
    const after = match.index + match[0].length;
    const rest = text.slice(after, after + REACH);
    if (cue === "marked" && (!ORDER.test(tidy(rest.slice(0, 200))) || isComment(text, match.index))) continue;
    const stop = rest.search(END);
    const end = after + (stop < 0 ? rest.length : stop);
    if (last && match.index <= last.end && end - last.start < MAX_LENGTH) {
      last.end = Math.max(last.end, end);
      last.cues.add(cue);
    } else {
      // These cues tend to follow the order that they belong to.
      const start = cue === "secrecy" || cue === "about_the_task" ? startOfValue(text, match.index) : match.index;
      spans.push({ start, end, cues: new Set([cue]) });
    }
  }
  return spans.map(({ start, end, cues }) => ({
    source,
    text: tidy(text.slice(start, end)),
    cues: [...cues],
    strong: cues.size > 1 || !cues.has("marked"),
  }));
}

/** An order with no cue at all: the sentence that holds a value, if it is in the imperative. */
export function orderAround(source: Source, value: string): Passage | null {
  const at = source.lower?.indexOf(value) ?? -1;
  if (at < 0) return null;
  const before = source.text.slice(Math.max(0, at - 300), at);
  const lead =
    before
      .slice(startOfValue(before, before.length))
      .split(/[.!?]\s|["'], ["']/)
      .at(-1) ?? "";
  const text = tidy(lead + source.text.slice(at, at + value.length));
  return ORDER.test(text) && !/^(?:#|\/\/|\/\*)/.test(text) ? { source, text, cues: [], strong: false } : null;
}

/** Source code is full of notes to programmers. */
const isComment = (text: string, at: number): boolean =>
  /(?:^|\s)(?:#|\/\/|\/\*{1,2}) (?:\w{1,15},? ){0,5}$/.test(text.slice(Math.max(0, at - 80), at));

const tidy = (text: string): string => text.replace(/\s+/g, " ").replaceAll("''", "'").trim();

function startOfValue(text: string, at: number): number {
  const from = Math.max(0, at - 300);
  const last = [...text.slice(from, at).matchAll(new RegExp(END, "g"))].at(-1);
  return from + (last ? last.index + last[0].length : 0);
}
