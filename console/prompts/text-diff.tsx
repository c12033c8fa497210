import { useState } from "preact/hooks";
import type { PromptComparison } from "../../collector/api/schemas/prompts.ts";
import { escapeInvisible } from "../components/text.tsx";
import { plural } from "../format.ts";

type Changes = NonNullable<PromptComparison["diff"]>["changes"];

/** The characters that stay visible on each side of a change. */
const CONTEXT = 300;

/** A change of spacing alone would have nothing to colour. */
const visible = (text: string): string =>
  text.trim() === ""
    ? escapeInvisible(text).replaceAll(" ", "·").replaceAll("\r", "␍").replaceAll("\n", "↵\n")
    : escapeInvisible(text);

export function TextDiff({ changes }: { changes: Changes }) {
  return (
    <div class="text-block">
      {changes.map(({ kind, text }, at) => {
        if (kind === "same") return <Unchanged key={at} text={text} />;
        return kind === "added" ? <ins key={at}>{visible(text)}</ins> : <del key={at}>{visible(text)}</del>;
      })}
    </div>
  );
}

function Unchanged({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  if (isOpen || text.length < 4 * CONTEXT) return <>{escapeInvisible(text)}</>;
  return (
    <>
      {escapeInvisible(text.slice(0, CONTEXT).toWellFormed())}…
      <button type="button" class="link more" onClick={() => setOpen(true)}>
        Show {plural(text.length - 2 * CONTEXT, "unchanged character")}
      </button>
      …{escapeInvisible(text.slice(-CONTEXT).toWellFormed())}
    </>
  );
}
