import type { BarsPanel, StatPanel } from "../../dashboards/definition.ts";
import { Empty } from "../components/status-messages.tsx";
import { line } from "../components/text.tsx";
import { format, levelOf } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import type { Row } from "./links.ts";
import type { HrefFor } from "./panel.tsx";

export function Stat({ panel, row, hrefFor }: { panel: StatPanel; row: Row; hrefFor: HrefFor }) {
  const value = row.value ?? null;
  const note = line(String(row.note ?? ""));
  return (
    <a class="stat" href={hrefFor(row)}>
      <span class={`figure clip ${value === null ? "unknown" : levelOf(value, panel.thresholds)}`}>
        {value === null ? "unknown" : line(format(value, panel.unit, preferences.value.zone))}
      </span>
      <span class="faint">{note}</span>
    </a>
  );
}

export function Bars({ panel, rows, hrefFor }: { panel: BarsPanel; rows: Row[]; hrefFor: HrefFor }) {
  if (rows.length === 0) return <Empty>None in this range.</Empty>;
  const most = Math.max(...rows.map(({ value }) => Number(value))) || 1;
  return (
    <div class="bars">
      {rows.map((row) => {
        const name = line(format(row.name, "text"));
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
