import { createTwoFilesPatch, diffLines, diffWordsWithSpace, FILE_HEADERS_ONLY } from "diff";

export interface Change {
  kind: "same" | "removed" | "added";
  text: string;
}

export interface TextDiff {
  /** Without the added parts these give the earlier text, and without the removed ones the later text. */
  changes: Change[];
  /** The same by lines, in the unified format. Null if the texts differ too much to align in time. */
  patch: string | null;
}

/** A diff takes quadratic time at worst, and runs on the thread that receives spans. Each of its stages has this long. */
const STAGE_MS = 150;
/** Below this share of common text, marking single words is harder to read than two whole passages. */
const LEAST_IN_COMMON = 0.4;

const changeOf = ({ added, removed, value }: { added: boolean; removed: boolean; value: string }): Change => ({
  kind: added ? "added" : removed ? "removed" : "same",
  text: value,
});

const replacement = (before: string, after: string): Change[] => [
  { kind: "removed", text: before },
  { kind: "added", text: after },
];

/** Aligns the lines, and then the words of each passage that was replaced. `names` head the patch. */
export function diffTexts(before: string, after: string, names: [string, string]): TextDiff {
  const lines = diffLines(before, after, { timeout: STAGE_MS });
  if (!lines) return { changes: replacement(before, after), patch: null };

  const deadline = Date.now() + STAGE_MS;
  const changes: Change[] = [];
  for (const change of lines.map(changeOf)) {
    const last = changes.at(-1);
    if (change.kind !== "added" || last?.kind !== "removed") changes.push(change);
    else for (const part of diffWords(changes.pop()?.text ?? "", change.text, deadline)) changes.push(part);
  }
  const options = { timeout: STAGE_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(...names, `${before}\n`, `${after}\n`, undefined, undefined, options);
  return { changes, patch: patch ?? null };
}

function diffWords(before: string, after: string, deadline: number): Change[] {
  const timeout = deadline - Date.now();
  const words = (timeout > 0 && diffWordsWithSpace(before, after, { timeout })?.map(changeOf)) || [];
  const common = words.reduce((sum, { kind, text }) => sum + (kind === "same" ? text.trim().length : 0), 0);
  return words.length > 0 && common >= LEAST_IN_COMMON * Math.min(before.length, after.length)
    ? words
    : replacement(before, after);
}
