/** Reads the steps that the GenAI conventions do not define: routes, checks, approvals and feedback. */
import { GEN_AI, RUNLIGHT } from "../contract/attributes.ts";
import type { Difference } from "../contract/state.ts";
import { readJudgement } from "../judge/record.ts";
import type { Attributes } from "../otlp/attributes.ts";
import type { KindFields } from "../runs/observation.ts";
import { asArray, asObject, isShallow } from "./content/json.ts";
import { anyDialect } from "./dialect.ts";
import { firstNonNegative, oneOf } from "./fields/names.ts";
import { stringListOf } from "./fields/run-metadata.ts";

const DIFFERENCE_KINDS: unknown[] = ["missing_effect", "wrong_value", "extra_effect"];

function isDifference(value: unknown): value is Difference {
  const { path, kind } = asObject(value);
  return typeof path === "string" && DIFFERENCE_KINDS.includes(kind) && isShallow(value);
}

function check(attributes: Attributes, name: string): KindFields {
  const listed = attributes.json(RUNLIGHT.checkDifferences);
  return {
    kind: "check",
    check: attributes.text(RUNLIGHT.checkName) ?? name,
    passed: attributes.boolean(RUNLIGHT.checkPassed) ?? (Array.isArray(listed) ? listed.length === 0 : undefined),
    constraint: attributes.boolean(RUNLIGHT.checkConstraint) || undefined,
    differences: asArray(listed).filter(isDifference),
    targetRunId: attributes.text(RUNLIGHT.targetRunId) || undefined,
  };
}

function feedback(attributes: Attributes): KindFields {
  const rating = firstNonNegative(attributes, [RUNLIGHT.feedbackRating]);
  return {
    kind: "feedback",
    feedback: {
      rating: rating !== undefined && rating <= 1 ? rating : undefined,
      overridden: attributes.boolean(RUNLIGHT.feedbackOverridden),
      reviewMs: firstNonNegative(attributes, [RUNLIGHT.feedbackReviewMs]),
      fixMs: firstNonNegative(attributes, [RUNLIGHT.feedbackFixMs]),
      switchMs: firstNonNegative(attributes, [RUNLIGHT.feedbackSwitchMs]),
    },
    comment: attributes.text(RUNLIGHT.feedbackComment) || undefined,
    judgement: readJudgement(attributes),
    targetRunId: attributes.text(RUNLIGHT.targetRunId) || undefined,
  };
}

const route = (attributes: Attributes): KindFields => ({
  kind: "route",
  candidates: stringListOf(attributes, RUNLIGHT.routeCandidates),
  failed: stringListOf(attributes, RUNLIGHT.routeFailed),
  chosen: attributes.text(RUNLIGHT.routeChosen),
  reason: attributes.text(RUNLIGHT.routeReason),
});

const approval = (attributes: Attributes, name: string): KindFields => ({
  kind: "approval",
  tool: attributes.text(GEN_AI.toolName) ?? name.replace(/^approv(?:al |e |e$)/, ""),
  callId: attributes.text(GEN_AI.toolCallId),
  approvalId: attributes.text(RUNLIGHT.approvalId),
  decision: oneOf(["approved", "refused"], attributes.text(RUNLIGHT.approvalDecision)) ?? "pending",
  decider: attributes.text(RUNLIGHT.approvalDecider) ?? "",
  byPerson: true,
});

const READERS = new Map<string | undefined, typeof check>(Object.entries({ check, feedback, route, approval }));

export const runlight = anyDialect({
  name: "runlight",
  matchesByValue: true,
  matches: ({ attributes }) => READERS.has(attributes.text(RUNLIGHT.kind)),
  read(record) {
    const name = record.signal === "span" ? record.name : record.eventName;
    return READERS.get(record.attributes.text(RUNLIGHT.kind))?.(record.attributes, name);
  },
});
