import type { DetectorContext } from "../../context/context.ts";
import type { ToolCallInfo } from "../../context/tool-calls.ts";
import { isHandoff } from "../../context/tool-effect.ts";
import type { RawFinding } from "../../detector.ts";
import { isListed } from "../../policy.ts";
import { anyOf } from "../../text/matching.ts";
import { excerpt, quotedList } from "../../text/quote.ts";
import { callKey, resultKey } from "./call-key.ts";

/** Repeats of one call that all got the same result. */
interface Streak {
  first: ToolCallInfo;
  last: ToolCallInfo;
  result: string;
  count: number;
  /** How many distinct results the run had seen at the last repeat. */
  distinctResults: number;
  /** A later repeat got a different result, as a successful poll does. */
  resultChanged: boolean;
}

/** The most new results allowed between two repeats. With more, the agent is making progress between them. */
const MAX_NEW_RESULTS = 2;
const WAITING = anyOf("pending|running|in[ _]progress|queued|processing|not (?:yet )?ready|waiting|starting");

export function* repeatedCalls(context: DetectorContext): Iterable<RawFinding> {
  if (!repeatsResult(context)) return;
  // Two spellings with different results interrupt each other's streak, so the exact calls are compared too.
  const loose = loopsOf(context, callKey);
  const { loops, distinctResults } = loose.loops.length > 0 ? loose : loopsOf(context, ({ signature }) => signature);
  // Streaks that overlap are the parts of one cycle.
  const cycles: { head: Streak; end: number; tools: Set<string>; distinctResults: number }[] = [];
  for (const streak of loops) {
    let cycle = cycles.at(-1);
    if (!cycle || context.position(streak.first.step) > cycle.end) {
      cycle = { head: streak, end: 0, tools: new Set(), distinctResults: 0 };
      cycles.push(cycle);
    }
    cycle.end = Math.max(cycle.end, context.position(streak.last.step));
    cycle.distinctResults = Math.max(cycle.distinctResults, streak.distinctResults);
    cycle.tools.add(streak.first.step.name);
  }
  for (const cycle of cycles) {
    const { first, last, count } = cycle.head;
    const same =
      first.signature === last.signature ? "the same arguments" : "the same arguments, apart from formatting,";
    const tools = [...cycle.tools];
    const recovered = distinctResults > cycle.distinctResults && (context.ending === "normal" || context.unfinished);
    const got = first.step.result === null && !first.step.error ? "a result of the same size" : "the same result";
    const repeatedWrite = first.effect === "write" && first.succeeded;
    yield {
      label: "loop",
      step: first.step,
      severity: recovered && !repeatedWrite && context.verdict !== "fail" ? "warning" : "error",
      message: `The agent called ${quotedList(tools)} ${count} times with ${same} and got ${got} each time`,
      evidence: {
        tools: tools.slice(0, 20),
        count,
        arguments: context.hasText ? excerpt(first.step.arguments ?? "") : null,
        result: context.hasText ? excerpt(first.step.result ?? "") : null,
      },
    };
  }
}

const outcomeOf = ({ step }: ToolCallInfo): string | undefined =>
  step.result ?? step.error?.message ?? (step.resultBytes === undefined ? undefined : `${step.resultBytes} bytes`);

/** Most runs get no result often enough for a loop, and then their arguments need not be compared. */
function repeatsResult({ toolCalls, rules }: DetectorContext): boolean {
  if (toolCalls.length < rules.thresholds.loop_repeats) return false;
  const counts = new Map<string, number>();
  return toolCalls.some((call) => {
    if (call.step.arguments === null) return false;
    const result = resultKey(outcomeOf(call) ?? "");
    const count = (counts.get(result) ?? 0) + 1;
    counts.set(result, count);
    return count >= rules.thresholds.loop_repeats;
  });
}

function loopsOf(
  context: DetectorContext,
  keyOf: (call: ToolCallInfo) => string,
): { loops: Streak[]; distinctResults: number } {
  const streaks: Streak[] = [];
  const current = new Map<string, Streak>();
  const results = new Set<string>();
  let previous: ToolCallInfo | undefined;
  for (const call of context.toolCalls) {
    const { step } = call;
    const outcome = outcomeOf(call);
    const before = previous;
    previous = call;
    if (step.arguments === null || outcome === undefined) continue;
    const result = resultKey(outcome);
    const signature = keyOf(call);
    const key = `${step.agent}\0${call.turn}\0${signature}`;
    const streak = current.get(key);
    // Each distinct write counts as progress, even if all of them return "ok".
    results.add(call.effect === "write" && call.succeeded ? `${signature}\0${result}` : result);
    // An equal size is weak evidence of an equal result, so it counts only if nothing was called in between.
    const isComparable = step.result !== null || step.error !== null || streak?.last === before;
    if (streak?.result === result && isComparable && results.size - streak.distinctResults <= MAX_NEW_RESULTS) {
      Object.assign(streak, { last: call, count: streak.count + 1, distinctResults: results.size });
      continue;
    }
    if (streak) streak.resultChanged = streak.result !== result && call.succeeded;
    const started = { first: call, last: call, result, count: 1, distinctResults: results.size, resultChanged: false };
    current.set(key, started);
    streaks.push(started);
  }
  return { loops: streaks.filter((streak) => isLoop(streak, context)), distinctResults: results.size };
}

function isLoop({ first, count, resultChanged }: Streak, { rules, hasText, unfinished }: DetectorContext): boolean {
  const { name, result } = first.step;
  if (count < rules.thresholds.loop_repeats || resultChanged || first.failure?.kind === "transient") return false;
  if (isHandoff(name) || isListed(name, rules.tools.polling) || /^(?:sleep|wait)(?![a-z])/.test(name)) return false;
  // In an unfinished run, a polled job may still become ready. A fingerprint could hide a result such as "pending".
  return !(unfinished && (!hasText || WAITING.test(result?.slice(0, 300) ?? "")));
}
