import { chartSvg } from "./chart-svg.ts";
import { type Block, codeLines, type Document, inlines, numericColumns, plain, runUrl, type Text } from "./document.ts";
import { PAGE_STYLE } from "./page-style.ts";
import { escapeMarkup } from "./printable.ts";

/**
 * Renders a self-contained page with no scripts or external resources, so that it can be attached to a ticket or an
 * email.
 */
export function toHtml({ title, blocks, consoleUrl }: Document): string {
  const write = (text: Text): string =>
    inlines(text)
      .map((part) => {
        if (typeof part === "string") return escapeMarkup(part);
        if ("stored" in part) return `<code>${escapeMarkup(part.stored)}</code>`;
        const id = `<code class="run">${escapeMarkup(part.run)}</code>`;
        return consoleUrl ? `<a href="${escapeMarkup(runUrl(consoleUrl, part.run))}">${id}</a>` : id;
      })
      .join("");

  function blockOf(block: Block): string {
    switch (block.kind) {
      case "heading":
        return `<h2>${write(block.text)}</h2>`;
      case "paragraph":
        return `<p>${write(block.text)}</p>`;
      case "verdict":
        return `<p class="verdict ${block.tone}">${write(block.text)}</p>`;
      case "list":
        return `<ul>${block.items.map((item) => `<li>${write(item)}</li>`).join("\n")}</ul>`;
      case "figures": {
        const cards = block.items.map(({ name, value, note }) => {
          return `<div><dt>${write(name)}</dt><dd><strong>${write(value)}</strong> ${write(note)}</dd></div>`;
        });
        return `<dl>${cards.join("\n")}</dl>`;
      }
      case "table": {
        const classes = numericColumns(block).map((isNumeric) => (isNumeric ? ' class="figure"' : ""));
        const row = (tag: string, cells: Text[]) =>
          `<tr>${cells.map((cell, at) => `<${tag}${classes[at]}>${write(cell)}</${tag}>`).join("")}</tr>`;
        const body = block.rows.map((cells) => row("td", cells)).join("\n");
        return `<div class="wide"><table><thead>${row("th", block.columns)}</thead><tbody>${body}</tbody></table></div>`;
      }
      case "chart": {
        const keys = block.chart.series.map(({ name, tone }) => `<span class="key ${tone}">${write(name)}</span>`);
        const caption = `<figcaption><b>${write(block.chart.title)}</b> ${keys.join(" ")}</figcaption>`;
        return `<figure>${caption}${chartSvg(block.chart)}</figure>`;
      }
      case "code":
        return `<pre>${codeLines(block.text).map(escapeMarkup).join("\n")}</pre>`;
      case "sql": {
        const lines = block.sql.split("\n").map(escapeMarkup).join("\n");
        return `<details><summary>SQL: ${write(block.title)}</summary><pre>${lines}</pre></details>`;
      }
    }
  }

  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeMarkup(plain(title))}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<main>
<h1>${write(title)}</h1>
${blocks.map(blockOf).join("\n")}
</main>
</body>
</html>
`;
}
