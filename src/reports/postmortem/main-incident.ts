/** The fields `incident`, `other_incidents` and `attributes`, which were released before `incidents` and keep their shape. */

import type { Cause as Diagnosed } from "../../diagnosis/cause.ts";
import type { Difference } from "../../diagnosis/differences.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import { iso } from "../../input/time.ts";
import { splitWhere } from "../../runs/attribute-filter.ts";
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

export function releasedCause({ cause }: Incident, first: FirstCause | undefined, changes: Change[]): Cause {
  const step = first && first.step_share >= 0.5 && ["tool", "model"].includes(first.step_kind) ? first.step_name : "";
  const open = changes.filter(
    ({ bearing }) => bearing === "only_this" || bearing === "ended_with_it" || bearing === "began_with_it",
  );
  const kind = cause ? KINDS[cause.kind] : "unknown";
  const own = changes.filter(
    (each) => each.kind === kind && each.value === cause?.subject && each.bearing !== "unrelated",
  )[0];
  const name =
    kind === "unknown" || kind === "agent" ? "" : cause?.kind === "dependency" ? step : (cause?.subject ?? "");
  // Here `model` has always meant a change of model, and a model that fails by itself is its provider's fault.
  return {
    kind: kind === "model" && !own ? "provider" : kind,
    name,
    label: first?.label ?? "",
    step,
    change: own ?? open[0] ?? null,
  };
}

export function correlatedAttribute({ kind, subject, share, otherShare }: Difference): CorrelatedAttribute {
  const [key, value] = kind === "attribute" ? splitWhere(subject) : [kind.replace("_", " "), subject];
  return { attribute: key === "user.id" ? "user" : key, value, affected_share: share, healthy_share: otherShare };
}
