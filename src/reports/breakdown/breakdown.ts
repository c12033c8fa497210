import type { BreakdownRequest } from "../../runs/breakdown-request.ts";
import {
  attributeKeyOf,
  type BreakdownOrder,
  DIMENSIONS,
  type Dimension,
  isByModel,
  isDimension,
} from "../../runs/dimensions.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { plural } from "../document/numbers.ts";
import { runCondition } from "../run-list.ts";
import { type Figures, figuresOf, groupRuns } from "./groups.ts";
import { figureNotes, modelFilterNotes, NOT_LIVE, sourceNotes } from "./notes.ts";

export interface Breakdown {
  by: string;
  from: string;
  to: string;
  /** The value `""` stands for the runs that have none. */
  groups: (Figures & { value: string })[];
  /** These two include the groups beyond the limit. */
  group_count: number;
  total: Figures;
  /** Sentences that a reader needs in order to trust the figures. */
  notes: string[];
}

const SOURCES: Record<Dimension, { view?: string; key: string }> = {
  agent: { key: "run.agent" },
  user: { key: "run.user_id" },
  release: { key: "run.release" },
  model: { view: "runs_by_model", key: "run.model" },
  request_model: { view: "runs_by_request_model", key: "run.model" },
  prompt: { key: "run.prompt_hash" },
  conversation: { key: "run.conversation_id" },
  service: { key: "run.service" },
  environment: { key: "run.environment" },
};

const ORDERS: Record<BreakdownOrder, string> = {
  cost: "cost_usd",
  runs: "runs",
  failure_rate: "failure_rate",
  p95: "p95_ms",
  tokens: "coalesce(input_tokens + output_tokens, input_tokens, output_tokens)",
  cache_hit_rate: "cache_hit_rate",
  name: "value",
};

/** Counts of stored runs, for the notes. */
const CAVEATS = {
  not_live: NOT_LIVE,
  cut: "countIf(has(run.flaws, 'cut_attributes'))",
};
type Caveats = Record<keyof typeof CAVEATS, number>;

export async function breakdown(sql: Sql, request: BreakdownRequest, now: number): Promise<Breakdown> {
  const { by, sort, order = sort === "name" ? "asc" : "desc", limit } = request;
  const selected = runCondition({ ...request, ended: true }, now);
  selected.parameters.by = attributeKeyOf(by);
  const { view = "runs", key } = isDimension(by) ? SOURCES[by] : { key: "run.attributes[{by:String}]" };
  const grouping = { view, key, extra: CAVEATS, order: `${ORDERS[sort]} ${order} NULLS LAST`, limit };
  const [grouped, whole] = await Promise.all([
    groupRuns<Caveats>(sql, grouping, selected),
    // The rows of a run's models add up to its tokens and cost, but they count the run itself several times.
    isByModel(by) ? groupRuns<Caveats>(sql, { ...grouping, view: "runs", key: "run.source" }, selected) : undefined,
  ]);
  const { input_tokens, cached_input_tokens, output_tokens, unmetered_calls, cost_usd, unpriced_calls } = grouped.total;
  const sums = { input_tokens, cached_input_tokens, output_tokens, unmetered_calls, cost_usd, unpriced_calls };
  const total = { ...figuresOf((whole ?? grouped).total), ...sums };
  const groups = grouped.groups.map((group) => ({ value: group.value, ...figuresOf(group) }));
  const isUnknownKey = !isDimension(by) && grouped.count === 1 && groups[0]?.value === "";
  const { not_live = 0, cut = 0 } = (whole ?? grouped).total;

  return {
    by,
    from: new Date(selected.parameters.from).toISOString(),
    to: new Date(selected.parameters.to).toISOString(),
    groups,
    group_count: grouped.count,
    total,
    notes: [
      isUnknownKey &&
        `None of these runs has the attribute "${attributeKeyOf(by)}". The built-in groupings are ${Object.keys(DIMENSIONS).join(", ")}.`,
      ...figureNotes(total),
      ...modelFilterNotes(request),
      isByModel(by) &&
        "Each model has only its own calls' tokens and cost. A run that used several models counts in each of their rows, and once in the total.",
      ...sourceNotes(not_live, request),
      cut > 0 &&
        !isDimension(by) &&
        `${plural(cut, "run")} had more or longer attributes than are kept, and may be counted in the wrong row.`,
    ].filter((note) => typeof note === "string"),
  };
}
