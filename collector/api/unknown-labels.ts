import { LABELS } from "../../src/detectors/catalogue.ts";
import type { Policy } from "../../src/detectors/policy.ts";
import { labelMeant } from "../../src/input/label-spelling.ts";
import type { RunSelection } from "../../src/runs/run-filter.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";

function definedLabels(policy: Policy): string[] {
  const scopes = [policy, ...Object.values(policy.agents ?? {})];
  const rules = scopes.flatMap((scope) => [...(scope.labels ?? []), ...(scope.scores ?? [])]);
  return [...Object.keys(LABELS), ...rules.flatMap((rule) => rule.label ?? [])];
}

/**
 * A misspelt label matches no run, which looks like good news. Stored runs are searched too, because they may have a
 * label from an earlier policy.
 */
export async function warnOfUnknownLabels(
  labels: string[],
  policy: Policy,
  sql: Sql,
): Promise<{ warnings?: string[] }> {
  const defined = definedLabels(policy);
  const warnings: string[] = [];
  for (const label of new Set(labels)) {
    const meant = labelMeant(label, defined);
    if (label === "" || label === meant) continue;
    const { rows } = await sql("SELECT 1 FROM runs WHERE has(labels, {label:String}) LIMIT 1", { label });
    if (rows.length > 0) continue;
    const advice = meant
      ? `write it as ${meant}`
      : "it is not built in, the policy does not define it, and no stored run has it";
    warnings.push(`no label is named "${label}": ${advice}`);
  }
  return warnings.length > 0 ? { warnings } : {};
}

/** The warnings about the labels that a selection of runs names, or searches for in another spelling. */
export async function labelWarnings(
  { label = [], cause = [], q = "" }: Pick<RunSelection, "label" | "cause" | "q">,
  policy: Policy,
  sql: Sql,
): Promise<{ warnings?: string[] }> {
  const { warnings = [] } = await warnOfUnknownLabels([label, cause].flat(), policy, sql);
  const meant = labelMeant(q, definedLabels(policy));
  if (meant && meant !== q)
    warnings.push(`a search for "${q}" does not match the label ${meant}: search for ${meant} to find its runs`);
  return warnings.length > 0 ? { warnings } : {};
}
