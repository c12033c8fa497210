import { labelEntry } from "../../src/detectors/catalogue.ts";
import type { Policy } from "../../src/detectors/policy.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";

/** Part of a reply. It is absent when there is nothing to say. */
export interface Warned {
  warnings?: string[];
}

/** A slip in a label matches nothing, which reads as good news. One from an earlier policy may still be stored. */
export async function warnOfUnknownLabels(labels: string[], policy: Policy, sql: Sql): Promise<Warned> {
  const scopes = [policy, ...Object.values(policy.agents ?? {})];
  const rules = scopes.flatMap((scope) => [...(scope.labels ?? []), ...(scope.scores ?? [])]);
  const warnings: string[] = [];
  for (const label of new Set(labels)) {
    if (label === "" || labelEntry(label) || rules.some((rule) => rule.label === label)) continue;
    const { rows } = await sql("SELECT 1 FROM runs WHERE has(labels, {label:String}) LIMIT 1", { label });
    if (rows.length === 0)
      warnings.push(`no label is named "${label}": it is not built in, not in the policy and on no stored run`);
  }
  return warnings.length > 0 ? { warnings } : {};
}
