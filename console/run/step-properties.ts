import type { Step } from "../../collector/api/schemas/steps.ts";
import { speakerOf } from "../../src/output/steps.ts";
import { isBillable } from "../../src/runs/billable.ts";
import { duration, format, humanize } from "../format.ts";
import type { Property } from "./properties.tsx";

const COST_SOURCES: Record<string, string> = {
  operator: "your configured price",
  billed: "as billed",
  list: "list price",
  emitter: "the sender's estimate",
};

const listed = (value: unknown): string => (Array.isArray(value) ? value.join(", ") : String(value ?? ""));
const part = (amount: number | null, name: string): string => (amount ? ` (${format(amount, "count")} ${name})` : "");
const source = ({ cost_source }: Step): string => (cost_source ? ` (${COST_SOURCES[cost_source]})` : "");

const spendingProperties = (step: Step): Property[] => [
  ["Input tokens", format(step.input_tokens, "count") + part(step.cached_input_tokens, "cached")],
  ["Output tokens", format(step.output_tokens, "count") + part(step.reasoning_tokens, "reasoning")],
  ["Service tier", step.service_tier],
  ["Cost", (step.cost_is_partial ? "≥ " : "") + format(step.cost_usd, "usd") + source(step)],
];

function modelProperties(step: Step): Property[] {
  const request: Property[] = [
    ["Model", speakerOf(step) && step.model],
    ["Provider", step.provider],
    ["Requested model", step.request_model !== step.model && step.request_model],
    ["Attempt", (step.attempt ?? 1) > 1 && step.attempt],
  ];
  if (step.outcome !== "error") return [...request, ["Time to first token", format(step.time_to_first_token_ms, "ms")]];
  return [
    ...request,
    ["Error class", step.error_class],
    ["Can a retry help?", step.retryable === null ? format(null, "text") : step.retryable ? "yes" : "no"],
    ["Retry after", step.retry_after_ms !== null && duration(step.retry_after_ms)],
  ];
}

export function stepProperties(step: Step): Property[] {
  const { detail } = step;
  return [
    ["Outcome", humanize(step.outcome)],
    ["Start in the run", step.duration_ms !== null && step.offset_ms >= 0 && `+${duration(step.offset_ms)}`],
    [step.kind === "approval" ? "Waited" : "Duration", format(step.duration_ms, "ms")],
    ["Agent", step.kind !== "agent" && step.step_agent],
    ...(step.kind === "model" ? modelProperties(step) : []),
    ...(isBillable(step) ? spendingProperties(step) : []),
    ["Effect", step.effect],
    ["Candidate models", listed(detail.candidates)],
    ["Failed models", listed(detail.failed)],
    ["Answered by", listed(detail.chosen)],
    ["Reason", listed(detail.reason)],
    ["Decided by", listed(detail.decider)],
    ["Score", [listed(detail.score), listed(detail.score_label)].join(" ").trim()],
    ["Kind of check", Boolean(detail.constraint) && "constraint"],
  ];
}
