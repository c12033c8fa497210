import { useState } from "preact/hooks";
import type { Breakdown } from "../../collector/api/schemas/breakdown.ts";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import { dimensionTitle, MAX_GROUPS } from "../../src/runs/dimensions.ts";
import { get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { downloadCsv } from "../download.ts";
import { count, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { SelectionFilters, useRunSelection } from "../runs/use-run-selection.tsx";
import { WidenRange } from "../runs/widen-range.tsx";
import { useEntryState } from "../state/history-entry.ts";
import { appLocation } from "../state/location.ts";
import { BreakdownTable } from "./breakdown-table.tsx";
import { DimensionPicker } from "./dimension-picker.tsx";
import { Notes } from "./figures.tsx";

const FIRST_ROWS = 100;
const MOST_ROWS = 1000;

export function BreakdownPage({ overview }: { overview: Dashboard }) {
  const { timeRange, query, inputs } = useRunSelection();
  const own = new URLSearchParams(
    [...appLocation.value.query].filter(([name]) => ["by", "sort", "order"].includes(name)),
  );
  const path = `breakdown?${query}&${own}`;
  const [limit = FIRST_ROWS, setLimit] = useEntryState<number>("limit");
  // The rows keep the filters that they were loaded with, so that their links stay right while the next ones load.
  const request = useRequest(
    async (signal) => query && { query, breakdown: await get<Breakdown>(`${path}&limit=${limit}`, signal) },
    [...inputs, String(own), limit],
  );
  const breakdown = request.value?.breakdown;
  const [exportError, setExportError] = useState<{ path: string; message: string }>();

  return (
    <div class="page">
      <PageHeader title="Breakdown" note="Each run counts in the time range in which it ended.">
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <div class="filters">
        <DimensionPicker by={own.get("by") ?? "agent"} range={timeRange.range} />
        <ExportButton
          path={path}
          disabled={!breakdown?.group_count || request.loading}
          onError={(message) => setExportError({ path, message })}
        />
      </div>
      <SelectionFilters overview={overview} timeRange={timeRange} />
      {request.error && <ErrorMessage {...request} />}
      {exportError?.path === path && exportError.message && (
        <ErrorMessage error={`Nothing was exported: ${exportError.message}`} />
      )}
      {!breakdown && request.loading && <Loading />}
      <Notes {...breakdown} />
      {request.value && breakdown && (
        <div class="card" aria-busy={request.loading}>
          {breakdown.group_count > 0 ? (
            <BreakdownTable {...request.value} />
          ) : (
            <Empty>
              No run that matches these filters ended in this time range. <WidenRange />
            </Empty>
          )}
          {breakdown.groups.length < breakdown.group_count && (
            <footer class="pagination">
              <span class="faint">
                The first {count(breakdown.groups.length)} of {plural(breakdown.group_count, "group")} are shown. The
                total covers them all, and so does the CSV export, up to {count(MAX_GROUPS)}.
              </span>
              {limit < MOST_ROWS && (
                <button type="button" class="link" onClick={() => setLimit(MOST_ROWS)}>
                  Show more
                </button>
              )}
            </footer>
          )}
        </div>
      )}
    </div>
  );
}

function ExportButton({
  path,
  disabled,
  onError,
}: {
  path: string;
  disabled: boolean;
  onError(message: string): void;
}) {
  const [isBusy, setBusy] = useState(false);
  const save = async () => {
    setBusy(true);
    onError("");
    try {
      const {
        by,
        from,
        to,
        document = "",
      } = await get<Breakdown>(`${path}&format=csv&limit=1`, new AbortController().signal);
      const name = dimensionTitle(by).toLowerCase().replace(/\W+/g, "-");
      downloadCsv(`runlight-by-${name}-${from.slice(0, 10)}-to-${to.slice(0, 10)}.csv`, document);
    } catch (error) {
      onError((error as Error).message);
    } finally {
      setBusy(false);
    }
  };
  return (
    <button type="button" class="export" disabled={disabled || isBusy} onClick={save}>
      {isBusy ? "Exporting…" : "Export CSV"}
    </button>
  );
}
