/**
 * Checks a query by ClickHouse's own parse tree (`EXPLAIN AST`), so quoting and comments hide nothing. The read-only
 * user prevents writes. This check prevents the other things that such a user can do, and it is the only protection
 * besides `readonly = 1` where no such user is configured.
 */

/** The query may not run. The message is for whoever wrote it. */
export class QueryError extends Error {}

/** These names come from the server, so that a table function which a later ClickHouse adds is forbidden as well. */
export interface ServerNames {
  tableFunctions: string[];
  otherDatabases: string[];
}

const READING_STATEMENTS = /^(SelectWithUnionQuery|DescribeQuery|Explain|ShowTables)\b/;
const HARMLESS_TABLE_FUNCTIONS = new Set(["numbers", "zeros", "generate_series", "generateseries"]);
/** Scalar functions that read files, reach other servers, or read tables and settings past the user's grants. */
const FORBIDDEN_FUNCTIONS =
  /^(file|catboostEvaluate|hasColumnInTable|joinGet\w*|dict\w+|ai[A-Z]\w*|getMacro|getServerSetting|showCertificate|sleep\w*)$/;

export function assertSafeQuery(ast: string[], server: ServerNames): void {
  const nodes = ast.map((line) => line.trim());
  if (!READING_STATEMENTS.test(nodes[0] ?? ""))
    throw new QueryError("only SELECT, DESCRIBE, EXPLAIN and SHOW TABLES may run here");
  const tableFunctions = new Set(server.tableFunctions.map((name) => name.toLowerCase()));

  for (const node of nodes) {
    const [type, name = ""] = node.split(" ");
    const lowerName = name.toLowerCase();
    if (type === "Set") throw new QueryError("a query may not change settings");
    // APPLY takes a function that the tree does not show.
    if (type === "ColumnsApplyTransformer") throw new QueryError("APPLY is not allowed here: name the columns");
    if (type === "Function" && tableFunctions.has(lowerName) && !HARMLESS_TABLE_FUNCTIONS.has(lowerName)) {
      throw new QueryError(`the function ${name} is not allowed here: queries read Runlight's views only`);
    }
    // A bare name counts too, since a function can be passed to another by name.
    if ((type === "Function" || type === "Identifier") && FORBIDDEN_FUNCTIONS.test(name)) {
      throw new QueryError(`the function ${name} is not allowed here: queries read Runlight's views only`);
    }
    if (type === "Identifier" || type === "TableIdentifier") {
      const fullName = node.slice(type.length + 1);
      const database = server.otherDatabases.find((other) => fullName === other || fullName.startsWith(`${other}.`));
      if (database && (fullName !== database || nodes[0]?.startsWith("ShowTables"))) {
        throw new QueryError(`the database ${database} is not Runlight's`);
      }
    }
  }
}
