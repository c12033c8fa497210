import type { Breakdown } from "../../collector/api/schemas/breakdown.ts";
import { type BreakdownOrder, dimensionTitle, groupFilter, missingGroup } from "../../src/runs/dimensions.ts";
import { rowLink } from "../components/row-link.ts";
import { shortText } from "../components/text.tsx";
import { plural } from "../format.ts";
import { endedRunsHref } from "../runs/use-run-selection.tsx";
import { appLocation, currentHref } from "../state/location.ts";
import { FIGURE_COLUMNS, FigureCells } from "./figures.tsx";

function SortableHeader({ order, title, meaning }: { order: BreakdownOrder; title: string; meaning?: string }) {
  const { query } = appLocation.value;
  const [usual, reversed] = order === "name" ? ["asc", "desc"] : ["desc", "asc"];
  const current = (query.get("sort") ?? "cost") === order ? (query.get("order") ?? usual) : undefined;
  return (
    <th
      class={order === "name" ? "" : "number"}
      title={meaning}
      aria-sort={current ? (current === "asc" ? "ascending" : "descending") : undefined}
    >
      <a href={currentHref({ sort: order, order: current === usual ? reversed : undefined })}>{shortText(title)}</a>
    </th>
  );
}

/** `query` holds the filters and the time range that the breakdown was made with. */
export function BreakdownTable({ breakdown, query }: { breakdown: Breakdown; query: URLSearchParams }) {
  const { by, groups, group_count, total } = breakdown;
  const allRuns = endedRunsHref(query);
  return (
    <div class="scroll">
      <table class="groups">
        <thead>
          <tr>
            <SortableHeader order="name" title={dimensionTitle(by)} />
            {FIGURE_COLUMNS.map(({ order, title, meaning }) => (
              <SortableHeader key={order} order={order} title={title} meaning={meaning} />
            ))}
          </tr>
        </thead>
        <tbody>
          <tr {...rowLink(allRuns)} class="linked total">
            <td>
              <a href={allRuns}>Total of {plural(group_count, "group")}</a>
            </td>
            <FigureCells figures={total} />
          </tr>
          {groups.map((group) => {
            const href = endedRunsHref(query, groupFilter(by, group.value, query.getAll("where")));
            return (
              <tr key={group.value} {...rowLink(href)}>
                <td title={shortText(group.value)}>
                  <a href={href}>
                    {group.value === "" ? <em>({shortText(missingGroup(by))})</em> : shortText(group.value)}
                  </a>
                </td>
                <FigureCells figures={group} />
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
