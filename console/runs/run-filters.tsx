import type { Dashboard } from "../../dashboards/definition.ts";
import { LABELS } from "../../src/detectors/catalogue.ts";
import type { Range } from "../../src/input/time.ts";
import type { RUN_FILTERS } from "../../src/reports/run-list.ts";
import { Picker } from "../components/filter-picker.tsx";
import { optionsOf } from "../dashboard/queries.ts";
import { words } from "../format.ts";
import { type Changes, go, here, place } from "../state/location.ts";

type Name = (typeof RUN_FILTERS)[number];

const BUILT_IN_LABELS = Object.keys(LABELS).sort();

/** `names`: the overview's variable gives the options. `linked`: it shows only once a link has set it. */
const FILTERS: Record<Name, "names" | "linked" | string[]> = {
  environment: "names",
  service: "names",
  agent: "names",
  model: "names",
  release: "names",
  source: "names",
  label: BUILT_IN_LABELS,
  blame: ["provider", "gateway", "tool", "agent", "attacker"],
  ending: ["normal", "error", "limit", "cancelled", "waiting", "abandoned", "open"],
  verdict: ["pass", "fail", "unchecked"],
  cause: "linked",
  cluster: "linked",
  tool: "linked",
  provider: "linked",
  error_class: "linked",
  task: "linked",
  user: "linked",
  conversation: "linked",
};

export const narrow = (changes: Changes): string => here({ ...changes, offset: undefined });

/** The address's filters, as the API takes them. */
export function apiFilters(): URLSearchParams {
  const known = [...Object.keys(FILTERS), "failed", "suspect", "q", "sort", "offset"];
  return new URLSearchParams(
    [...place.value.query]
      .filter(([name]) => known.includes(name))
      .map(([name, value]) => (name === "failed" && value === "suspect" ? ["suspect", "true"] : [name, value])),
  );
}

export function RunFilters({ overview, range }: { overview: Dashboard; range: Range }) {
  const { query } = place.value;
  const shown = Object.entries(FILTERS).filter(([name, options]) => options !== "linked" || query.has(name));
  return (
    <div class="filters">
      {shown.map(([name, options]) => (
        <Picker
          key={name}
          title={words(name).replace(/^./, (initial) => initial.toUpperCase())}
          chosen={query.getAll(name)}
          options={async (signal) =>
            options === "names" ? optionsOf(overview.id, name, range, signal) : options === "linked" ? [] : options
          }
          onChange={(names) => go(narrow({ [name]: names }))}
        />
      ))}
    </div>
  );
}
