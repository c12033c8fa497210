import type { ComponentChildren } from "preact";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { RunFilterName } from "../../collector/api/schemas/runs.ts";
import { LABELS } from "../../src/detectors/catalogue.ts";
import type { Range } from "../../src/input/time.ts";
import { JUDGE_LABELS } from "../../src/judge/labels.ts";
import { AttributeFilters } from "../components/attribute-filters.tsx";
import { FilterPicker } from "../components/filter-picker.tsx";
import { optionsOf } from "../dashboard/queries.ts";
import { humanize } from "../format.ts";
import { appLocation, currentHref, navigate, type QueryChanges } from "../state/location.ts";
import { TERM_TITLES, TermTags } from "./term-tags.tsx";

const BUILT_IN_LABELS = Object.keys({ ...LABELS, ...JUDGE_LABELS }).sort();

/**
 * Where each filter gets its options: from a fixed list, or from the overview's `variable` of the same name. A `hidden`
 * filter has no options, and appears only when a link has set it.
 */
const FILTERS: Record<RunFilterName | "slower_than_ms" | "costlier_than_usd", "variable" | "hidden" | string[]> = {
  environment: "variable",
  service: "variable",
  agent: "variable",
  model: "variable",
  release: "variable",
  source: "variable",
  label: BUILT_IN_LABELS,
  blame: ["provider", "gateway", "tool", "agent", "attacker"],
  ending: ["normal", "error", "limit", "cancelled", "waiting", "abandoned", "open"],
  verdict: ["pass", "fail", "unchecked"],
  cause: "hidden",
  problem: "hidden",
  cluster: "hidden",
  tool: "hidden",
  provider: "hidden",
  error_class: "hidden",
  task: "hidden",
  user: "hidden",
  conversation: "hidden",
  prompt: "hidden",
  request_model: "hidden",
  response_model: "hidden",
  dependency: "hidden",
  gateway: "hidden",
  tool_definitions: "hidden",
  exception: "hidden",
  injection_source: "hidden",
  slower_than_ms: "hidden",
  costlier_than_usd: "hidden",
};

/** Searches are left out, because they can take far longer than a suggestion may. */
function suggestionScope({ from, to }: Range): URLSearchParams {
  const filters = [...apiFilters()].filter(([name]) => !["q", "text", "sort", "offset"].includes(name));
  return new URLSearchParams([...filters, ["from", String(from)], ["to", String(to)]]);
}

/** The current page with other filters, starting again from the first page of results. */
export const filterHref = (changes: QueryChanges): string => currentHref({ ...changes, offset: undefined });

/** The filters in the URL, as query parameters for the API. */
export function apiFilters(): URLSearchParams {
  const known = [
    ...Object.keys(FILTERS),
    ...Object.keys(TERM_TITLES),
    "where",
    "failed",
    "suspect",
    "ended",
    "production",
    "q",
    "text",
    "sort",
    "offset",
  ];
  return new URLSearchParams(
    [...appLocation.value.query]
      .filter(([name]) => known.includes(name))
      .map(([name, value]) => (name === "failed" && value === "suspect" ? ["suspect", "true"] : [name, value])),
  );
}

/** `children` are further controls for the same line. With `only`, the page has just those filters and the attributes. */
export function RunFilters({
  overview,
  range,
  only,
  children,
}: {
  overview: Dashboard;
  range: Range;
  only?: readonly string[];
  children?: ComponentChildren;
}) {
  const { query } = appLocation.value;
  const shown = Object.entries(FILTERS).filter(
    ([name, options]) => only?.includes(name) ?? (options !== "hidden" || query.has(name)),
  );
  return (
    <div class="filters">
      {shown.map(([name, options]) => (
        <FilterPicker
          key={name}
          title={humanize(name).replace(/^./, (initial) => initial.toUpperCase())}
          selected={query.getAll(name)}
          options={async (signal) =>
            options === "variable" ? optionsOf(overview.id, name, range, signal) : options === "hidden" ? [] : options
          }
          onChange={(names) => navigate(filterHref({ [name]: names }))}
        />
      ))}
      <AttributeFilters scope={suggestionScope(range)} />
      {!only && <TermTags />}
      {query.has("ended") && (
        <a class="tag active" href={filterHref({ ended: undefined })} title="Remove this filter">
          Ended in the time range ×
        </a>
      )}
      {query.has("production") && (
        <a class="tag active" href={filterHref({ production: undefined })} title="Remove this filter">
          Production runs ×
        </a>
      )}
      {children}
    </div>
  );
}
