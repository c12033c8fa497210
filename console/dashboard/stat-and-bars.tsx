import type { BarsPanel, StatPanel } from "../../collector/api/schemas/dashboards.ts";
import { Empty } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { format, formatFigure, levelOf } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import type { HrefFor, Row } from "./links.ts";

export function Stat({ panel, row, hrefFor }: { panel: StatPanel; row: Row; hrefFor: HrefFor }) {
  const value = row.value ?? null;
  const note = shortText(String(row.note ?? ""));
  return (
    <div class="stat">
      <a class={`figure clip ${value === null ? "unknown" : levelOf(value, panel.thresholds)}`} href={hrefFor(row)}>
        {value === null ? "unknown" : shortText(formatFigure(value, panel.unit, row.at_least, preferences.value.zone))}
      </a>
      <span class="faint">{note}</span>
    </div>
  );
}

export function Bars({ panel, rows, hrefFor }: { panel: BarsPanel; rows: Row[]; hrefFor: HrefFor }) {
  if (rows.length === 0) return <Empty>There are none in this time range.</Empty>;
  const most = Math.max(...rows.map(({ value }) => Number(value))) || 1;
  return (
    <div class="bars">
      {rows.map((row) => {
        const name = shortText(format(row.name, "text"));
        return (
          <a key={name} href={hrefFor(row)} title={name} style={{ "--share": Math.max(0, Number(row.value) / most) }}>
            <span class="clip">{name}</span>
            <span class="number">{format(row.value, panel.unit)}</span>
          </a>
        );
      })}
    </div>
  );
}
