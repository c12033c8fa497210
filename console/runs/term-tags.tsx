/** The filters that only links set, because they take terms. Each is shown, and can be removed. */
import type { TermFilter } from "../../src/runs/term-filters.ts";
import { shortText } from "../components/text.tsx";
import { appLocation, currentHref } from "../state/location.ts";

export const TERM_TITLES: Record<TermFilter, string> = {
  with: "Run",
  with_step: "One step",
  with_finding: "One finding",
};

/** An unknown number satisfies no comparison, so that is all that `>=0` excludes. */
const wording = (term: string): string =>
  term.replace(/^(\w+)>=0$/, "$1 is known").replace(/^(\w+)(!?=)$/, "$1$2(none)");

export function TermTags() {
  const { query } = appLocation.value;
  const given = Object.entries(TERM_TITLES).filter(([name]) => query.has(name));
  return (
    <>
      {given.map(([name, title]) => (
        <a
          key={name}
          class="tag active terms"
          href={currentHref({ [name]: undefined, offset: undefined })}
          title="Remove this filter"
        >
          {title}: {shortText(query.getAll(name).map(wording).join(", "))} ×
        </a>
      ))}
    </>
  );
}
