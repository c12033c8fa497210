import { useState } from "preact/hooks";
import type { Column, TablePanel } from "../../collector/api/schemas/dashboards.ts";
import { rowLink } from "../components/row-link.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { Empty } from "../components/status-messages.tsx";
import { shortText, TextWithCode } from "../components/text.tsx";
import { formatFigure, levelOf } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import type { HrefFor, Row } from "./links.ts";

type Order = { name: string; direction: "ascending" | "descending" };

const isNumeric = ({ unit }: Column): boolean => unit !== "text" && unit !== "time";

/** Unknown values go last in either direction. */
function sorted(rows: Row[], { name, direction }: Order): Row[] {
  return rows.toSorted(({ [name]: a }, { [name]: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const difference = typeof a === "number" ? a - Number(b) : String(a).localeCompare(String(b));
    return direction === "ascending" ? difference : -difference;
  });
}

export function PanelTable({ panel, rows, hrefFor }: { panel: TablePanel; rows: Row[]; hrefFor: HrefFor }) {
  const [order, setOrder] = useState<Order>();
  if (rows.length === 0) return <Empty>{panel.empty}</Empty>;
  const sortBy = (column: Column) => {
    const isDescending = order?.name === column.name ? order.direction === "ascending" : column.unit !== "text";
    setOrder({ name: column.name, direction: isDescending ? "descending" : "ascending" });
  };

  const { link } = panel;
  /** The cells of a row count different runs, so each has a link of its own or none. */
  const cellHref = (row: Row, { name }: Column, index: number) => {
    if (index === 0) return hrefFor(row);
    return link?.to === "runs" && link.figures && row[name] ? hrefFor(row, { figure: name }) : undefined;
  };

  return (
    <ScrollBox>
      <table>
        <thead>
          <tr>
            {panel.columns.map((column) => (
              <th
                key={column.name}
                class={isNumeric(column) ? "number" : ""}
                aria-sort={order?.name === column.name ? order.direction : undefined}
              >
                <button type="button" class="bare" onClick={() => sortBy(column)}>
                  {column.title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(order ? sorted(rows, order) : rows).map((row, position) => (
            <tr key={position} {...rowLink(link?.to === "run" ? hrefFor(row) : undefined)}>
              {panel.columns.map((column, index) => (
                <Cell key={column.name} column={column} row={row} href={cellHref(row, column, index)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollBox>
  );
}

function Cell({ column, row, href }: { column: Column; row: Row; href: string | undefined }) {
  const value = row[column.name];
  const text = shortText(formatFigure(value, column.unit, row.at_least, preferences.value.zone));
  const shape = isNumeric(column) ? "number" : text.length > 40 ? "prose" : "";
  const tone = value === null || value === "" || value === 0 ? "faint" : "";
  return (
    <td class={`${shape} ${levelOf(value, column.thresholds) || tone}`} title={value === null ? "Unknown" : undefined}>
      {href ? <a href={href}>{text}</a> : <TextWithCode text={text} />}
    </td>
  );
}
