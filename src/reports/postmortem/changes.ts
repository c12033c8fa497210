/** The field `changes`: each new version of an agent, with what the diagnosis made of it. */

import { isSameCause, VERSION_KINDS } from "../../diagnosis/cause.ts";
import { type Change as Appearance, firstSeen, lastSeen } from "../../diagnosis/changes.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import { iso } from "../../input/time.ts";
import { groupBy } from "../../runs/group-by.ts";
import { compareProportions, type Proportion, subtract } from "../../statistics/proportions.ts";
import type { PostmortemRuns, QueryContext } from "../incidents/query-context.ts";

export const CHANGE_KINDS = ["release", "tools", "prompt", "model"] as const;

/** How a change relates to the incident, from the strongest evidence against it to the weakest. */
export const ASSESSMENTS = {
  only_this: "Runs without this change stayed healthy during the same time",
  ended_with_it: "The incident began when this change appeared and ended when it was removed",
  began_with_it: "The incident began when this change appeared",
  healthy_too: "Not the only cause: runs with this change were healthy at other times",
  others_too: "Not the cause: runs without this change were also affected",
  unrelated: "Most affected runs did not have this change",
};

export interface Change {
  agent: string;
  kind: (typeof CHANGE_KINDS)[number];
  value: string;
  previous: string;
  first_seen: string;
  last_seen: string;
  /** Null where there is no incident. */
  bearing: keyof typeof ASSESSMENTS | null;
  /** How well it tells affected runs from others, as a log-likelihood ratio. */
  evidence: number;
}

/** A few runs with their own prompt are not a change to the agent, unless they matter to the incident. */
const MIN_RUNS = 5;

export async function listChanges(
  context: QueryContext,
  selection: PostmortemRuns,
  appearances: Appearance[],
  incident: Incident | undefined,
): Promise<Change[]> {
  const changes = appearances.flatMap((change): Omit<Change, "evidence">[] => {
    const { agent, slice, previous, runs } = change;
    const kind =
      slice.role === "version" ? CHANGE_KINDS[(VERSION_KINDS as readonly string[]).indexOf(slice.kind)] : undefined;
    const assessment = incident?.assessments.find(({ changes }) => changes.includes(change));
    const bearing = incident ? bearingOf(incident, assessment) : null;
    if (!kind || (runs.length < MIN_RUNS && kind !== "release" && !assessment?.odds)) return [];
    const [first_seen, last_seen] = [iso(firstSeen(change)), iso(lastSeen(change))];
    return [{ agent, kind, value: slice.subject, previous, first_seen, last_seen, bearing }];
  });
  const place = ({ kind }: Change) => CHANGE_KINDS.indexOf(kind);
  const counted = await withEvidence(context, selection, changes);
  return counted.sort((a, b) => a.first_seen.localeCompare(b.first_seen) || place(a) - place(b));
}

/** Compares each version's runs with its agent's other runs. Values that differ on every run are no version, and get 0. */
async function withEvidence(
  context: QueryContext,
  selection: PostmortemRuns,
  changes: Omit<Change, "evidence">[],
): Promise<Change[]> {
  // A model that stood in for a failing one is an effect, so the models of such runs are left out.
  const rows = await context.query<Proportion & Record<"agent" | "kind" | "value", string>>(
    "changes",
    `
    WITH if(hasAny(labels, ['capacity_error', 'model_error']), [], models) AS chosen_models
    SELECT agent, version.1 AS kind, version.2 AS value, count() AS runs, countIf(${selection.hit}) AS hits
    FROM runs
    ARRAY JOIN arrayConcat(
      [('any', 'any'), ('release', release), ('prompt', prompt_hash), ('tools', tools_hash)],
      arrayMap(model -> ('model', model), chosen_models)) AS version
    WHERE ${context.runs}
      AND value IN {versions:Array(String)}
    GROUP BY agent, kind, value`,
    { versions: ["any", ...new Set(changes.map(({ value }) => value))], label: selection.label },
  );
  const byAgent = groupBy(rows, ({ agent }) => agent);
  return changes.map((change) => {
    const own = byAgent.get(change.agent) ?? [];
    const all = own.find(({ kind }) => kind === "any");
    const version = own.find(({ kind, value }) => kind === change.kind && value === change.value);
    return { ...change, evidence: all && version ? compareProportions(version, subtract(all, version)) : 0 };
  });
}

function bearingOf(incident: Incident, assessment: Incident["assessments"][number] | undefined): Change["bearing"] {
  if (!assessment) return "unrelated";
  const { slice, reason } = assessment;
  if (isSameCause(slice, incident.slice)) return "only_this";
  if (reason === "unrelated" || reason === "others_too" || reason === "healthy_too") return reason;
  if (reason === "gradual") return "healthy_too";
  return incident.recoveryRange && !reason ? "ended_with_it" : "began_with_it";
}
