/** The addresses of the console's alert pages, which both the console and the notifications link to. */

export const ALERTS_HREF = "#/alerts";

export const ruleHref = (id: string): string => `${ALERTS_HREF}/${encodeURIComponent(id.toWellFormed())}`;

export const silenceHref = (match: Record<string, string>): string =>
  `${ALERTS_HREF}?${String(new URLSearchParams({ silence: JSON.stringify(match) })).replaceAll("%3A", ":")}`;
