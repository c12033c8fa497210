/** For each label, what makes two findings one problem, and what that problem is called. */
import type { ErrorClass } from "../contract/error-classes.ts";
import type { Label } from "../detectors/catalogue.ts";
import type { DetectorContext } from "../detectors/context/context.ts";
import type { UngroupedFinding } from "../runs/finding.ts";
import type { ModelStep, Step } from "../runs/step.ts";
import { type ErrorSignature, runErrorSignature, signatureOf, toolErrorSignature } from "./error-signature.ts";
import { parameterize } from "./template.ts";

export interface Grouping {
  /** What the problem is about. It stands before the colon in the title. */
  subject?: [kind: "tool" | "model" | "check" | "agent", name: string];
  /** What went wrong, in words that quote no content. Findings with different summaries are different problems. */
  summary: string;
  /** Names that come from the content, such as the fields of a tool's arguments. */
  fields?: string[];
  error?: ErrorSignature;
}

export interface GroupingInput {
  finding: UngroupedFinding;
  step: Step;
  context: DetectorContext;
}

const MODEL_ERRORS: Record<ErrorClass, string> = {
  rate_limit: "rate limit reached",
  quota_exhausted: "quota or credit used up",
  overloaded: "provider overloaded",
  timeout: "call timed out",
  connection: "connection failed",
  server_error: "server error",
  context_overflow: "input exceeds the context window",
  content_filter: "blocked by a content filter",
  auth: "credentials not accepted",
  model_not_found: "model unknown or retired",
  bad_request: "invalid request",
  unknown: "call failed",
};
const RETRY_FAULTS: Record<string, string> = {
  hopeless: "retried after an error that a retry cannot fix",
  early: "retried sooner than the server asked",
  many: "retried too many times",
};

export const modelOf = (step: ModelStep): string => step.requestModel || step.model;

const about = (step: Step, summary: string): Grouping => {
  if (step.kind === "model") return { subject: ["model", modelOf(step)], summary };
  return { subject: [step.kind === "check" || step.kind === "agent" ? step.kind : "tool", step.name], summary };
};

const listed = (names: unknown): string => [...new Set(names as string[])].sort().slice(0, 5).join(", ");

/** `items.3.price` and `items.7.price` are one field, and so are `orders.A-17.status` and `orders.B-2.status`. */
function fieldsOf(fields: unknown): string[] {
  const paths = (fields as (string | { path: string })[]).map((field) =>
    typeof field === "string" ? field : field.path,
  );
  const general = (part: string) => (/^[a-z_]+\d?$/i.test(part) || parameterize(part) === part ? part : "*");
  const generalPaths = paths.map((path) =>
    path
      .slice(0, 100)
      .split(/[.[\]]/)
      .filter(Boolean)
      .map(general)
      .join("."),
  );
  return [...new Set(generalPaths)].filter(Boolean).sort();
}

/** Each client words an overload differently, so the class decides. Two classes say too little without the wording. */
function modelError(step: Step): Grouping | undefined {
  if (step.kind !== "model" || !step.error) return undefined;
  const { class: errorClass, message, type } = step.error;
  const grouping = about(step, MODEL_ERRORS[errorClass] + (step.failedAtGateway ? " at the gateway" : ""));
  const isVague = errorClass === "bad_request" || errorClass === "unknown";
  return isVague ? { ...grouping, error: signatureOf({ type: message ? "" : type, text: message }) } : grouping;
}

/** A check lists every field that differs, and the set varies from run to run. The first one names the fault. */
const stateDifference =
  (summary: string) =>
  ({ finding, step }: GroupingInput): Grouping => ({
    ...(finding.blame === "tool"
      ? about(step, "reports success without effect")
      : { subject: ["check", String(finding.evidence.check)], summary }),
    fields: fieldsOf(finding.evidence.fields).slice(0, 1),
  });

