/**
 * Checks a query by ClickHouse's own parse tree (`EXPLAIN AST`), so quoting and comments hide nothing. The read-only
 * user prevents writes. This check prevents the other things that such a user can do, and it is the only protection
 * besides `readonly = 1` where no such user is configured.
 */
import { JSON_FORMAT } from "./json-reply.ts";

/** The query may not run. The message is for whoever wrote it. */
export class QueryError extends Error {}

export interface GuardContext {
  /** The only database that a query may name. */
  database: string;
  /** These come from the server, so that a table function which a later ClickHouse adds is forbidden as well. */
  tableFunctions: string[];
}

/** One line of the tree, such as `Identifier r.agent (alias name)`. */
interface Node {
  type: string;
  /** All that follows the type. A quoted name can contain anything, so the name and the alias cannot be told apart. */
  text: string;
  depth: number;
  children: Node[];
}

const HARMLESS_TABLE_FUNCTIONS = new Set(["numbers", "zeros", "generate_series", "generateseries"]);
/** Scalar functions that read files, reach other servers, or read tables and settings past the user's grants. */
export const FORBIDDEN_FUNCTIONS =
  /^(file|catboostEvaluate|hasColumnInTable|joinGet\w*|dict\w+|ai[A-Z]\w*|getMacro|getServerSetting|showCertificate|sleep\w*)$/;
