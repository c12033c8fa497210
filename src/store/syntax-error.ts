import { explainStatement, READING_STATEMENTS_ONLY } from "./sql-guard.ts";

const PREFIX_BYTES = explainStatement("").length;
const BEFORE_FIRST_WORD = /^(?:[\s(]|(?:--|#)[^\n]*|\/\*.*?\*\/)*/s;
const FIRST_WORDS = /^(SELECT|WITH|FROM|DESC|DESCRIBE|EXPLAIN|SHOW)\b/i;

/**
 * Rewrites ClickHouse's syntax error about `explainStatement(sql)` as one about `sql`. ClickHouse counts bytes from the
 * start of that statement, and a person counts the characters of what they wrote.
 */
export function syntaxErrorIn(sql: string, message: string): string {
  const lead = BEFORE_FIRST_WORD.exec(sql)?.[0] ?? "";
  // ClickHouse takes a misspelt first word for a setting of EXPLAIN, and would blame the word after it.
  if (!FIRST_WORDS.test(sql.slice(lead.length)))
    return `Syntax error: failed at position ${[...lead].length + 1}: ${READING_STATEMENTS_ONLY}`;

  const reported = /failed at position (\d+)/.exec(message);
  if (!reported) return message;
  const offset = Math.max(0, Number(reported[1]) - 1 - PREFIX_BYTES);
  const before = [...Buffer.from(sql).subarray(0, offset).toString()];
  const column = before.length - before.lastIndexOf("\n");
  return message
    .replace(reported[0], `failed at position ${before.length + 1}`)
    .replace(/\(line (\d+), col \d+\)/, `(line $1, col ${column})`);
}
