/** Finds the ids in a query's result that have a page of their own. */
import { problemHref, problemHrefAt } from "../problems/links.ts";
import { conversationHref, runHref } from "../state/location.ts";

type Row = Record<string, unknown>;

const KIND = "(run|trace|problem|conversation)";
/** Such as `run_id`, `r.trace_id`, `problem_ids` and `example_run`. */
const NAMED = new RegExp(`(?:^|[._])(?:${KIND}_ids?|(run|trace|problem))$`);
/** An aggregate without an alias that returns some of its ids, such as `any(run_id)`. */
const AGGREGATED = new RegExp(
  String.raw`^(?:any|anyLast|min|max|argMin|argMax|groupArray|groupUniqArray)(?:If)?(?:\(\d+\))?\((?:\w+\.)?${KIND}_id[,)]`,
);
/** The trace id of all `f` is that of a check whose run has not arrived. */
const TRACE_ID = /^(?!f{32})[0-9a-f]{32}$/;
const PROBLEM_ID = /^[0-9a-f]{6,}$/;
const TIME_COLUMNS = ["last_seen", "run_started_at", "started_at", "ended_at"];

const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

/** The page that `value` names in the column `column`, if any. */
export function idHref(column: string, value: unknown, row: Row): string | undefined {
  const id = textOf(value);
  const kind = (NAMED.exec(column) ?? AGGREGATED.exec(column))?.slice(1).find(Boolean);
  if (id === "") return undefined;
  if (kind === "run") return runHref(id, textOf(row.step_id));
  if (kind === "conversation") return conversationHref(id);
  if (kind === "trace" && TRACE_ID.test(id)) {
    // A trace can hold several runs, and the row may say which one it is about.
    const runId = column === "trace_id" ? textOf(row.run_id) : "";
    return runHref(runId || id, textOf(row.step_id));
  }
  if (kind === "problem" && PROBLEM_ID.test(id)) {
    const time = TIME_COLUMNS.map((name) => textOf(row[name])).find((each) => Date.parse(each) > 0);
    return time ? problemHrefAt(id, time) : problemHref(id);
  }
  return undefined;
}
