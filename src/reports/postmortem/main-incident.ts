/** The fields `incident`, `other_incidents` and `attributes`, which were released before `incidents` and keep their shape. */

import type { Cause as Diagnosed } from "../../diagnosis/cause.ts";
import type { Difference } from "../../diagnosis/differences.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import type { Run } from "../../diagnosis/slices.ts";
import { iso } from "../../input/time.ts";
import { splitWhere } from "../../runs/attribute-filter.ts";
import type { PostmortemRuns, QueryContext } from "../incidents/query-context.ts";
import type { Change } from "./changes.ts";
import type { FirstCause } from "./first-causes.ts";
import { signalName } from "./signals.ts";

/** Times are ISO 8601, in UTC, and are those at which runs ended. */
export interface IncidentSummary {
  /** What became more common: a label, or runs that are "failed or suspect", "unusually slow" or "unusually costly". */
  signal: string;
  agents: string[];
  onset: string;
  onset_between: [string, string];
  /** Null if none is seen by the end of the window. */
  recovery: string | null;
  recovery_between: [string, string] | null;
}

export interface Cause {
  kind: Change["kind"] | "provider" | "gateway" | "tool" | "attacker" | "agent" | "unknown";
  /** The name of the release, provider, tool or other cause. It is `""` if it is not known. */
  name: string;
  /** The finding that most affected runs share, and the step where it began. */
  label: string;
  step: string;
  /** The change that is the cause. For other kinds of cause, a change at the same time that is not ruled out. */
  change: Change | null;
}

/** An attribute value that is much more common in affected runs than in healthy runs. */
export interface CorrelatedAttribute {
  attribute: string;
  value: string;
  affected_share: number;
  healthy_share: number;
}

export function summariseIncident(incident: Incident): IncidentSummary {
  const { agents, from, to, onsetRange, recoveryRange } = incident;
  return {
    signal: signalName(incident),
    agents,
    onset: iso(from),
    onset_between: [iso(onsetRange.from), iso(onsetRange.to)],
    recovery: recoveryRange && iso(to),
    recovery_between: recoveryRange && [iso(recoveryRange.from), iso(recoveryRange.to)],
  };
}

const KINDS: Record<Diagnosed["kind"], Cause["kind"]> = {
  ...{ release: "release", tool_definitions: "tools", prompt: "prompt", model: "model", provider: "provider" },
  ...{
    gateway: "gateway",
    tool: "tool",
    dependency: "tool",
    attack: "attacker",
    exception: "agent",
    attribute: "unknown",
  },
};

/** The provider through which the incident's agents called a model, or `""`. */
function providerOf(model: string, { agents }: Incident, runs: Run[]): string {
  const calls = runs
    .flatMap((run) => (agents.includes(run.agent) ? run.calls : []))
    .filter((each) => each.kind === "model" && [each.name, each.model].includes(model) && each.provider !== "");
  return (calls.find(({ error }) => error !== "") ?? calls[0])?.provider ?? "";
}

/**
 * The diagnosis does not name a provider that serves another agent well. This field has always named the provider that
 * returned the errors, so it still does where nothing else is suspected.
 */
function failingProvider({ component, candidates }: Incident, first: FirstCause | undefined): Diagnosed | null {
  const isOfModel = component?.kind === "provider" || component?.kind === "model";
  return isOfModel && candidates.length === 0 && first?.blame === "provider" ? component : null;
}

export function releasedCause(
  incident: Incident,
  first: FirstCause | undefined,
  changes: Change[],
  runs: Run[],
): Cause {
  const { ruledOut } = incident;
  const cause = incident.cause ?? failingProvider(incident, first);
  const step = first && first.step_share >= 0.5 && ["tool", "model"].includes(first.step_kind) ? first.step_name : "";
  const open = changes.filter(
    ({ bearing }) => bearing === "only_this" || bearing === "ended_with_it" || bearing === "began_with_it",
  );
  const kind = cause ? KINDS[cause.kind] : "unknown";
  const own = changes.filter(
    (each) => each.kind === kind && each.value === cause?.subject && each.bearing !== "unrelated",
  )[0];
  const tool = step || (ruledOut.find((each) => each.kind === "tool" && each.reason === "symptom")?.subject ?? "");
  const name =
    kind === "unknown" || kind === "agent" ? "" : cause?.kind === "dependency" ? tool : (cause?.subject ?? "");
  // Here `model` has always meant a change of model, and a model that fails by itself is its provider's fault.
  const isProviders = kind === "model" && !own;
  return {
    kind: isProviders ? "provider" : kind,
    name: (isProviders && providerOf(name, incident, runs)) || name,
    label: first?.label ?? "",
    step,
    change: own ?? open[0] ?? null,
  };
}

export function correlatedAttribute({ kind, subject, share, otherShare }: Difference): CorrelatedAttribute {
  const [key, value] = kind === "attribute" ? splitWhere(subject) : [kind.replace("_", " "), subject];
  return { attribute: key === "user.id" ? "user" : key, value, affected_share: share, healthy_share: otherShare };
}

/** `attributes` comes from the diagnosis's sample. This query is not run, and lets a reader count the same in all runs. */
export function keepAttributesQuery(
  context: QueryContext,
  selection: PostmortemRuns,
  found: CorrelatedAttribute[],
): void {
  const { affected, ofAgents, hit } = context.conditions(selection);
  context.keep(
    "attributes",
    `
    WITH ${affected} AS is_affected
    SELECT
      pair.1 AS attribute,
      pair.2 AS value,
      sumIf(sample_weight, is_affected) AS affected,
      sumIf(sample_weight, NOT is_affected) AS healthy,
      countIf(is_affected) AS stored_affected,
      countIf(NOT is_affected) AS stored_healthy
    FROM runs
    LEFT JOIN (
      SELECT run_id AS id, groupUniqArrayArray([
        (toString(kind), if(request_model = '', name, request_model)), ('provider', provider),
        ('gateway', if(gateway = '' AND kind = 'model', dependency, gateway)), ('dependency', dependency)]) AS used
      FROM steps
      WHERE kind IN ('tool', 'model') AND ${context.ofRuns(ofAgents)}
      GROUP BY id) AS calls ON calls.id = run_id
    ARRAY JOIN arrayDistinct(arrayConcat(
      [('any', 'any'), ('release', release), ('user', user_id), ('prompt', prompt_hash), ('tool definitions', tools_hash)],
      arrayMap(model -> ('model', model), models),
      arrayZip(mapKeys(attributes), mapValues(attributes)),
      used)) AS pair
    WHERE ${context.runs}
      AND ${ofAgents}
      AND (is_affected OR NOT (failed OR suspect OR ${hit}))
      AND concat(attribute, '=', value) IN {pairs:Array(String)}
    GROUP BY attribute, value`,
    { pairs: ["any=any", ...found.map(({ attribute, value }) => `${attribute}=${value}`)] },
  );
}
