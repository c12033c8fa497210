import type { Figures } from "../../collector/api/schemas/breakdown.ts";
import { costMark, estimateMark, isEstimated, tokenMark, totalTokens } from "../../src/output/figures.ts";
import type { BreakdownOrder } from "../../src/runs/dimensions.ts";
import { ErrorMessage } from "../components/status-messages.tsx";
import { escapeInvisible } from "../components/text.tsx";
import { count, format, plural, UNKNOWN, usd } from "../format.ts";

interface FigureColumn {
  order: BreakdownOrder;
  title: string;
  meaning: string;
  text(figures: Figures): string;
  detail?(figures: Figures): string | false;
}

const marked = (mark: string, value: number | null, show: (value: number) => string): string =>
  value === null ? UNKNOWN : mark + show(value);

export const FIGURE_COLUMNS: FigureColumn[] = [
  {
    order: "runs",
    title: "Runs",
    meaning: "The runs that ended in the time range",
    text: (figures) => marked(estimateMark(figures), Math.round(figures.runs), count),
    detail: (figures) => isEstimated(figures) && `Estimated from ${plural(figures.stored_runs, "stored run")}`,
  },
  {
    order: "failure_rate",
    title: "Failure rate",
    meaning: "The share of failed runs among those that failed or ended normally",
    text: ({ failure_rate }) => format(failure_rate, "ratio"),
    detail: ({ failed_runs }) => plural(failed_runs, "failed run"),
  },
  {
    order: "p95",
    title: "p95",
    meaning: "The 95th percentile of the runs' durations, without waits for approval",
    text: ({ p95_ms }) => format(p95_ms, "ms"),
  },
  {
    order: "tokens",
    title: "Tokens",
    meaning: "Input and output tokens",
    text: (figures) => marked(tokenMark(figures), totalTokens(figures), count),
    detail: (figures) =>
      `${format(figures.input_tokens, "count")} input, ${format(figures.output_tokens, "count")} output`,
  },
  {
    order: "cache_hit_rate",
    title: "Cache hits",
    meaning: "The share of input tokens that were read from the provider's cache, in the runs that report cache use",
    text: ({ cache_hit_rate }) => format(cache_hit_rate, "ratio"),
  },
  {
    order: "cost",
    title: "Cost",
    meaning: "The known cost of the model calls, in US dollars",
    text: (figures) => marked(costMark(figures), figures.cost_usd, usd),
    detail: ({ unpriced_calls }) => unpriced_calls > 0 && `Leaves out ${plural(unpriced_calls, "unpriced call")}`,
  },
];

export const FigureCells = ({ figures, runsHref }: { figures: Figures; runsHref?: string }) => (
  <>
    {FIGURE_COLUMNS.map(({ order, text, detail }) => (
      <td key={order} class="number" title={detail?.(figures) || undefined}>
        {order === "runs" && runsHref ? <a href={runsHref}>{text(figures)}</a> : text(figures)}
      </td>
    ))}
  </>
);

export const Notes = ({ notes = [], warnings = [] }: { notes?: string[]; warnings?: string[] }) => (
  <>
    {warnings.map((warning) => (
      <ErrorMessage key={warning} error={warning} />
    ))}
    {notes.length > 0 && (
      <ul class="notes faint" aria-label="About these figures">
        {notes.map((note) => (
          <li key={note}>{escapeInvisible(note)}</li>
        ))}
      </ul>
    )}
  </>
);
