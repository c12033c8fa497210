export const GAP_KINDS = [
  "telemetry",
  "run",
  "model_calls",
  "usage",
  "cached_tokens",
  "content",
  "root",
  "price",
  "attributes",
  "limit",
] as const;

/** One thing that is missing. Text between backticks is code. */
export interface Gap {
  kind: (typeof GAP_KINDS)[number];
  message: string;
  fix: string;
}

const MAX_LISTED = 5;
const list = new Intl.ListFormat("en");

export const amount = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Writes "`a`, `b` and 2 more". */
export function codeList(names: string[]): string {
  const distinct = [...new Set(names)].sort();
  const shown = distinct.slice(0, MAX_LISTED).map((name) => `\`${name}\``);
  return list.format(distinct.length > MAX_LISTED ? [...shown, `${distinct.length - MAX_LISTED} more`] : shown);
}

/**
 * Says how many of the items, which are given newest first, have a fault. Someone who has just changed a setting needs
 * to hear that the newest ones are free of it.
 */
export function share<Item>(
  items: Item[],
  noun: string,
  isFaulty: (item: Item) => boolean,
): { faulty: Item[]; subject: string; recovery: string } {
  const faulty = items.filter(isFaulty);
  const sound = items.findIndex(isFaulty);
  const checked = `the ${items.length === 1 ? `only ${noun}` : amount(items.length, noun)} checked`;
  return {
    faulty,
    subject: faulty.length === items.length ? checked : `${faulty.length} of ${checked}`,
    recovery: sound > 0 ? ` This does not affect the latest ${sound === 1 ? noun : amount(sound, noun)}.` : "",
  };
}
