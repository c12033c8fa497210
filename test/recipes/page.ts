/** Reads the code blocks of docs/frameworks.md, so that the recipes run exactly as a user would copy them. */
import { readFileSync } from "node:fs";
import { marked } from "marked";

const tokens = marked.lexer(readFileSync(new URL("../../docs/frameworks.md", import.meta.url), "utf8"));

/** The code in one language between a heading and the next. */
export function codeOf(heading, language) {
  const start = tokens.findIndex(({ type, text }) => type === "heading" && text === heading);
  if (start === -1) throw new Error(`docs/frameworks.md has no heading "${heading}"`);
  const end = tokens.findIndex(({ type }, index) => index > start && type === "heading");
  const blocks = tokens.slice(start, end === -1 ? undefined : end).filter(({ lang }) => lang === language);
  return blocks.map(({ text }) => `${text}\n`).join("");
}