const IN_FUNCTIONS = /^(global)?(not)?(null)?in(IgnoreSet)?$/i;
/** The tree shows neither what a SHOW statement lists nor its WHERE and LIMIT, so its text must have this form. */
const SHOW_TABLES =
  /^(?:\s|--[^\n]*\n)*SHOW\s+(?:FULL\s+)?TABLES(?:\s+(?:FROM|IN)\s+([`"]?)(?<database>\w+)\1)?(?:\s+(?:NOT\s+)?I?LIKE\s+(?:'(?:[^'\\]|\\.)*'))?(?:\s+LIMIT\s+\d+)?\s*(?:--[^\n]*)?$/i;
const NAME_HINT = / ?Maybe you meant (?!\[)((?:(?!Maybe you meant).)*?)\?\.?/gs;
/** A restricted user does not see these in the list of databases, and can still read parts of them. */
const BUILT_IN_DATABASES = ["system", "information_schema", "INFORMATION_SCHEMA"];

export const READING_STATEMENTS_ONLY = "only SELECT, DESCRIBE, EXPLAIN and SHOW TABLES (with no WHERE) may run here";

export const formatClauseError = (): QueryError =>
  new QueryError(
    "a query may not have a FORMAT clause, because the reply is always JSON: remove the clause. For CSV, use Export CSV in the console",
  );

/** A parameter can stand for a name, so such a query must be checked again for each set of values. */
export const hasIdentifierParameter = (sql: string): boolean => /Identifier/i.test(sql);

/**
 * The statement whose rows are the tree of `sql`. With a single EXPLAIN, a text that starts with `optimize = 1` would
 * set an option of it, and ClickHouse would evaluate parts of the query before any check.
 */
export const explainStatement = (sql: string): string => `EXPLAIN AST EXPLAIN AST ${sql}`;

/** What must still be checked each time that a query runs. */
export interface QueryNames {
  /** The names that the tree cannot decide, for `assertNoOtherDatabase`. */
  undecided: string[];
  /** Every name that may be one of the database's tables or views, without the database. */
  tables: string[];
}

/** Throws unless the query only reads, and every table that it names is in Runlight's database. */
export function checkQuery(sql: string, ast: string[], { database, tableFunctions }: GuardContext): QueryNames {
  const nodes = parseTree(ast).slice(1);
  assertReadingStatement(sql, nodes, database);
  // The name of the format is the only identifier that is a direct child of the statement.
  if (
    nodes[0]?.type !== "ShowTables" &&
    nodes[0]?.children.some(({ type, text }) => type === "Identifier" && text !== JSON_FORMAT)
  )
    throw formatClauseError();
  const forbiddenTableFunctions = new Set(
    tableFunctions.map((name) => name.toLowerCase()).filter((name) => !HARMLESS_TABLE_FUNCTIONS.has(name)),
  );

  for (const node of nodes) {
    const [type, name] = [node.type, firstWord(node)];
    if (type === "Set") throw new QueryError("a query may not change settings");
    // APPLY takes a function that the tree does not show.
    if (type === "ColumnsApplyTransformer") throw new QueryError("APPLY is not allowed here: name the columns");
    const isTableFunction = type === "Function" && forbiddenTableFunctions.has(name.toLowerCase());
    // A bare name counts too, since a function can be passed to another by name.
    if (isTableFunction || ((type === "Function" || type === "Identifier") && FORBIDDEN_FUNCTIONS.test(name)))
      throw new QueryError(`the function ${name} is not allowed here: queries read Runlight's views only`);
    // A view with parameters is called like a function.
    if (type === "TableIdentifier") assertOwnTable(node.text, database);
    if (type === "Function") assertOwnTable(node.text.replace(/ \(alias .*/s, ""), database);
  }
  const operands = possibleTables(sql, nodes);
  // A view with parameters is called like a function.
  const named = nodes.filter(({ type }) => type === "TableIdentifier" || type === "Function").map(({ text }) => text);
  return {
    undecided: operands.filter((text) => text.includes(".")),
    tables: [...new Set([...named, ...operands].flatMap((text) => tableNamesIn(text, database)))],
  };
}

/**
 * After IN, `a.b` is the column `b` of the table `a` if there is one, and otherwise the table `b` of the database `a`.
 * It is certain to be harmless only while no other database has that name.
 */
export function assertNoOtherDatabase(names: string[], databases: string[], own: string): void {
  const other = [...databases, ...BUILT_IN_DATABASES].find(
    (database) => database !== own && names.some((name) => name.startsWith(`${database}.`)),
  );
  if (other !== undefined) throw notOwnDatabase(other, own);
}

/** ClickHouse suggests similar names from every database. This keeps only a suggestion from Runlight's own. */
export const withoutForeignHints = (message: string, database: string): string =>
  message.replace(NAME_HINT, (hint, name) => (name.startsWith(`${database}.`) ? hint : ""));

export const withoutNameHints = (message: string): string => message.replace(NAME_HINT, "");

function assertReadingStatement(sql: string, nodes: Node[], database: string): void {
  const statement = nodes[0]?.type === "Explain" ? nodes.find(({ type }) => !/^(Explain|Set)$/.test(type)) : nodes[0];
  if (statement?.type === "SelectWithUnionQuery" || statement?.type === "DescribeQuery") return;
  if (statement?.type === "Set") throw new QueryError("a query may not change settings");
  const show = SHOW_TABLES.exec(sql);
  if (!show) throw new QueryError(READING_STATEMENTS_ONLY);
  const named = show.groups?.database ?? database;
  if (named !== database) throw notOwnDatabase(named, database);
}

function assertOwnTable(name: string, database: string): void {
  const lastDot = name.lastIndexOf(".");
  if (lastDot >= 0 && name.slice(0, lastDot) !== database) throw notOwnDatabase(name.slice(0, lastDot), database);
}

/** A line's text is the name and then its alias and its number of children, each in brackets. */
function tableNamesIn(text: string, database: string): string[] {
  const name = text.replace(/ \((alias|children) .*/s, "");
  return name.startsWith(`${database}.`) ? [name, name.slice(database.length + 1)] : [name];
}

/** The names that ClickHouse might read as the table on the right side of IN. */
function possibleTables(sql: string, nodes: Node[]): string[] {
  const inCalls = nodes.filter((node) => node.type === "Function" && IN_FUNCTIONS.test(firstWord(node)));
  if (inCalls.length === 0) return [];
  const identifiers = nodes.filter(({ type }) => type === "Identifier");
  const operands = inCalls.flatMap((call) => call.children[0]?.children.slice(1) ?? []);
  const named = operands.filter(({ type }) => type === "Identifier");
  const aliases = new Set(identifiers.map(({ text }) => / \(alias (\S+)\)/.exec(text)?.[1]));
  // A quoted name can contain a line break, and so change the shape of the printed tree. An alias can lead to any name.
  const anyName =
    /[`"“]/.test(sql) || hasIdentifierParameter(sql) || named.some((node) => aliases.has(firstWord(node)));
  return [...new Set((anyName ? identifiers : named).map(({ text }) => text))];
}

/** Returns every node, in the order of the lines. */
function parseTree(lines: string[]): Node[] {
  const ancestors: Node[] = [];
  return lines.map((line) => {
    const content = line.trimStart();
    const [type = ""] = content.split(" ", 1);
    const node: Node = {
      type,
      text: content.slice(type.length + 1),
      depth: line.length - content.length,
      children: [],
    };
    while ((ancestors.at(-1)?.depth ?? -1) >= node.depth) ancestors.pop();
    ancestors.at(-1)?.children.push(node);
    ancestors.push(node);
    return node;
  });
}

const firstWord = ({ text }: Node): string => text.split(" ", 1)[0] as string;

const notOwnDatabase = (name: string, own: string): QueryError =>
  new QueryError(`the database ${name} is not Runlight's: queries read ${own} only`);
