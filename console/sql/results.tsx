import type { SqlResult } from "../../collector/api/schemas/sql.ts";
import { isNumericType } from "../../src/output/column-types.ts";
import { csvOf } from "../../src/output/csv.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { Empty } from "../components/status-messages.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { downloadCsv } from "../download.ts";
import { duration, plural } from "../format.ts";
import { useEntryState } from "../state/history-entry.ts";
import { idHref } from "./id-links.ts";

const ROWS_AT_A_TIME = 200;
/** A longer list of ids is shown as text, which is cheaper to draw. */
const MAX_LINKS_IN_CELL = 100;

function download({ columns, rows }: SqlResult): void {
  const names = columns.map(({ name }) => name);
  downloadCsv(
    "runlight.csv",
    csvOf(
      names,
      rows.map((row) => names.map((name) => row[name])),
      columns.map(({ type }) => isNumericType(type)),
    ),
  );
}

function Value({ name, type, row }: { name: string; type: string; row: Record<string, unknown> }) {
  const value = row[name];
  if (value === null) return <span class="faint">NULL</span>;
  const items = [value].flat();
  const hrefs =
    items.length > MAX_LINKS_IN_CELL || isNumericType(type) ? [] : items.map((item) => idHref(name, item, row));
  if (hrefs.some(Boolean)) {
    return (
      <div class="ids">
        {items.map((item, index) => (
          <a key={index} href={hrefs[index]}>
            {shortText(String(item))}
          </a>
        ))}
      </div>
    );
  }
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  return text.length > 60 && !isNumericType(type) ? <TextBlock text={text} /> : shortText(text);
}

export function Results({ result, ms }: { result: SqlResult; ms: number }) {
  const { columns, rows, truncated } = result;
  const [shown = ROWS_AT_A_TIME, setShown] = useEntryState<number>("shownRows");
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
                <th key={name} class={isNumericType(type) ? "number" : ""} title={type}>
                  {shortText(name)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map((row, index) => (
              <tr key={index}>
                {columns.map(({ name, type }) => (
                  <td key={name} class={isNumericType(type) ? "number" : ""}>
                    <Value name={name} type={type} row={row} />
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
