/** Marks the words that a text search found, on the page that its result opens. */
import { createContext } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** The words to mark in every block of text below, exactly as the run has them. */
export const MarkedWords = createContext("");

const MAX_MARKS = 200;

export function MarkedText({ text, words }: { text: string; words: string }) {
  const first = useRef<HTMLElement>(null);
  useEffect(() => {
    const mark = first.current;
    if (!mark || mark !== document.querySelector("mark")) return;
    mark.closest("details")?.setAttribute("open", "");
    mark.scrollIntoView({ block: "nearest" });
  }, [words]);
  const [start, ...rest] = text.split(words);
  return (
    <>
      {start}
      {rest.slice(0, MAX_MARKS).map((after, index) => (
        <>
          <mark ref={index === 0 ? first : undefined}>{words}</mark>
          {after}
        </>
      ))}
      {["", ...rest.slice(MAX_MARKS)].join(words)}
    </>
  );
}
