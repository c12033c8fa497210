import type { StepDetail } from "../../src/reports/run-detail.ts";
import { TONES } from "../components/badges.tsx";
import { Icon } from "../components/icon.tsx";
import { line } from "../components/text.tsx";
import { format } from "../format.ts";
import { hasFailed, type Node, titleOf } from "./step-tree.ts";

export const ROW_HEIGHT = 28;
const DEEPEST_INDENT = 8;

interface Props {
  id: string;
  node: Node;
  spanMs: number;
  isOpen: boolean;
  isFolded: boolean;
  onSelect(): void;
  onFold(): void;
}

/** What tells this step from its neighbours. */
function gistOf({ kind, content, outcome, error_message, error_class, http_status, detail }: StepDetail): string {
  if (kind === "model" && outcome === "error") return `${http_status ?? ""} ${error_class}`;
  if (error_message) return error_message;
  if (kind === "route") return detail.chosen ? `answered by ${detail.chosen}` : "no model answered";
  if (kind === "check" || kind === "approval") return outcome;
  const reply = content?.reply;
  if (reply?.role === "assistant" && reply.toolCalls.length > 0)
    return `→ ${reply.toolCalls.map(({ name }) => name).join(", ")}`;
  return reply?.text ?? content?.input ?? "";
}

export function WaterfallRow({ id, node, spanMs, isOpen, isFolded, onSelect, onFold }: Props) {
  const { step, depth, children, findings, recovery } = node;
  const share = (ms: number) => `${spanMs > 0 ? (100 * ms) / spanMs : 0}%`;
  const shape = step.duration_ms === null ? "untimed" : hasFailed(step) ? "failed" : "";
  const labels = new Map(findings.map(({ label, severity }) => [label, TONES[severity]]));
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys
    <div
      id={id}
      role="treeitem"
      aria-level={depth + 1}
      aria-selected={isOpen}
      aria-expanded={children.length > 0 ? !isFolded : undefined}
      class={`step kind-${step.kind}`}
      style={{ height: `${ROW_HEIGHT}px`, "--depth": Math.min(depth, DEEPEST_INDENT) }}
      onClick={onSelect}
    >
      <span class="label">
        {children.length > 0 ? (
          <button type="button" class="bare fold" tabIndex={-1} aria-label="Fold or unfold" onClick={onFold}>
            <Icon name={isFolded ? "right" : "down"} />
          </button>
        ) : (
          <span class="fold" />
        )}
        <Icon name={step.kind} />
        <span class="name clip">{line(titleOf(step))}</span>
        {recovery && <span class="tag active">{recovery}</span>}
        {step.effect === "write" && <span class="tag">write</span>}
        <span class={`gist clip ${hasFailed(step) ? "critical" : "faint"}`}>{line(gistOf(step))}</span>
        {[...labels].map(([label, tone]) => (
          <span key={label} class={`tag clip ${tone}`} title={label}>
            {label}
          </span>
        ))}
      </span>
      <span class="number faint">{format(step.duration_ms, "ms")}</span>
      <span class="track">
        <span class={`bar ${shape}`} style={{ left: share(step.offset_ms), width: share(step.duration_ms ?? 0) }} />
      </span>
    </div>
  );
}
