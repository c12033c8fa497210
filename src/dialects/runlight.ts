/** The steps that the conventions have no word for: routes, checks, approvals and feedback. */
import { GEN_AI, RUNLIGHT } from "../contract/attributes.ts";
import type { Difference } from "../contract/state.ts";
import type { Attributes } from "../otlp/attributes.ts";
import type { Reading } from "../runs/observation.ts";
import { fieldsOf, isShallow, listOf } from "./content/json.ts";
import { anyDialect } from "./dialect.ts";
import { amount, oneOf } from "./fields/names.ts";
import { namesIn } from "./fields/run-metadata.ts";

const DIFFERENCE_KINDS: unknown[] = ["missing_effect", "wrong_value", "extra_effect"];

function isDifference(value: unknown): value is Difference {
  const { path, kind } = fieldsOf(value);
  return typeof path === "string" && DIFFERENCE_KINDS.includes(kind) && isShallow(value);
}

function check(attributes: Attributes, name: string): Reading {
  const listed = attributes.json(RUNLIGHT.checkDifferences);
  return {
    kind: "check",
    check: attributes.text(RUNLIGHT.checkName) ?? name,
    passed: attributes.boolean(RUNLIGHT.checkPassed) ?? (Array.isArray(listed) ? listed.length === 0 : undefined),
    constraint: attributes.boolean(RUNLIGHT.checkConstraint) || undefined,
    differences: listOf(listed).filter(isDifference),
    targetRunId: attributes.text(RUNLIGHT.targetRunId) || undefined,
  };
}

function feedback(attributes: Attributes): Reading {
  const rating = amount(attributes, [RUNLIGHT.feedbackRating]);
  return {
    kind: "feedback",
    feedback: {
      rating: rating !== undefined && rating <= 1 ? rating : undefined,
      overridden: attributes.boolean(RUNLIGHT.feedbackOverridden),
      reviewMs: amount(attributes, [RUNLIGHT.feedbackReviewMs]),
      fixMs: amount(attributes, [RUNLIGHT.feedbackFixMs]),
      switchMs: amount(attributes, [RUNLIGHT.feedbackSwitchMs]),
    },
    targetRunId: attributes.text(RUNLIGHT.targetRunId) || undefined,
  };
}

const route = (attributes: Attributes): Reading => ({
  kind: "route",
  candidates: namesIn(attributes, RUNLIGHT.routeCandidates),
  failed: namesIn(attributes, RUNLIGHT.routeFailed),
  chosen: attributes.text(RUNLIGHT.routeChosen),
  reason: attributes.text(RUNLIGHT.routeReason),
});

const approval = (attributes: Attributes, name: string): Reading => ({
  kind: "approval",
  tool: attributes.text(GEN_AI.toolName) ?? name.replace(/^approv(?:al|e) /, ""),
  callId: attributes.text(GEN_AI.toolCallId),
  approvalId: attributes.text(RUNLIGHT.approvalId),
  decision: oneOf(["approved", "refused"], attributes.text(RUNLIGHT.approvalDecision)) ?? "pending",
  decider: attributes.text(RUNLIGHT.approvalDecider) ?? "",
  byPerson: true,
});

const READERS = new Map<string | undefined, typeof check>(Object.entries({ check, feedback, route, approval }));

export const runlight = anyDialect({
  name: "runlight",
  claims: ({ attributes }) => READERS.has(attributes.text(RUNLIGHT.kind)),
  read(record) {
    const name = record.signal === "span" ? record.name : record.eventName;
    return READERS.get(record.attributes.text(RUNLIGHT.kind))?.(record.attributes, name);
  },
});
