/**
 * Fits a run's passages into a number of characters, as JSON Lines.
 *
 * 1. The longest texts lose their middle. All are cut to the same length, which is the greatest that fits, and at
 *    least `MIN_TEXT` characters.
 * 2. If that is not enough, passages are left out from the middle of the run. Its start and its end get half each.
 */
import type { Passage } from "./passages.ts";

export interface Shortened {
  text: string;
  /** For each step, the stretches of its texts that the judge sees. A quotation must be in one of them. */
  visible: Map<number, string[]>;
  isShortened: boolean;
}

const MIN_TEXT = 300;
/** A text is cut only if that saves more than the mark of the cut takes. */
const MARK_LENGTH = 40;
const GAP_LENGTH = 80;

export function shorten(passages: Passage[], limit: number): Shortened {
  const fits = (length: number) => countThatFit(passages, length, limit) === passages.length;
  if (!fits(MIN_TEXT)) {
    const half = (limit - GAP_LENGTH) / 2;
    const from = countThatFit(passages, MIN_TEXT, half);
    const to = passages.length - countThatFit(passages.toReversed(), MIN_TEXT, half);
    const gap = { kind: "gap", text: `${to - from} lines are left out here` };
    return { ...render([...passages.slice(0, from), gap, ...passages.slice(to)], MIN_TEXT), isShortened: true };
  }

  let [low, high] = [MIN_TEXT, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return render(passages, low);
}

function stretchesOf(text: string, length: number): string[] {
  if (text.length <= length + MARK_LENGTH) return [text];
  const half = Math.floor(length / 2);
  return [text.slice(0, half).toWellFormed(), text.slice(-half).toWellFormed()];
}

/** JSON keeps a text from posing as another step, or as the end of the run. */
function lineOf(passage: Passage, length: number): string {
  const stretches = stretchesOf(passage.text, length);
  const cut = passage.text.length - stretches.reduce((sum, stretch) => sum + stretch.length, 0);
  return `${JSON.stringify({ ...passage, text: stretches.join(` [… ${cut} characters cut …] `) })}\n`;
}

function countThatFit(passages: Passage[], length: number, limit: number): number {
  let room = limit;
  for (const [index, passage] of passages.entries()) {
    room -= lineOf(passage, length).length;
    if (room < 0) return index;
  }
  return passages.length;
}

function render(passages: Passage[], length: number): Shortened {
  const visible = new Map<number, string[]>();
  for (const { step, text } of passages) {
    if (step !== undefined) visible.set(step, [...(visible.get(step) ?? []), ...stretchesOf(text, length)]);
  }
  return {
    text: passages.map((passage) => lineOf(passage, length)).join(""),
    visible,
    isShortened: passages.some(({ text }) => stretchesOf(text, length).length > 1),
  };
}
