import { labelEntry } from "../../src/detectors/catalogue.ts";
import type { Policy } from "../../src/detectors/policy.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import { Refusal } from "../refusal.ts";

/** A slip in a label would match nothing, which reads as good news. One from an earlier policy may still be stored. */
export async function refuseMistypedLabels(labels: string[], policy: Policy, sql: Sql): Promise<void> {
  const scopes = [policy, ...Object.values(policy.agents ?? {})];
  const rules = scopes.flatMap((scope) => [...(scope.labels ?? []), ...(scope.scores ?? [])]);
  for (const label of labels) {
    if (label === "" || labelEntry(label) || rules.some((rule) => rule.label === label)) continue;
    const { rows } = await sql("SELECT 1 FROM runs WHERE has(labels, {label:String}) LIMIT 1", { label });
    if (rows.length === 0) {
      throw new Refusal(
        400,
        `no label is named "${label}": it is not built in, not in the policy and on no stored run`,
      );
    }
  }
}
