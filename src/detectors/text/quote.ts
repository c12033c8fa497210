/** Shortens a text to one line, for a finding's message or evidence. */
export function excerpt(text: string, length = 160): string {
  const line = text
    .slice(0, length * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length ? `${line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

/** Puts a name from the telemetry between backticks, for a finding's message. */
export const quoted = (name: string): string => `\`${excerpt(name, 80) || "unnamed"}\``;

/** Lists up to three names in a sentence, and counts the rest. */
export function quotedList(names: readonly string[]): string {
  const items = names.slice(0, 3).map(quoted);
  if (names.length > 3) items.push(`${names.length - 3} more`);
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join();
}
