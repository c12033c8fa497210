import type { LabelPrecision } from "../../collector/api/schemas/reviews.ts";
import { shortText } from "../components/text.tsx";
import { count, UNKNOWN } from "../format.ts";
import { mayWrite } from "../state/session.ts";
import { selectionHref } from "./selection.ts";

/** A sample of some dozens does not support a decimal. */
const percent = (share: number): string => `${Math.round(100 * share)}%`;
const position = (share: number): string => `${100 * share}%`;

export function LabelTable({ labels }: { labels: LabelPrecision[] }) {
  return (
    <div class="scroll">
      <table class="labels">
        <thead>
          <tr>
            <th>Label</th>
            <th class="number">Findings</th>
            <th class="number" title="The findings that were marked right, of those that were reviewed">
              Right
            </th>
            <th title="The share of the reviewed findings that are right, with its 95% confidence interval">
              Precision here
            </th>
            <th title="The bar is the interval, the dot your precision, and the line the published one">0 to 100%</th>
            <th title="What we measured on public agent runs">Published</th>
            <th>Queue</th>
          </tr>
        </thead>
        <tbody>
          {labels.map((row) => (
            <LabelRow key={row.label} row={row} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function LabelRow({ row }: { row: LabelPrecision }) {
  const { label, meaning, findings, reviewed, right, precision, interval, published } = row;
  const isBelow = interval && typeof published?.precision === "number" && interval[1] < published.precision;
  return (
    <tr>
      <td class="prose">
        <strong>{shortText(label)}</strong>
        <p class="faint">{meaning || "This is a label of your own."}</p>
      </td>
      <td class="number" data-title="Findings">
        {count(findings)}
      </td>
      <td class="number" data-title="Right">
        {reviewed > 0 ? `${count(right)} of ${count(reviewed)}` : UNKNOWN}
      </td>
      <td data-title="Precision here">
        {precision !== null && interval ? (
          <>
            <strong>{percent(precision)}</strong> <span class="faint">{interval.map(percent).join(" to ")}</span>
            {isBelow && <p class="warning">Below the published figure</p>}
          </>
        ) : (
          <span class="faint">Not reviewed</span>
        )}
      </td>
      <td class="scale">
        <IntervalBar row={row} />
      </td>
      <td class="published" data-title="Published">
        <Published published={published} />
      </td>
      <td>
        {findings > reviewed && mayWrite() && (
          <a href={selectionHref("/labels/review", { label })} aria-label={`Review ${label}`}>
            Review
          </a>
        )}
      </td>
    </tr>
  );
}

/** The cells beside it have the same figures as text. */
function IntervalBar({ row: { precision, interval, published } }: { row: LabelPrecision }) {
  return (
    <span class="interval" aria-hidden="true">
      {interval && <i class="range" style={{ left: position(interval[0]), right: position(1 - interval[1]) }} />}
      {typeof published?.precision === "number" && <i class="line" style={{ left: position(published.precision) }} />}
      {precision !== null && <i class="dot" style={{ left: position(precision) }} />}
    </span>
  );
}

function Published({ published }: Pick<LabelPrecision, "published">) {
  if (!published) return <span class="faint">{UNKNOWN}</span>;
  const { precision, sample, method, reason } = published;
  if (precision === null) return <span class="faint">Not measured. {reason}</span>;
  return (
    <>
      {percent(precision)}{" "}
      <span class="faint">
        of {count(sample ?? 0)}, {method}
      </span>
    </>
  );
}
