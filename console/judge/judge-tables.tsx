import type { ComponentChildren } from "preact";
import type { JudgeStatus } from "../../collector/api/schemas/judge.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText } from "../components/text.tsx";
import { format, formatFigure, plural, UNKNOWN, usd } from "../format.ts";
import { runHref } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";

type Call = JudgeStatus["calls"][number];

const PURPOSES: Record<Call["purpose"], string> = {
  failure: "Failed without a cause",
  sample: "Sampled",
  try: "runlight judge",
};
const TONES: Record<Call["outcome"], string> = {
  started: "",
  answered: "good",
  invalid: "warning",
  rejected: "critical",
  failed: "critical",
};

interface TableProps {
  title: string;
  /** The headings of the columns with text, which come before those with figures. */
  texts: string[];
  figures: string[];
  note?: string;
  children: ComponentChildren;
}

const Table = ({ title, texts, figures, note, children }: TableProps) => (
  <section class="alert-section" aria-label={title}>
    <h2>{title}</h2>
    <ScrollBox class="card">
      <table>
        <thead>
          <tr>
            {[...texts, ...figures].map((heading) => (
              <th key={heading} class={figures.includes(heading) ? "number" : undefined}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </ScrollBox>
    {note && <p class="faint">{note}</p>}
  </section>
);

export const Days = ({ days }: Pick<JudgeStatus, "days">) => (
  <Table
    title="Cost by day"
    texts={["Day (UTC)"]}
    figures={["Calls", "Answered", "Findings", "Dropped", "Cost", "Charged"]}
    note="A finding is dropped if its quotation is not in the step that it cites. The budget is charged the cost or, where that is unknown, an upper estimate. None of this counts as an agent's cost."
  >
    {days.map(({ day, calls, answered, findings, dropped, cost_usd, unpriced_calls, charged_usd }) => (
      <tr key={day}>
        <td>{day}</td>
        <td class="number">{format(calls, "count")}</td>
        <td class="number">{format(answered, "count")}</td>
        <td class="number">{format(findings, "count")}</td>
        <td class="number">{format(dropped, "count")}</td>
        <td class="number">{formatFigure(cost_usd, "usd", unpriced_calls > 0)}</td>
        <td class="number">{usd(charged_usd)}</td>
      </tr>
    ))}
  </Table>
);

function resultOf({ outcome, error, labels, dropped, shortened }: Call): string {
  const found = outcome === "answered" ? labels.join(", ") || "no finding" : error;
  return [found, dropped > 0 && `${plural(dropped, "finding")} dropped`, shortened && "run shortened"]
    .filter(Boolean)
    .join("; ");
}

export const Calls = ({ calls }: Pick<JudgeStatus, "calls">) => (
  <Table
    title="Latest calls"
    texts={["Time", "Run", "Agent", "Chosen as", "Outcome", "Result"]}
    figures={["Duration", "Tokens in", "Tokens out", "Cost"]}
  >
    {calls.map((call) => (
      <tr key={`${call.at} ${call.run_id}`}>
        <td>{format(call.at, "time", preferences.value.zone)}</td>
        <td>{call.run_id ? <a href={runHref(call.run_id)}>{call.run_id.slice(0, 12)}</a> : UNKNOWN}</td>
        <td>{shortText(call.agent)}</td>
        <td>{PURPOSES[call.purpose]}</td>
        <td>
          <span class={`result ${TONES[call.outcome]}`}>{call.outcome}</span>
        </td>
        <td class="judge-result">{resultOf(call)}</td>
        <td class="number">{format(call.duration_ms, "ms")}</td>
        <td class="number">{format(call.input_tokens, "count")}</td>
        <td class="number">{format(call.output_tokens, "count")}</td>
        <td class="number">{format(call.cost_usd, "usd")}</td>
      </tr>
    ))}
  </Table>
);
