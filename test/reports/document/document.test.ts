import fc from "fast-check";
import { marked } from "marked";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { list, paragraph, stored, table, words } from "../../../src/reports/document/document.ts";
import { toHtml } from "../../../src/reports/document/html.ts";
import { toMarkdown } from "../../../src/reports/document/markdown.ts";
import { dollars, percent } from "../../../src/reports/document/numbers.ts";
import { printable } from "../../../src/reports/document/printable.ts";
import { toJunit } from "../../../src/reports/gate/gate-document.ts";

const PIECES = [
  ..."`|\\*_<>&\"'[]()!#- \n\r\0\x1b\ud800\uffff",
  "</td>",
  "<b>",
  "]]>",
  "https://example.com",
  "@team",
  "a",
];
const oddText = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 }).map((pieces) => pieces.join(""));
const forAnyText = (holds) => fc.assert(fc.property(oddText, holds), { seed: 1, numRuns: 200 });

const documentOf = (text) => ({
  title: words`Release ${stored(text)}`,
  blocks: [
    paragraph(words`${stored(text)} and ${stored(text)}`),
    ...list([stored(text)]),
    ...table(["name", "run"], [[stored(text), { run: text }]]),
  ],
});
const tagsOf = (html) => html.match(/<\/?\w+/g);

test("stored text adds no element to Markdown", () => {
  const rendered = (text) => tagsOf(marked.parse(toMarkdown(documentOf(text))));
  forAnyText((text) => void expect(rendered(text)).toEqual(rendered("plain")));
});

test("stored text adds no element to HTML", () => {
  const rendered = (text) => tagsOf(toHtml({ ...documentOf(text), consoleUrl: "http://localhost" }));
  forAnyText((text) => void expect(rendered(text.toWellFormed())).toEqual(rendered("plain")));
});

test("JUnit stays well-formed, and too little data is an error", () => {
  forAnyText((text) => {
    const checks = ["pass", "fail", "insufficient"].map((status) => ({ name: text, status, message: text }));
    const tags = [];
    const parser = new SaxesParser();
    parser.on("opentag", (tag) => tags.push(tag));
    parser.write(toJunit({ release: text, checks })).close();
    expect(tags[1].attributes).toEqual({ name: `release ${printable(text)}`, tests: "3", failures: "1", errors: "1" });
    expect(tags.slice(2).map(({ name }) => name)).toEqual(
      ["system-out", "failure", "error"].flatMap((name) => ["testcase", name]),
    );
  });
});

test("rounding never turns some into none or all, nor unknown into 0", () => {
  expect([0, 0.00001, 0.99999, 1, null].map(percent)).toEqual(["0.0%", "<0.1%", "99.9%", "100.0%", "unknown"]);
  expect([0, 0.00004, 0.5, 1234.5, null].map(dollars)).toEqual(["$0.00", "$0.00004", "$0.50", "$1,234.50", "unknown"]);
});

test("a chart in Markdown says which figure it draws", () => {
  const series = [{ name: "95th percentile", tone: "calm", values: [1, 8] }];
  const chart = { title: "Run time", from: 0, stepMs: 1000, zone: "UTC", format: String, series, marks: [] };
  expect(toMarkdown({ title: "", blocks: [{ kind: "chart", chart }] })).toContain(
    "Run time, 95th percentile (highest 8)",
  );
});
