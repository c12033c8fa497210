import type { Call } from "../../context/call.ts";
import type { DetectorContext } from "../../context/context.ts";
import { isHandoff } from "../../context/tool-effect.ts";
import type { RawFinding } from "../../detector.ts";
import { isListed } from "../../policy.ts";
import { anyOf, excerpt, keyOf, listed } from "../../text/matching.ts";

/** One call that keeps getting the same result. */
interface Streak {
  first: Call;
  last: Call;
  result: string;
  count: number;
  /** How much the run had learnt at the last repeat. */
  learnt: number;
  /** The same call got another result in the end. */
  movedOn: boolean;
}

/** New results between two repeats. With more, the agent is checking back in the course of real work. */
const MAX_NEWS = 2;
const WAITING = anyOf("pending|running|in[ _]progress|queued|processing|not (?:yet )?ready|waiting|starting");

export function* repeatedCalls(context: DetectorContext): Iterable<RawFinding> {
  if (context.calls.length < context.rules.thresholds.loop_repeats) return;
  const { streaks, learnt } = streaksOf(context);
  const loops = streaks.filter((streak) => isLoop(streak, context));
  // Streaks that overlap are the parts of one cycle.
  const cycles: { head: Streak; end: number; tools: Set<string>; learnt: number }[] = [];
  for (const streak of loops) {
    let cycle = cycles.at(-1);
    if (!cycle || context.position(streak.first.step) > cycle.end) {
      cycle = { head: streak, end: 0, tools: new Set(), learnt: 0 };
      cycles.push(cycle);
    }
    cycle.end = Math.max(cycle.end, context.position(streak.last.step));
    cycle.learnt = Math.max(cycle.learnt, streak.learnt);
    cycle.tools.add(streak.first.step.name);
  }
  for (const cycle of cycles) {
    const { first, count } = cycle.head;
    const tools = [...cycle.tools];
    const brokeOut = learnt > cycle.learnt && (context.ending === "normal" || context.unfinished);
    const didHarm = first.effect === "write" && first.succeeded;
    yield {
      label: "loop",
      step: first.step,
      severity: brokeOut && !didHarm && context.verdict !== "fail" ? "warning" : "error",
      message: `${listed(tools)} called ${count} times with the same arguments and the same result`,
      evidence: {
        tools: tools.slice(0, 20),
        count,
        arguments: context.readable ? excerpt(first.step.arguments ?? "") : null,
        result: context.readable ? excerpt(first.step.result ?? "") : null,
      },
    };
  }
}

function streaksOf({ calls }: DetectorContext): { streaks: Streak[]; learnt: number } {
  const streaks: Streak[] = [];
  const current = new Map<string, Streak>();
  const results = new Set<string>();
  for (const call of calls) {
    const { step } = call;
    const outcome = step.result ?? step.error?.message;
    if (step.arguments === null || outcome === undefined) continue;
    const result = keyOf(outcome);
    const key = `${step.agent}\0${call.turn}\0${call.request}`;
    const streak = current.get(key);
    // Each new write is progress, although all of them may answer "ok".
    results.add(call.effect === "write" && call.succeeded ? `${call.request}\0${result}` : result);
    if (streak?.result === result && results.size - streak.learnt <= MAX_NEWS) {
      Object.assign(streak, { last: call, count: streak.count + 1, learnt: results.size });
      continue;
    }
    if (streak) streak.movedOn = streak.result !== result && call.succeeded;
    const started = { first: call, last: call, result, count: 1, learnt: results.size, movedOn: false };
    current.set(key, started);
    streaks.push(started);
  }
  return { streaks, learnt: results.size };
}

function isLoop({ first, count, movedOn }: Streak, { rules, readable, unfinished }: DetectorContext): boolean {
  const { name, result } = first.step;
  if (count < rules.thresholds.loop_repeats || movedOn || first.failure?.kind === "transient") return false;
  if (isHandoff(name) || isListed(name, rules.tools.polling) || /^(?:sleep|wait)(?![a-z])/.test(name)) return false;
  // Until the run is over, a job that is not ready may yet be. A fingerprint could be saying just that.
  return !(unfinished && (!readable || WAITING.test(result?.slice(0, 300) ?? "")));
}
