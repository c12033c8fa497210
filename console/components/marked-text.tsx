/** Marks the words that a search found, in any letter case. */
import { createContext } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** The words to mark in every block of text below. */
export const MarkedWords = createContext("");

const MAX_MARKS = 200;

/** Its one group makes `split` keep the matches. */
export const patternOf = (words: string): RegExp =>
  new RegExp(`(${words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");

export function MarkedText({ text, words }: { text: string; words: string }) {
  const first = useRef<HTMLElement>(null);
  useEffect(() => {
    const mark = first.current;
    mark?.closest("details")?.setAttribute("open", "");
    if (!mark || mark !== document.querySelector("mark")) return;
    mark.scrollIntoView({ block: "nearest" });
    // On a narrow screen, that would scroll away the box in which the words are being typed.
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.scrollIntoView({ block: "nearest" });
  }, [words]);
  const parts = text.split(patternOf(words));
  return (
    <>
      {parts.slice(0, 2 * MAX_MARKS).map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <mark key={index} ref={index === 1 ? first : undefined}>
            {part}
          </mark>
        ),
      )}
      {parts.slice(2 * MAX_MARKS).join("")}
    </>
  );
}
