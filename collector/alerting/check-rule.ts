import { UserError } from "../../src/input/errors.ts";
import { QueryTimeoutError, type Sql, type SqlResult } from "../../src/store/read-only-sql.ts";
import { QueryError } from "../../src/store/sql-guard.ts";
import { waitAtMost } from "../runtime/wait-at-most.ts";
import { ruleLabels } from "./labels.ts";
import type { Rule } from "./rules.ts";

export const PLACEHOLDER = /\{\{ ?([^{} ]+) ?\}\}/g;

const START_WAIT_MS = 5000;

/** Returns why a rule with these columns cannot work as its author meant, or undefined. */
export function columnError(rule: Rule, columns: SqlResult["columns"]): string | undefined {
  const names = columns.map(({ name }) => name);
  const { summary = "" } = rule;
  const ownLabels = Object.keys(ruleLabels(rule));
  const reserved = names.find((name) => ownLabels.includes(name));
  if (reserved) return `Runlight sets the label ${reserved} itself, so give that column another name`;
  const missing = [...summary.matchAll(PLACEHOLDER)].find(([, name = ""]) => ![...names, ...ownLabels].includes(name));
  return missing && `its summary has ${missing[0]}, but its columns are ${names.join(", ")}`;
}

/**
 * Returns what is wrong with a rule of the user's, or undefined. It reads no data, so the answer does not depend on
 * what is stored. It throws if ClickHouse cannot tell.
 */
export async function checkRule(rule: Rule, sql: Sql): Promise<string | undefined> {
  try {
    const describe = `DESCRIBE (\n${rule.sql.replace(/;$/, "")}\n)`;
    return columnError(rule, (await sql<SqlResult["columns"][number]>(describe, {}, "alert")).rows);
  } catch (error) {
    if (error instanceof QueryError && !(error instanceof QueryTimeoutError)) return error.message;
    throw error;
  }
}

/**
 * Stops the start for a rule that can never work. An outage of ClickHouse must not stop it, so a rule that cannot be
 * checked in time passes, and raises `rule-failing` later if it is wrong.
 */
export async function assertValidRules(rules: Rule[], sql: Sql): Promise<void> {
  const errors: string[] = [];
  const checkAll = async () => {
    for (const rule of rules.filter(({ origin }) => origin === "own")) {
      const error = await checkRule(rule, sql);
      const place = rule.project ? ` of the project ${rule.project}` : "";
      if (error) errors.push(`the alert rule ${rule.id}${place} cannot run: ${error}`);
    }
  };
  await waitAtMost(
    START_WAIT_MS,
    checkAll().catch(() => {}),
  );
  if (errors.length > 0) throw new UserError(errors.join("; "));
}
