import { labelEntry } from "../../detectors/catalogue.ts";
import { CHANGE_KINDS, type Change } from "./changes.ts";
import type { Dependency } from "./dependencies.ts";
import type { FirstCause } from "./first-causes.ts";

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

/** Simultaneous changes explain the same runs. Among those that fit about equally well, the broadest kind is chosen. */
function likeliest(changes: Change[], assessments: Change["bearing"][]): Change | undefined {
  const suspects = changes.filter(({ bearing }) => assessments.includes(bearing));
  const best = Math.max(...suspects.map(({ evidence }) => evidence));
  return suspects
    .filter(({ evidence }) => evidence >= best - 2)
    .sort((a, b) => CHANGE_KINDS.indexOf(a.kind) - CHANGE_KINDS.indexOf(b.kind))[0];
}

/**
 * Prefers a change that a comparison confirms, then the party that the findings blame, and then a change that only
 * coincides.
 */
export function likelyCause(first: FirstCause | undefined, changes: Change[], dependencies: Dependency[]): Cause {
  const confirmed = likeliest(changes, ["only_this", "ended_with_it"]);
  const change = confirmed ?? likeliest(changes, ["began_with_it"]) ?? null;
  const step = first && first.step_share >= 0.5 && ["tool", "model"].includes(first.step_kind) ? first.step_name : "";
  const cause = (kind: Cause["kind"], name = ""): Cause => ({ kind, name, label: first?.label ?? "", step, change });
  const tool = first?.step_kind === "tool" ? step : "";

  if (confirmed) return cause(confirmed.kind, confirmed.value);
  if (first?.blame === "provider") {
    const failing = dependencies.find(({ kind, worse_in }) => kind === "model" && worse_in === "errors");
    return cause("provider", failing?.provider || step);
  }
  if (first?.blame === "gateway" || first?.blame === "attacker") return cause(first.blame);
  if (first?.blame === "tool") return cause("tool", tool);
  if (change) return cause(change.kind, change.value);
  // Each rejected tool call is blamed on the agent, but when a tool starts to reject calls, it is the tool that
  // changed.
  if (first && tool && labelEntry(first.label)?.cluster === "tool_use") return cause("tool", tool);
  if (first) return cause(labelEntry(first.label)?.symptom ? "unknown" : "agent");

  const slow = dependencies.find(({ worse_in }) => worse_in === "latency");
  if (!slow) return cause("unknown");
  return slow.kind === "tool" ? cause("tool", slow.name) : cause("provider", slow.provider || slow.name);
}
