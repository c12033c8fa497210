/** The field `changes`: each new version of an agent, with what the diagnosis made of it. */

import { isSameCause, VERSION_KINDS } from "../../diagnosis/cause.ts";
import { type Change as Appearance, firstSeen, lastSeen } from "../../diagnosis/changes.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import { iso } from "../../input/time.ts";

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
  /** The logarithm of the odds that it is the cause, or 0 if it is unlikely. */
  evidence: number;
}

/** A few runs with their own prompt are not a change to the agent, unless they matter to the incident. */
const MIN_RUNS = 5;

export function listChanges(appearances: Appearance[], incident: Incident | undefined): Change[] {
  const changes = appearances.flatMap((change): Change[] => {
    const { agent, slice, previous, runs } = change;
    const kind =
      slice.role === "version" ? CHANGE_KINDS[(VERSION_KINDS as readonly string[]).indexOf(slice.kind)] : undefined;
    const assessment = incident?.assessments.find(({ changes }) => changes.includes(change));
    const bearing = incident ? bearingOf(incident, assessment) : null;
    if (!kind || (runs.length < MIN_RUNS && kind !== "release" && !assessment?.odds)) return [];
    const [first_seen, last_seen] = [iso(firstSeen(change)), iso(lastSeen(change))];
    return [
      {
        agent,
        kind,
        value: slice.subject,
        previous,
        first_seen,
        last_seen,
        bearing,
        evidence: Math.max(0, assessment?.odds ?? 0),
      },
    ];
  });
  const place = ({ kind }: Change) => CHANGE_KINDS.indexOf(kind);
  return changes.sort((a, b) => a.first_seen.localeCompare(b.first_seen) || place(a) - place(b));
}

function bearingOf(incident: Incident, assessment: Incident["assessments"][number] | undefined): Change["bearing"] {
  if (!assessment) return "unrelated";
  const { slice, reason } = assessment;
  if (isSameCause(slice, incident.slice)) return "only_this";
  if (reason === "unrelated" || reason === "others_too" || reason === "healthy_too") return reason;
  if (reason === "gradual") return "healthy_too";
  return incident.recoveryRange && !reason ? "ended_with_it" : "began_with_it";
}
