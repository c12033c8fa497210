import { useState } from "preact/hooks";
import type { SqlResult } from "../../collector/api/schemas/sql.ts";
import { csvOf } from "../../src/output/csv.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { Empty } from "../components/status-messages.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { downloadCsv } from "../download.ts";
import { duration, plural } from "../format.ts";
import { runHref } from "../state/location.ts";

const ROWS_AT_A_TIME = 200;

function download({ columns, rows }: SqlResult): void {
  const names = columns.map(({ name }) => name);
  downloadCsv(
    "runlight.csv",
    csvOf(
      names,
      rows.map((row) => names.map((name) => row[name])),
    ),
  );
}

const isNumeric = (type: string): boolean => /^(Nullable\()?(U?Int|Float|Decimal)/.test(type);

function Value({ name, row }: { name: string; row: Record<string, unknown> }) {
  const value = row[name];
  if (value === null) return <span class="faint">NULL</span>;
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  if (/(^|_)run(_id)?$/.test(name) && typeof value === "string" && value !== "")
    return <a href={runHref(text, String(row.step_id ?? ""))}>{shortText(text)}</a>;
  return text.length > 60 ? <TextBlock text={text} /> : shortText(text);
}

export function Results({ result, ms }: { result: SqlResult; ms: number }) {
  const { columns, rows, truncated } = result;
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  return (
    <section class="card results" aria-label="Results">
      <div class="toolbar">
        <span role="status">
          {plural(rows.length, "row")} <span class="faint">in {duration(ms)}</span>{" "}
          {truncated && <span class="warning">The result is too large, so the remaining rows were left out.</span>}
        </span>
        <button type="button" onClick={() => download(result)}>
          Export CSV
        </button>
      </div>
      <ScrollBox>
        <table>
          <thead>
            <tr>
              {columns.map(({ name, type }) => (
                <th key={name} class={isNumeric(type) ? "number" : ""} title={type}>
                  {shortText(name)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map((row, index) => (
              <tr key={index}>
                {columns.map(({ name, type }) => (
                  <td key={name} class={isNumeric(type) ? "number" : ""}>
                    <Value name={name} row={row} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </ScrollBox>
      {rows.length === 0 && <Empty>The query returned no rows.</Empty>}
      {rows.length > shown && (
        <footer class="pagination">
          <span class="faint">The first {plural(shown, "row")} are shown. The CSV export includes the rest.</span>
          <button type="button" class="link" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
            Show more
          </button>
        </footer>
      )}
    </section>
  );
}
