import {
  type Block,
  type Chart,
  codeLines,
  type Document,
  inlines,
  numericColumns,
  runUrl,
  type Text,
} from "./document.ts";
import { escaped, printable } from "./printable.ts";

/** An underscore inside a word has no meaning, so labels stay readable in the source. */
const SYNTAX = /[\\`*[\]<>&|~]|(?<![a-z\d])_|_(?![a-z\d])/gi;

/** Stored text goes in a code span, because GitHub turns URLs and @mentions in other text into links. */
function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  const padding = longest > 0 ? " " : "";
  return fence + padding + printable(text) + padding + fence;
}

/** Renderers disagree on a backslash before a `|`, so such a backslash is written as a Unicode escape. */
const inCell = (span: string): string => span.replace(/\\(?=\\*\|)/g, escaped).replaceAll("|", "\\|");

const BARS = "▁▂▃▄▅▆▇█";
const SPARK_WIDTH = 80;

function sparkline({ title, series, format }: Chart): string {
  const totals = (series[0]?.values ?? []).map((_, at) =>
    series.reduce((sum, { values }) => sum + (values[at] ?? 0), 0),
  );
  const each = Math.ceil(totals.length / SPARK_WIDTH);
  const peaks = totals.flatMap((_, at) => (at % each === 0 ? Math.max(...totals.slice(at, at + each)) : []));
  const highest = Math.max(0, ...peaks);
  const bars = peaks.map((peak) => BARS[peak > 0 ? Math.round((peak / highest) * (BARS.length - 1)) : 0]);
  // A sparkline has no legend, so the name of a single neutral series, such as "95th percentile", goes in its title.
  const [only] = series.length === 1 && series[0]?.tone === "calm" ? series : [];
  return `${title}${only ? `, ${only.name}` : ""} (highest ${format(highest)}):\n\n${code(bars.join(""))}`;
}

export function toMarkdown({ title, blocks, consoleUrl }: Document): string {
  const write = (text: Text, protect = (span: string) => span): string =>
    inlines(text)
      .map((part) => {
        if (typeof part === "string") return printable(part).replace(SYNTAX, "\\$&");
        if ("stored" in part) return protect(code(part.stored));
        const id = protect(code(part.run));
        return consoleUrl ? `[${id}](<${runUrl(consoleUrl, part.run)}>)` : id;
      })
      .join("");
  const row = (cells: Text[]): string => `| ${cells.map((cell) => write(cell, inCell)).join(" | ")} |`;

  function blockOf(block: Block): string {
    switch (block.kind) {
      case "heading":
        return `## ${write(block.text)}`;
      case "paragraph":
        return write(block.text);
      case "verdict":
        return `> ${write(block.text)}`;
      case "list":
        return block.items.map((item) => `- ${write(item)}`).join("\n");
      case "figures":
        return block.items.map(({ name, value, note }) => `- **${name}: ${write(value)}.** ${write(note)}`).join("\n");
      case "table": {
        const rule = row(numericColumns(block).map((isNumeric) => (isNumeric ? "---:" : "---")));
        return [row(block.columns), rule, ...block.rows.map(row)].join("\n");
      }
      case "chart":
        return sparkline(block.chart);
      // An indented block has no fence that stored text could close.
      case "code":
        return codeLines(block.text)
          .map((line) => `    ${printable(line)}`)
          .join("\n");
      case "sql":
        return `<details><summary>SQL: ${block.title}</summary>\n\n\`\`\`sql\n${block.sql}\n\`\`\`\n\n</details>`;
    }
  }
  return `${[`# ${write(title)}`, ...blocks.map(blockOf)].join("\n\n")}\n`;
}
