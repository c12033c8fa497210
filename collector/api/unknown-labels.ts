import { labelEntry } from "../../src/detectors/catalogue.ts";
import type { Policy } from "../../src/detectors/policy.ts";
import type { RunSelection } from "../../src/runs/run-filter.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";

/**
 * A misspelt label matches no run, which looks like good news. Stored runs are searched too, because they may have a
 * label from an earlier policy.
 */
export async function warnOfUnknownLabels(
  labels: string[],
  policy: Policy,
  sql: Sql,
): Promise<{ warnings?: string[] }> {
  const scopes = [policy, ...Object.values(policy.agents ?? {})];
  const rules = scopes.flatMap((scope) => [...(scope.labels ?? []), ...(scope.scores ?? [])]);
  const warnings: string[] = [];
  for (const label of new Set(labels)) {
    if (label === "" || labelEntry(label) || rules.some((rule) => rule.label === label)) continue;
    const { rows } = await sql("SELECT 1 FROM runs WHERE has(labels, {label:String}) LIMIT 1", { label });
    if (rows.length === 0)
      warnings.push(
        `no label is named "${label}": it is not built in, the policy does not define it, and no stored run has it`,
      );
  }
  return warnings.length > 0 ? { warnings } : {};
}

/** The warnings about the labels that a selection of runs names. */
export async function labelWarnings(
  { label = [], cause = [] }: RunSelection,
  policy: Policy,
  sql: Sql,
): Promise<{ warnings?: string[] }> {
  return warnOfUnknownLabels([label, cause].flat(), policy, sql);
}
