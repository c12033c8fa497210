/** Shows text from telemetry. It is untrusted, so it is never rendered as markup, a link or an image. */
import { useContext, useMemo, useState } from "preact/hooks";
import { parseJson } from "../../src/otlp/attributes.ts";
import { unescapeJson } from "../../src/search/json-escapes.ts";
import { plural } from "../format.ts";
import { MarkedText, MarkedWords, patternOf } from "./marked-text.tsx";

/** Control characters, bidirectional overrides, and invisible characters that can hide a prompt injection. */
const INVISIBLE = /(?![\n\r\t])[\p{Cc}\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
const OPENS_JSON = /^\s*[[{]/;
const FIRST_CHARACTERS = 3000;
const LINE_CHARACTERS = 400;

export const escapeInvisible = (text: string): string =>
  text.replace(INVISIBLE, (hidden) => `‹U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);

/** Truncates and escapes a name or a preview. */
export const shortText = (text: string): string =>
  escapeInvisible(text.length > LINE_CHARACTERS ? `${text.slice(0, LINE_CHARACTERS)}…` : text);

/** Indents JSON only if nothing else changes. Parsing can round a long number or drop a repeated key. */
function indented(text: string): string {
  const value = text.length > 60 && OPENS_JSON.test(text) ? parseJson(text) : undefined;
  try {
    const pretty = value === undefined ? text : JSON.stringify(value, null, 2);
    return pretty.replace(/\s/g, "") === text.replace(/\s/g, "") ? pretty : text;
  } catch {
    return text;
  }
}

/** A search reads text without indentation and JSON's escapes. If those hide the words, it is shown that way too. */
function showingWords(formatted: string, text: string, words: string): string {
  if (words === "" || patternOf(words).test(formatted)) return formatted;
  const searched = unescapeJson(text);
  return patternOf(words).test(searched) ? searched : formatted;
}

export function TextBlock({ text, code = false }: { text: string; code?: boolean }) {
  const words = useContext(MarkedWords);
  const whole = useMemo(() => showingWords(code ? indented(text) : text, text, words), [text, code, words]);
  const markAt = words ? whole.search(patternOf(words)) : -1;
  const [wanted, setShown] = useState(FIRST_CHARACTERS);
  const shown = markAt < 0 ? wanted : Math.max(wanted, markAt + FIRST_CHARACTERS);
  const visible = escapeInvisible(whole.slice(0, shown));
  return (
    <div class={code ? "text-block code" : "text-block"} dir={code && OPENS_JSON.test(text) ? "ltr" : "auto"}>
      {text === "" && <span class="faint">(empty)</span>}
      {markAt < 0 ? visible : <MarkedText text={visible} words={escapeInvisible(words)} />}
      {whole.length > shown && (
        <button type="button" class="link more" onClick={() => setShown(shown * 10)}>
          Show more ({plural(whole.length - shown, "character")} left)
        </button>
      )}
    </div>
  );
}

/** Shows the parts between backticks as code. Findings and alerts write names that way. */
export const TextWithCode = ({ text }: { text: string }) => (
  <>
    {escapeInvisible(text)
      .split(/`([^`]+)`/)
      .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
  </>
);
