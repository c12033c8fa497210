/**
 * ClickHouse 25.8 leaves the definitions of windows out of a query's parse tree, so `sql-guard.ts` cannot see them. On
 * such a server they are checked in the text that `formatQuery` returns, which has no comments and one way to quote.
 */
import { FORBIDDEN_FUNCTIONS, QueryError } from "./sql-guard.ts";

export const MAY_HAVE_WINDOW = /over|window/i;
/** A server whose tree of this query has a `WindowDefinition` needs no further check. */
export const WINDOW_EXAMPLE = "SELECT count() OVER (ORDER BY 1)";

const TOKEN = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|\w+|\S/gs;
/** These begin a subquery, define a name for use elsewhere, make a parameter a name, or take a function that is not shown. */
const REFUSED_WORDS = /^(SELECT|AS|Identifier|APPLY)$/;
const IN_WORDS = /^(global)?(not)?(null)?in(IgnoreSet)?$/i;
const LITERAL = /^['\d-]/;

export function checkWindows(formatted: string): void {
  const tokens = formatted.match(TOKEN) ?? [];
  /** For each open bracket, whether it is a window's definition or lies within one. */
  const inWindow: boolean[] = [];
  for (const [index, token] of tokens.entries()) {
    const [before = "", next = "", afterNext = ""] = [tokens[index - 1], tokens[index + 1], tokens[index + 2]];
    // A named window is written `name AS (`. So is a named subquery, which the tree shows.
    const opensWindow = before === "OVER" || (before === "AS" && /^(PARTITION|ORDER|ROWS|RANGE|GROUPS)$/.test(next));
    const extendsWindow = before === "AS" && /^(PARTITION|ORDER|ROWS|RANGE|GROUPS)$/.test(afterNext);
    if (token === "(") inWindow.push(opensWindow || extendsWindow || inWindow.at(-1) === true);
    else if (token === ")") inWindow.pop();
    if (!inWindow.at(-1)) continue;

    const listsValues = token === "IN" && (next === "(" || next === "[") && LITERAL.test(afterNext);
    const word = token.replaceAll("`", "");
    if (REFUSED_WORDS.test(token) || FORBIDDEN_FUNCTIONS.test(word) || (IN_WORDS.test(word) && !listsValues))
      throw new QueryError(
        `on this version of ClickHouse, ${word} is not allowed in a window's definition: compute the value in a subquery`,
      );
  }
}
