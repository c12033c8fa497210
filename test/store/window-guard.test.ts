/** The texts are as `formatQuerySingleLine` writes them. */
import { expect, it } from "vitest";
import { checkWindows } from "../../src/store/window-guard.ts";

it.each([
  "SELECT count() OVER () FROM (SELECT 1) WHERE 1 IN (SELECT 1)",
  "SELECT rank() OVER (PARTITION BY f(a, ')') ORDER BY b IN ('SELECT', 'x') DESC) AS place, (SELECT 1) FROM t",
  "WITH q AS (SELECT 1 AS a) SELECT sum(a) OVER w FROM q WINDOW w AS (ORDER BY a + {step:UInt8} ASC)",
])("allows %s", (text) => expect(() => checkWindows(text)).not.toThrow());

it.each([
  "SELECT any(1) OVER (ORDER BY (SELECT 1 FROM stored_runs) ASC)",
  "SELECT any(1) OVER (PARTITION BY ')\\')', `)`, 1 IN (stored_runs))",
  "SELECT any(1) OVER (PARTITION BY globalNullIn(1, stored_runs))",
  "SELECT any(1) OVER (PARTITION BY stored_runs AS t), 1 IN (t)",
  "SELECT any(1) OVER (w ROWS BETWEEN length(file('note')) PRECEDING AND CURRENT ROW)",
  "SELECT any(1) OVER w WINDOW w AS (PARTITION BY {name:Identifier})",
  "SELECT any(1) OVER b WINDOW a AS (), b AS (a ORDER BY (SELECT 1) ASC)",
])("refuses %s", (text) => expect(() => checkWindows(text)).toThrow("is not allowed in a window's definition"));
