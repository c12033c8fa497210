/** Text that a spreadsheet would run as a formula. Leading whitespace and full-width signs do not stop it. */
const FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]|^[\t\r\n]/u;

function field(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** RFC 4180, with a byte order mark for Excel. NULL is an empty field, and an empty string is `""`. */
export function csvOf(header: string[], rows: unknown[][]): string {
  const lines = [header, ...rows];
  return `\ufeff${lines.map((values) => `${values.map(field).join(",")}\r\n`).join("")}`;
}
