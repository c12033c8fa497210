import type { Document } from "./document.ts";
import { toHtml } from "./html.ts";
import { toMarkdown } from "./markdown.ts";

export const FORMATS = ["markdown", "html"] as const;
export type Format = (typeof FORMATS)[number];

export const render = (document: Document, format: Format): string =>
  format === "html" ? toHtml(document) : toMarkdown(document);
