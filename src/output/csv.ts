/** Text that a spreadsheet would run as a formula. Leading whitespace and full-width signs do not stop it. */
const FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]|^[\t\r\n]/u;
const DIGITS = /^-?\d+(\.\d+)?$/;

function field(value: unknown, isNumeric = false): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (isNumeric && typeof value === "string" && DIGITS.test(value)) return value;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/**
 * RFC 4180, with a byte order mark for Excel. NULL is an empty field, and an empty string is `""`. `isNumeric` marks the
 * columns in which a string of digits is a number that was too long for a float.
 */
export function csvOf(header: string[], rows: unknown[][], isNumeric: boolean[] = []): string {
  const lines = [
    header.map((name) => field(name)),
    ...rows.map((row) => row.map((value, i) => field(value, isNumeric[i]))),
  ];
  return `\ufeff${lines.map((fields) => `${fields.join(",")}\r\n`).join("")}`;
}