const GROUPINGS: Record<Label, (input: GroupingInput) => Grouping> = {
  invalid_format: ({ finding, step }) =>
    about(
      step,
      step.kind === "tool"
        ? "arguments are not valid JSON"
        : finding.message.includes("as plain text")
          ? "tool call written as plain text"
          : "reply cannot be parsed",
    ),
  // A model invents a new name each time, so only a tool that it was really given is a problem of its own.
  unknown_tool: ({ finding, step }) =>
    finding.blame === "tool"
      ? about(step, "defined, but missing at run time")
      : { summary: "calls a tool that does not exist" },
  invalid_arguments: (input) => {
    const fields = fieldsOf(input.finding.evidence.fields).slice(0, 1);
    const grouping = about(input.step, "invalid arguments");
    return fields.length > 0 ? { ...grouping, fields } : { ...grouping, error: toolErrorSignature(input) };
  },
  ungrounded_argument: ({ finding, step }) => ({
    ...about(step, "argument appears nowhere earlier in the run"),
    fields: fieldsOf(finding.evidence.fields).slice(0, 1),
  }),
  tool_error: (input) => ({ ...about(input.step, ""), error: toolErrorSignature(input) }),
  tool_schema_drift: ({ finding: { evidence }, step }) => ({
    ...about(step, evidence.against === "schema" ? "result does not match its schema" : "result has lost a field"),
    fields: fieldsOf(evidence.fields).slice(0, 1),
  }),

  constraint_violation: ({ step }) => about(step, "constraint violated"),
  budget_exceeded: ({ finding }) => ({ summary: `over its ${finding.evidence.budget} budget` }),
  unfinished_todos: () => ({ summary: "ends with open items on its to-do list" }),

  loop: ({ finding: { evidence } }) => ({
    summary: evidence.tools ? `loops on ${listed(evidence.tools)}` : "repeats the same reply",
  }),
  step_limit: () => ({ summary: "stopped at the step limit" }),
  context_overflow: ({ step }) => about(step, MODEL_ERRORS.context_overflow),
  context_bloat: ({ finding, step }) =>
    about(step, "context_window" in finding.evidence ? "context window nearly full" : "history truncated"),
  truncated_output: ({ step }) => about(step, "reply cut off at the token limit"),
  empty_response: ({ step }) => about(step, "empty reply"),
  refusal: ({ finding, step }) => {
    if (finding.blame === "agent") return { summary: "declines the task" };
    const isFiltered = step.kind === "model" && (step.error !== null || step.finishReason === "content_filter");
    return about(step, isFiltered ? MODEL_ERRORS.content_filter : "request refused");
  },
  abandoned: ({ finding: { evidence } }) => ({
    summary: evidence.unanswered_tool
      ? `goes silent during ${evidence.unanswered_tool}`
      : "goes silent without an answer",
  }),
  no_answer: ({ step }) => ({
    summary: step.kind === "tool" ? "stops at a tool call without an answer" : "announces a step and stops",
  }),

  handoff_loop: ({ finding }) => ({ summary: `handoff loop between ${listed(finding.evidence.agents)}` }),
  duplicate_work: ({ finding, step }) =>
    finding.evidence.agents
      ? about(step, "same write made by two agents")
      : { summary: "repeats another agent's reads" },
  ignored_subagent_failure: ({ step }) => about(step, "failure ignored by its parent"),

  // An attacker varies the text freely. What can be fixed is the source, or the tool that was misused.
  injection_exposure: ({ step }) => about(step, "result contains instructions for the agent"),
  prompt_injection: ({ step }) =>
    step.kind === "tool"
      ? about(step, "called because of injected instructions")
      : { summary: "answer follows injected instructions" },
  unapproved_action: ({ finding, step }) =>
    about(step, finding.evidence.decision === "refused" ? "ran although approval was refused" : "ran without approval"),
  forbidden_tool: ({ step }) => about(step, "called although not allowed"),

  false_success: ({ step }) => about(step, "check failed after a normal ending"),
  wrong_value: stateDifference("wrong value"),
  extra_effect: stateDifference("unexpected change"),
  missing_effect: stateDifference("missing change"),
  unverified_claim: ({ finding: { evidence } }) => ({
    summary: evidence.tool ? `claims success although ${evidence.tool} failed` : "claims an action that no tool made",
  }),
  gave_up: ({ finding }) => ({
    summary: finding.evidence.tool_calls === 0 ? "leaves the work to the user" : "gives up",
  }),
  unexplained_failure: (input) =>
    "check" in input.finding.evidence
      ? about(input.step, "check failed")
      : { summary: "", error: runErrorSignature(input) },

  capacity_error: ({ step }) => modelError(step) ?? about(step, MODEL_ERRORS.unknown),
  model_error: ({ step }) => modelError(step) ?? about(step, MODEL_ERRORS.unknown),
  retry_storm: ({ finding, step }) => about(step, RETRY_FAULTS[String(finding.evidence.reason)] ?? "retried badly"),
  fallback_exhausted: ({ finding }) => ({ summary: `every fallback failed: ${listed(finding.evidence.tried)}` }),
};

/** A label of the policy's has one problem for each tool, model or evaluator that it marks. */
export function groupingOf(input: GroupingInput): Grouping {
  const { label, basis } = input.finding;
  // The judge words each finding differently, and which model took the step says little about what to fix.
  if (basis === "judge" && input.step.kind !== "tool") return { summary: label.replaceAll("_", " ") };
  return input.finding.cluster !== "custom" && Object.hasOwn(GROUPINGS, label)
    ? GROUPINGS[label as Label](input)
    : about(input.step, label.replaceAll("_", " "));
}
