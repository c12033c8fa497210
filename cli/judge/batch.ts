/** Has the judge read many runs: first only to estimate the cost, and then in earnest. */
import pLimit from "p-limit";
import type { JudgeTry } from "../../collector/api/schemas/judge.ts";
import { Backoff } from "../../collector/judge/backoff.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { Progress, plural } from "../terminal.ts";

export interface Tried<Item> {
  item: Item;
  reply: JudgeTry;
}

export interface Batch<Item> {
  tried: Tried<Item>[];
  /** Why the other items were not tried. */
  stopped?: string;
}

/** It stops early when the budget is spent or the endpoint keeps failing, and keeps the answers that were paid for. */
export async function tryAll<Item>(
  items: Item[],
  send: (item: Item) => Promise<JudgeTry>,
  concurrency: number,
): Promise<Batch<Item>> {
  const progress = new Progress();
  const backoff = new Backoff(0);
  let stopped: string | undefined;
  let done = 0;
  const tried = await pLimit(concurrency).map(items, async (item) => {
    if (stopped) return [];
    const reply = await send(item).catch((error) => {
      stopped ??= errorMessage(error);
    });
    if (!reply) return [];
    const { outcome, error } = reply;
    if (outcome === "answered" || outcome === "failed") backoff.note({ outcome, error }, 0);
    stopped ??= outcome === "over_budget" ? error : backoff.lastingError;
    progress.show(`${++done} of ${plural(items.length, "run")}`);
    return outcome === "over_budget" ? [] : [{ item, reply }];
  });
  progress.end();
  return { tried: tried.flat(), stopped };
}

const sum = (replies: JudgeTry[], value: (reply: JudgeTry) => number): number =>
  replies.reduce((total, reply) => total + value(reply), 0);

/** A sum with an unknown part is unknown. */
const knownSum = (replies: JudgeTry[], value: (reply: JudgeTry) => number | null): number | null =>
  replies.some((reply) => value(reply) === null) ? null : sum(replies, (reply) => value(reply) ?? 0);

export const estimateOf = (replies: JudgeTry[]) => ({
  calls: replies.length,
  shortened: replies.filter(({ shortened }) => shortened).length,
  input_tokens: sum(replies, ({ estimate }) => estimate.input_tokens),
  input_usd: knownSum(replies, ({ estimate }) => estimate.input_usd),
  max_usd: sum(replies, ({ estimate }) => estimate.max_usd),
});

export const totalsOf = (replies: JudgeTry[]) => ({
  calls: replies.length,
  answered: replies.filter(({ outcome }) => outcome === "answered").length,
  dropped: sum(replies, ({ dropped }) => dropped),
  cost_usd: knownSum(replies, ({ cost_usd }) => cost_usd),
  charged_usd: sum(replies, ({ charged_usd }) => charged_usd),
});
