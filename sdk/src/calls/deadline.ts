import type { Attempt } from "./call.ts";

const CLIENT_TIMER = /Timeout\.\S+ \(.*[/\\](?:openai|@anthropic-ai[/\\]sdk)[/\\]/;

/**
 * OpenAI's and Anthropic's clients abort in the same way for their own deadline and for their caller's signal. Only the
 * stack differs: the deadline comes straight from a timer, the caller's signal through an event. It must be read at the
 * abort, because `fetch` overwrites it. The signal is the client's own, made for this one request.
 */
export function watchDeadline({ header }: Attempt, signal: AbortSignal | undefined): () => boolean {
  let isPassed = false;
  if (header("x-stainless-retry-count")) {
    signal?.addEventListener("abort", () => {
      const stack = String(signal.reason?.stack);
      const isFromTimer = stack.includes("listOnTimeout") && !stack.includes("EventTarget");
      isPassed = isFromTimer && (!isComposite(signal) || CLIENT_TIMER.test(stack));
    });
  }
  return () => isPassed;
}

/**
 * `openai` 7 joins its caller's signal to its own with `AbortSignal.any`, which involves no event. Only the timer's file
 * then tells the two apart, so in a bundle both count as a cancellation.
 */
const isComposite = (signal: AbortSignal): boolean =>
  Object.getOwnPropertySymbols(signal).some((key) => key.description === "kComposite" && Reflect.get(signal, key));
