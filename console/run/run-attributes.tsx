import { useState } from "preact/hooks";
import type { Run } from "../../collector/api/schemas/runs.ts";
import { byImportance } from "../../src/runs/attribute-limit.ts";
import { shortText } from "../components/text.tsx";
import { similarRunsHref } from "./run-header.tsx";

const SHOWN_AT_FIRST = 6;

/** Each attribute links to the runs that have the same value. */
export function RunAttributes({ run }: { run: Run }) {
  const [isExpanded, setExpanded] = useState(false);
  const all = byImportance(Object.entries(run.attributes));
  if (all.length === 0) return null;
  return (
    <section class="run-attributes" aria-label="Attributes">
      {all.slice(0, isExpanded ? undefined : SHOWN_AT_FIRST).map(([key, value]) => (
        <a key={key} class="clip" href={similarRunsHref(run, "where", `${key}=${value}`)} title={`${key}=${value}`}>
          <span class="faint">{shortText(key)}</span> {shortText(value)}
        </a>
      ))}
      {all.length > SHOWN_AT_FIRST && (
        <button type="button" class="link" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded ? "Show fewer" : `${all.length - SHOWN_AT_FIRST} more`}
        </button>
      )}
    </section>
  );
}
