/** Text from telemetry. Anyone may have written it, so it is never markup, a link or an image. */
import { useMemo, useState } from "preact/hooks";
import { parseJson } from "../../src/otlp/attributes.ts";
import { plural } from "../format.ts";

/** Controls, characters that reorder text, and the invisible ones that can hide an instruction. */
const HIDDEN = /(?![\n\r\t])[\p{Cc}\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
const FIRST_CHARACTERS = 3000;
const LINE_CHARACTERS = 400;

export const revealed = (text: string): string =>
  text.replace(HIDDEN, (hidden) => `‹U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);

/** For a name or a preview. */
export const line = (text: string): string =>
  revealed(text.length > LINE_CHARACTERS ? `${text.slice(0, LINE_CHARACTERS)}…` : text);

/** JSON is indented only if that alters nothing else: a long id would lose digits, and a repeated key its value. */
function indented(text: string): string {
  const value = text.length > 60 && /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  try {
    const pretty = value === undefined ? text : JSON.stringify(value, null, 2);
    return pretty.replace(/\s/g, "") === text.replace(/\s/g, "") ? pretty : text;
  } catch {
    return text;
  }
}

export function Passage({ text, code = false }: { text: string; code?: boolean }) {
  const [shown, setShown] = useState(FIRST_CHARACTERS);
  const whole = useMemo(() => (code ? indented(text) : text), [text, code]);
  return (
    <div class={code ? "passage code" : "passage"}>
      {text === "" ? <span class="faint">(empty)</span> : revealed(whole.slice(0, shown))}
      {whole.length > shown && (
        <button type="button" class="link more" onClick={() => setShown(shown * 10)}>
          Show more ({plural(whole.length - shown, "character")} left)
        </button>
      )}
    </div>
  );
}

/** A finding's message, which puts names between backticks. */
export const Sentence = ({ text }: { text: string }) => (
  <>
    {revealed(text)
      .split(/`([^`]+)`/)
      .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
  </>
);
