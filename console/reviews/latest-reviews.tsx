import { useState } from "preact/hooks";
import type { ReviewExport, ReviewList } from "../../collector/api/schemas/reviews.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { ErrorMessage } from "../components/status-messages.tsx";
import { shortText, TextWithCode } from "../components/text.tsx";
import { download } from "../download.ts";
import { plural } from "../format.ts";
import { hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { seesContent } from "../state/session.ts";

export function LatestReviews({ list, query }: { list: ReviewList; query: URLSearchParams }) {
  const { reviews, total } = list;
  return (
    <section class="card" aria-label="Latest reviews">
      <div class="toolbar">
        <h2>{total > reviews.length ? `The latest ${reviews.length} of ${plural(total, "review")}` : "Reviews"}</h2>
        {seesContent() && <ExportButton query={query} />}
      </div>
      <div class="scroll">
        <table>
          <thead>
            <tr>
              <th>Label</th>
              <th>Marked</th>
              <th>Finding</th>
              <th>By</th>
              <th>When</th>
            </tr>
          </thead>
          <tbody>
            {reviews.map(({ run_id, step_id, label, correct, message, comment, reviewed_by, reviewed_at }, index) => (
              <tr key={index}>
                <td>
                  <a href={hrefOf(`/runs/${run_id}`, { step: step_id, finding: label })}>{shortText(label)}</a>
                </td>
                <td>
                  <span class={`tag ${correct ? "good" : "warning"}`}>{correct ? "right" : "wrong"}</span>
                </td>
                <td class="prose">
                  <TextWithCode text={message} />
                  {comment && <p class="faint">{shortText(comment)}</p>}
                </td>
                <td>{shortText(reviewed_by)}</td>
                <td>{formatTime(reviewed_at, preferences.value.zone).slice(0, 16)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function ExportButton({ query }: { query: URLSearchParams }) {
  const [state, setState] = useState<{ isBusy?: boolean; note?: string; error?: string }>({});
  const save = async () => {
    const lines: string[] = [];
    let withoutContent = 0;
    for (let after: string | null = ""; after !== null; ) {
      const path: string = `reviews/export?${query}&${new URLSearchParams({ after })}`;
      const page = await get<ReviewExport>(path, new AbortController().signal);
      for (const transcript of page.transcripts) lines.push(`${JSON.stringify(transcript)}\n`);
      withoutContent += page.without_content;
      after = page.next;
    }
    if (lines.length > 0) download("reviewed-runs.jsonl", lines.join(""), "application/jsonl");
    const leftOut = withoutContent > 0 ? `, and left out ${withoutContent} without text` : "";
    setState({ note: `Exported ${plural(lines.length, "run")}${leftOut}.` });
  };
  const start = () => {
    setState({ isBusy: true });
    save().catch((error: Error) => setState({ error: `The runs could not be exported: ${error.message}` }));
  };
  return (
    <span class="review">
      <span class="faint" role="status">
        {state.note}
      </span>
      {state.error && <ErrorMessage error={state.error} />}
      <button type="button" disabled={state.isBusy} title="Save them as transcripts with their truth" onClick={start}>
        Export reviewed runs
      </button>
    </span>
  );
}
