/** Turns the diagnosis's claims into filters for the list of runs, so that each claim can open its runs. */
import { type Cause, VARYING } from "../../diagnosis/cause.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import type { Range } from "../../input/time.ts";
import { splitWhere } from "../../runs/attribute-filter.ts";
import { ENDINGS } from "../../runs/run.ts";
import type { RunFilterName } from "../../runs/run-filter.ts";
import type { Scope } from "./query-context.ts";

/** The query of `GET /api/v1/runs`. */
export type RunQuery = Record<string, string | string[]>;

const FILTERS: Record<Exclude<Cause["kind"], "attribute">, RunFilterName> = {
  release: "release",
  prompt: "prompt",
  model: "model",
  provider: "provider",
  tool: "tool",
  dependency: "dependency",
  gateway: "gateway",
  tool_definitions: "tool_definitions",
  exception: "exception",
  attack: "injection_source",
};

const NOT_OPEN = ENDINGS.filter((ending) => ending !== "open");

/** Selects the same runs as `QueryContext.runs`. */
export function periodQuery(scope: Scope, { from, to }: Range): RunQuery {
  const given = Object.entries(scope).filter(([, value]) => value !== undefined);
  return {
    ...(scope.source === undefined && { production: "true" }),
    ...Object.fromEntries(given),
    ...{ from: `${from}`, to: `${to}`, ended: "true", ending: NOT_OPEN },
  };
}

/** Narrows a query to the runs that have a cause or a candidate. Null for values that differ on every run. */
export function narrowed(query: RunQuery, { kind, subject }: Cause): RunQuery | null {
  if (kind === "attack" && subject === "") return { ...query, label: ["injection_exposure", "prompt_injection"] };
  if (kind !== "attribute") return subject === VARYING ? null : { ...query, [FILTERS[kind]]: subject };
  const [key, value] = splitWhere(subject);
  if (key === "user.id") return { ...query, user: value };
  return { ...query, where: [...[query.where ?? []].flat().filter((term) => splitWhere(term)[0] !== key), subject] };
}

/** Whose runs a surge in total cost consists of. Candidates that cannot be told apart have nearly the same runs. */
export const surgeSource = ({ signal, symptom, slice, candidates }: Incident): Cause | undefined =>
  !signal && symptom === "cost" ? (slice ?? candidates.find(({ kind }) => kind === "attribute")) : undefined;

/** The runs that an incident affected. For latency and cost, `thresholdOf` narrows them for each agent. */
export function affectedQuery(query: RunQuery, incident: Incident): RunQuery {
  const { signal, slice = surgeSource(incident), component, agents } = incident;
  let own: RunQuery = { ...query, agent: agents };
  for (const each of [slice, component]) own = (each && narrowed(own, each)) || own;
  if (signal?.kind === "failure") return { ...own, failed: "true", suspect: "true" };
  if (signal?.kind !== "finding") return own;
  if (signal.label === "unexplained_failure")
    return { ...own, label: signal.label, ...(signal.error !== "" && { exception: signal.error }) };
  const isOfModel = component !== null && component.kind !== "tool" && component.kind !== "dependency";
  const isClass = isOfModel && signal.error !== "";
  return { ...own, label: signal.label, ...(isClass && { error_class: signal.error }) };
}

export function thresholdOf({ signal }: Incident, agent: string): RunQuery {
  const limit = signal?.limits.get(agent);
  if (limit === undefined) return {};
  return signal?.kind === "latency" ? { slower_than_ms: `${limit}` } : { costlier_than_usd: `${limit}` };
}
