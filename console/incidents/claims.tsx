import type { ComponentChildren } from "preact";
import type { IncidentReport } from "../../collector/api/schemas/incidents.ts";
import { type Cause, causeWords } from "../../src/diagnosis/cause.ts";
import { controlSentence } from "../../src/diagnosis/wording.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText } from "../components/text.tsx";
import { format } from "../format.ts";
import { hrefOf } from "../state/location.ts";
import { DifferencesLimit } from "./differences-limit.tsx";

type Query = IncidentReport["cause_query"];
type Candidate = IncidentReport["candidates"][number];

export const percent = (share: number | null): string => format(share, "ratio");

/** A claim that the list of runs has no filter for stays plain text. */
export const RunsLink = ({ query, children }: { query: Query; children: ComponentChildren }) =>
  query ? <a href={hrefOf("/runs", query)}>{children}</a> : <span>{children}</span>;

export function CauseLink({ cause, query }: { cause: Cause; query: Query }) {
  const [words, name] = causeWords(cause);
  return (
    <RunsLink query={query}>
      {words} {name && <code>{shortText(name)}</code>}
    </RunsLink>
  );
}

export function Verdict({
  cause,
  cause_query,
  candidates,
}: Pick<IncidentReport, "cause" | "cause_query" | "candidates">) {
  if (cause) {
    return (
      <p>
        <strong>Likely cause:</strong> <CauseLink cause={cause} query={cause_query} />
      </p>
    );
  }
  const reason = candidates.length > 1 ? "The data cannot tell these apart:" : "Too few runs show whether it is";
  return (
    <p>
      <strong>The cause is not known.</strong>{" "}
      {candidates.length === 0
        ? "No change, attribute, provider, tool or dependency explains the affected runs."
        : reason}
      {candidates.map((each, index) => (
        <span key={each.text}>
          {index > 0 ? "; " : " "}
          <CauseLink cause={each} query={each.query} />
        </span>
      ))}
    </p>
  );
}

export function RuledOutList({ ruled_out }: Pick<IncidentReport, "ruled_out">) {
  if (ruled_out.length === 0) return null;
  return (
    <div>
      <h3>Ruled out</h3>
      <ul class="claims">
        {ruled_out.map((each) => (
          <li key={each.text}>
            <CauseLink cause={each} query={each.query} />.{" "}
            <span class="faint">
              {each.explanation}. {controlSentence(each.reason, each.control)}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function DifferenceTable({
  rows,
  titles,
}: {
  rows: (Candidate & { share: number; other_share: number })[];
  titles: [string, string];
}) {
  return (
    <ScrollBox>
      <table>
        <thead>
          <tr>
            <th>What the runs have</th>
            <th class="number">{titles[0]}</th>
            <th class="number">{titles[1]}</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.text}>
              <td>
                <CauseLink cause={row} query={row.query} />
              </td>
              <td class="number">{percent(row.share)}</td>
              <td class="number">{percent(row.other_share)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <DifferencesLimit shown={rows.length} />
    </ScrollBox>
  );
}
