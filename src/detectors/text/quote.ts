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

export function quotedList(names: readonly string[]): string {
  const shown = names.slice(0, 3).map(quoted).join(", ");
  return names.length > 3 ? `${shown} and ${names.length - 3} more` : shown;
}
