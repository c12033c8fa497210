import { LABELS } from "../../src/detectors/catalogue.ts";
import { labelMeant } from "../../src/input/label-spelling.ts";
import { allQuestions } from "../../src/judge/questions.ts";
import type { RunSelection } from "../../src/runs/run-filter.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { Config } from "../config.ts";

type Definitions = Pick<Config, "policy" | "judge">;

function definedLabels({ policy, judge }: Definitions): string[] {
  const scopes = [policy, ...Object.values(policy.agents ?? {})];
  const rules = scopes.flatMap((scope) => [...(scope.labels ?? []), ...(scope.scores ?? [])]);
  return [
    ...Object.keys(LABELS),
    ...[...rules, ...(judge ? allQuestions(judge) : [])].flatMap((rule) => rule.label ?? []),
  ];
}

/**
 * A misspelt label matches no run, which looks like good news. Stored runs are searched too, because they may have a
 * label from an earlier policy.
 */
export async function warnOfUnknownLabels(
  labels: string[],
  config: Definitions,
  sql: Sql,
): Promise<{ warnings?: string[] }> {
  const defined = definedLabels(config);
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
  config: Definitions,
  sql: Sql,
): Promise<{ warnings?: string[] }> {
  const { warnings = [] } = await warnOfUnknownLabels([label, cause].flat(), config, sql);
  const meant = labelMeant(q, definedLabels(config));
  if (meant && meant !== q)
    warnings.push(`a search for "${q}" does not match the label ${meant}: search for ${meant} to find its runs`);
  return warnings.length > 0 ? { warnings } : {};
}
