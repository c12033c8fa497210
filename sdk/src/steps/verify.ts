import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { compareStates, type Difference, type States } from "../../../src/contract/state.ts";
import { currentParent, scopes } from "../context/scope.ts";
import { interceptor } from "../interceptor.ts";
import { redactStrings, scrub } from "../privacy/scrub.ts";
import type { Verification } from "../replay/protocol.ts";
import { settings } from "../settings.ts";
import { Span } from "../tracing/span.ts";
import { safely, warn } from "../warn.ts";
import { targetOf } from "./feedback.ts";

export interface VerifyOptions {
  /** The check is a rule that the agent must keep, not the goal of its task. */
  constraint?: boolean;
  /** The run that the check belongs to, for a check that is made outside it. */
  runId?: string;
}

const MAX_DIFFERENCES = 100;
const MAX_VALUE_LENGTH = 2000;

/**
 * Records whether the run did its job, by comparing states or from a plain boolean. A failed check does not throw.
 *
 *     await verify("order refunded", { before, after, expected: { ...before, status: "refunded" } });
 *     await verify("stayed under the limit", amount <= 100, { constraint: true });
 */
export function verify(name: string, check: States | boolean, { constraint, runId }: VerifyOptions = {}): Verification {
  const isStates = typeof check === "object" && check !== null && "after" in check && "expected" in check;
  if (typeof name !== "string" || name === "" || !(isStates || typeof check === "boolean")) {
    throw new TypeError("verify needs a name, and a boolean or { before, after, expected }");
  }
  const target = runId === undefined ? undefined : targetOf("verify", runId);
  const found = typeof check === "boolean" ? [] : compareStates(check);
  const computed = { passed: typeof check === "boolean" ? check : found.length === 0, differences: found };
  const verdict = interceptor.verdict(name, computed, isStates);
  if (!verdict) return computed;
  const { passed, differences } = verdict;

  const scope = target ? undefined : scopes.getStore();
  const span = new Span(`verify ${name}`, target ? undefined : currentParent(scope));
  if (!target && !span.parent)
    warn("verify", `verify("${name}") belongs to no run. Call it inside run(), or give it a runId.`);
  span.isInsideRun = scope?.run !== undefined;
  span.setAll(scope?.run?.stepAttributes);
  span.set(RUNLIGHT.kind, "check");
  span.set(RUNLIGHT.targetRunId, target);
  span.set(RUNLIGHT.checkName, name);
  span.set(RUNLIGHT.checkPassed, passed);
  span.set(RUNLIGHT.checkConstraint, constraint || undefined);
  if (differences.length > 0)
    span.set(
      RUNLIGHT.checkDifferences,
      safely(() => describe(differences)),
    );
  // The collector takes a span with a remote parent for the end of a run, and a check does not end one.
  if (span.parent?.isRemote) span.parent = { ...span.parent, isRemote: false };
  safely(() => span.end());
  return { passed, differences };
}

function describe(differences: Difference[]): string {
  // The first difference of each kind comes first, so that the limit drops no kind, and with it no label.
  const firsts = new Map(differences.toReversed().map((difference) => [difference.kind, difference]));
  const kept = [...new Set([...[...firsts.values()].reverse(), ...differences])].slice(0, MAX_DIFFERENCES);
  const { content } = settings();
  const described = kept.map(({ path, kind, before, expected, after }) =>
    content
      ? { path, kind, before: truncated(before), expected: truncated(expected), after: truncated(after) }
      : { path, kind },
  );
  return scrub(JSON.stringify(described));
}

function truncated(value: unknown): unknown {
  const json = JSON.stringify(value, redactStrings);
  if (json === undefined) return undefined;
  return json.length > MAX_VALUE_LENGTH ? `${scrub(json).slice(0, MAX_VALUE_LENGTH)}… [cut]` : JSON.parse(json);
}
