import type { Step } from "../../collector/api/schemas/steps.ts";
import { toneOf } from "../components/badges.tsx";
import { Icon } from "../components/icon.tsx";
import { shortText } from "../components/text.tsx";
import { duration, format, UNKNOWN } from "../format.ts";
import { hasFailed, type StepNode, stepsFrom, titleOf } from "./step-tree.ts";
import { costOfSteps } from "./totals.ts";

const MAX_INDENT = 8;
/** A check that follows the run more closely than this is not pointed out as late. */
const LATE_MS = 1000;

interface Props {
  id: string;
  node: StepNode;
  totalMs: number;
  isSelected: boolean;
  isCollapsed: boolean;
  onSelect(): void;
  onToggle(): void;
}

/** A short text that distinguishes the step from others with the same name. */
function previewOf({ kind, content, outcome, error_message, error_class, http_status, detail }: Step): string {
  if (kind === "model" && outcome === "error") return `${http_status ?? ""} ${error_class}`;
  if (error_message) return error_message;
  if (kind === "route") return detail.chosen ? `answered by ${detail.chosen}` : "no model answered";
  if (kind === "check" || kind === "approval") return outcome;
  const reply = content?.reply;
  if (reply?.role === "assistant" && reply.toolCalls.length > 0)
    return `→ ${reply.toolCalls.map(({ name }) => name).join(", ")}`;
  return reply?.text ?? content?.input ?? (kind === "other" ? content?.output : "") ?? "";
}

export function WaterfallRow({ id, node, totalMs, isSelected, isCollapsed, onSelect, onToggle }: Props) {
  const { step, span, depth, children, findings, recovery } = node;
  const percent = (ms: number) => (totalMs > 0 ? Math.min(100, Math.max(0, (100 * ms) / totalMs)) : 0);
  const left = percent(step.offset_ms);
  const width = percent(step.offset_ms + (step.duration_ms ?? 0)) - left;
  const shape = step.duration_ms === null ? "untimed" : hasFailed(step) ? "failed" : "";
  const delayMs = step.kind === "check" && totalMs > 0 ? step.offset_ms - totalMs : 0;
  // A collapsed row stands for the steps that it hides, so the column always adds up to the run's cost.
  const cost = costOfSteps(isCollapsed ? stepsFrom(node) : [step]);
  const labels = new Map(findings.map((finding) => [finding.label, toneOf(finding)]));
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys
    <div
      id={id}
      role="treeitem"
      aria-level={depth + 1}
      aria-selected={isSelected}
      aria-expanded={children.length > 0 ? !isCollapsed : undefined}
      class={`step kind-${span ? "span" : step.kind}`}
      style={{ "--depth": Math.min(depth, MAX_INDENT) }}
      onClick={onSelect}
    >
      <span class="label">
        {children.length > 0 ? (
          <button type="button" class="bare toggle" tabIndex={-1} aria-label="Collapse or expand" onClick={onToggle}>
            <Icon name={isCollapsed ? "right" : "down"} />
          </button>
        ) : (
          <span class="toggle" />
        )}
        <Icon name={span?.category ?? step.kind} />
        <span class="name clip">{shortText(titleOf(step))}</span>
        {recovery && <span class="tag active">{recovery}</span>}
        {step.effect === "write" && <span class="tag">write</span>}
        <span class={`preview clip ${hasFailed(step) ? "critical" : "faint"}`}>
          {shortText(previewOf(step))}
          {delayMs >= LATE_MS && `, ${duration(delayMs)} after the run`}
        </span>
        {[...labels].map(([label, tone]) => (
          <span key={label} class={`tag clip ${tone}`} title={label}>
            {label}
          </span>
        ))}
      </span>
      <span class="number faint">{format(step.duration_ms, "ms")}</span>
      <span class="number faint cost" title={cost === UNKNOWN ? "The cost is unknown" : undefined}>
        {cost}
      </span>
      <span class="track">
        <span class={`bar ${shape}`} style={{ left: `${left}%`, width: `${width}%` }} />
      </span>
    </div>
  );
}
