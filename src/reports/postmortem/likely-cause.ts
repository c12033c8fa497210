import { labelEntry } from "../../detectors/catalogue.ts";
import { CHANGE_KINDS, type Change } from "./changes.ts";
import type { Dependency } from "./dependencies.ts";
import type { FirstCause } from "./first-causes.ts";

export interface Cause {
  kind: Change["kind"] | "provider" | "gateway" | "tool" | "attacker" | "agent" | "unknown";
  /** Of the release, the provider, the tool… `""` where it is not known. */
  name: string;
  /** The finding that most affected runs share, and the step where it began. */
  label: string;
  step: string;
  /** The change that is the cause; or, for other kinds, one that came at the same time and is not ruled out. */
  change: Change | null;
}

/** Changes that came together explain the same runs, so among those that fit as well the widest is named. */
function likeliest(changes: Change[], bearings: Change["bearing"][]): Change | undefined {
  const suspects = changes.filter(({ bearing }) => bearings.includes(bearing));
  const best = Math.max(...suspects.map(({ evidence }) => evidence));
  return suspects
    .filter(({ evidence }) => evidence >= best - 2)
    .sort((a, b) => CHANGE_KINDS.indexOf(a.kind) - CHANGE_KINDS.indexOf(b.kind))[0];
}

/** In order: a change that a comparison convicts, whoever the findings blame, and a change that merely coincides. */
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
  // Calls that a tool used to accept and now rejects are blamed on the agent one by one, but it is the tool that moved.
  if (first && tool && labelEntry(first.label)?.cluster === "tool_use") return cause("tool", tool);
  if (first) return cause(labelEntry(first.label)?.symptom ? "unknown" : "agent");

  const slow = dependencies.find(({ worse_in }) => worse_in === "latency");
  if (!slow) return cause("unknown");
  return slow.kind === "tool" ? cause("tool", slow.name) : cause("provider", slow.provider || slow.name);
}
