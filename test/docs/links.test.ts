import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { expect, test } from "vitest";

const FOLDERS = [
  ".ci",
  "bench",
  "cli",
  "collector",
  "console",
  "dashboards",
  "deploy",
  "docs",
  "examples",
  "scripts",
  "sdk",
  "src",
  "test",
];
/** Files that the manual tells its reader to create. */
const READERS_OWN = ["test/refund.jsonl"];

const PAGES = ["README.md", ...FOLDERS.flatMap(pagesIn)];

function pagesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(node_modules|dist|\..*)$/.test(entry.name) ? [] : pagesIn(path);
    return path.endsWith(".md") ? path : [];
  });
}

function tokensOf(page, ...types) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (types.includes(token.type)) tokens.push(token);
  });
  return tokens;
}

/** GitHub makes a heading's anchor from its letters, digits, hyphens and underscores, with a hyphen for each space. */
const anchorsOf = (page) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  tokensOf(page, "link", "image")
    .filter(({ href }) => !/^[a-z]+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, file: path ? join(dirname(page), path) : page, anchor };
    });

/** The words in a page's code that start with a top-level folder. A placeholder such as `<name>` leaves only its folder. */
const sourcePathsOf = (page) =>
  tokensOf(page, "code", "codespan")
    .flatMap(({ text }) => text.split(/[\s"'`=(),;]+/))
    .map((word) => word.replace(/^\.\//, "").replace(/[^/]*[<*{].*|[.:]$/, ""))
    .filter((word) => FOLDERS.some((folder) => word.startsWith(`${folder}/`)) && !READERS_OWN.includes(word));

test.each(PAGES)("every relative link and anchor in %s resolves", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken.map(({ href }) => href)).toEqual([]);
});

test.each(PAGES)("every source path that %s names exists", (page) => {
  expect(sourcePathsOf(page).filter((path) => !existsSync(path))).toEqual([]);
});

test.each(["README.md", "docs/README.md"])("%s links to every page of the manual", (index) => {
  const linked = [index, ...linksOf(index).map(({ file }) => file)];
  expect(pagesIn("docs").filter((page) => !linked.includes(page))).toEqual([]);
});
