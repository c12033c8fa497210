import type { Run } from "../../runs/run.ts";
import type { Step } from "../../runs/step.ts";
import { anyOf } from "../text/matching.ts";

export interface LimitSignal {
  step: Step;
  /** The framework or SDK that set the limit. */
  source: string;
  /** False where only a sub-agent was stopped. */
  endedRun: boolean;
}

/** Exceptions that frameworks throw at their limit. */
const LIMIT_ERRORS: readonly (readonly [string, RegExp])[] = [
  ["LangGraph", anyOf("GraphRecursionError|GRAPH_RECURSION_LIMIT|recursion limit of \\d+ reached")],
  ["LangChain", anyOf("(?:Model|Tool)CallLimit(?:Exceeded|Middleware)Error")],
  ["OpenAI Agents", anyOf("MaxTurnsExceeded(?:Error)?|max turns (?:\\(\\d+\\) )?exceeded")],
  ["Pydantic AI", anyOf("UsageLimitExceeded|would exceed the (?:request|tool_calls)_limit")],
  ["smolagents", anyOf("AgentMaxStepsError")],
  ["Google ADK", anyOf("LlmCallsLimitExceededError|max number of llm calls")],
  ["Claude Agent SDK", anyOf("error_max_turns")],
  [
    "the framework",
    anyOf(
      "(?:reached|exceeded|hit) (?:the |its )?max(?:imum)?[ _](?:number of )?(?:iterations|steps|turns)",
      "max(?:imum)?[ _]?(?:number of )?(?:iterations?|steps|turns)(?: of \\d+)? ?(?:reached|exceeded)\\w*",
      "(?:iteration|step|turn) limit (?:reached|exceeded)",
    ),
  ],
];

/** Texts that frameworks return in place of an answer. They must start the answer, because a model may quote them. */
const LIMIT_ANSWERS: readonly (readonly [string, RegExp])[] = [
  ["LangChain", /^\W{0,3}(?:output\W{1,5})?Agent stopped due to (?:iteration limit|max iterations|time limit)/i],
  ["LangChain", /^(?:Model|Tool) call limits? (?:exceeded|reached)/],
  ["LangGraph", /^Sorry, need more steps to process this request/],
  [
    "the framework",
    /^(?:Reached max(?:imum)? (?:steps|iterations)|Max(?:imum)? (?:iterations|steps|turns) reached)\b/i,
  ],
];

/** These frameworks do not stop at their limit. They send a prompt that tells the model to answer at once. */
const FORCED_ANSWERS: readonly (readonly [string, string])[] = [
  ["CrewAI", "Now it's time you MUST give your absolute best final answer"],
  ["smolagents", "Based on the above, please provide an answer to the following user task"],
];

const sourceOf = (table: typeof LIMIT_ERRORS, text: string | null): string | undefined =>
  text ? table.find(([, signal]) => signal.test(text.slice(0, 500)))?.[0] : undefined;

/** Pydantic AI has one exception for all its limits, so the limit that the sender names decides. */
const reachedBudget = (step: Step): boolean =>
  step.kind === "agent" && (step.limitReached === "tokens" || step.limitReached === "cost");

/** Finds the signs that a step limit stopped the run or one of its agents. */
export function findLimitSignals(run: Run): LimitSignal[] {
  const last = run.steps.findLast((step) => step.kind === "model" || step.kind === "tool") ?? run.steps.at(-1);
  if (!last) return [];
  const error = run.steps.some((step) => !step.parentId && reachedBudget(step)) ? null : run.error;
  const source =
    sourceOf(LIMIT_ERRORS, error && `${error.type} ${error.message}`) ??
    sourceOf(LIMIT_ANSWERS, run.answer) ??
    sourceOfForcedAnswer(last) ??
    (stoppedMidway(run) ? "Vercel AI" : undefined);
  if (source && run.ending !== "open") return [{ step: last, source, endedRun: true }];

  const signals: LimitSignal[] = [];
  for (const step of run.steps) {
    if (step.kind !== "agent" || reachedBudget(step)) continue;
    const setBy =
      (step.limitReached === "steps" ? "the SDK" : undefined) ??
      sourceOf(LIMIT_ERRORS, step.error && `${step.error.type} ${step.error.message}`) ??
      sourceOf(LIMIT_ANSWERS, step.output);
    if (!setBy) continue;
    if (!step.parentId && run.ending !== "open") return [{ step: last, source: setBy, endedRun: true }];
    signals.push({ step, source: setBy, endedRun: false });
  }
  const explained = run.steps.some((step) => step.kind === "agent" && step.limitReached);
  if (run.ending === "limit" && !explained) return [{ step: last, source: "the sender", endedRun: true }];
  return signals;
}

function sourceOfForcedAnswer(step: Step): string | undefined {
  const latest = step.kind === "model" ? step.input?.slice(-2) : undefined;
  return latest && FORCED_ANSWERS.find(([, prompt]) => latest.some(({ text }) => text.includes(prompt)))?.[0];
}

/**
 * Vercel AI throws no error at `stopWhen`. It returns with tool results that the model never saw. The last tools must
 * have been used before in the run, because stopping after one step is Vercel AI's default, and a new tool in the last
 * step may be a deliberate stop.
 */
function stoppedMidway(run: Run): boolean {
  if (run.ending !== "normal" || run.answer || !run.dialects.some((name) => name.startsWith("vercel"))) return false;
  const last = run.steps.findLast((step) => step.kind === "model");
  if (last?.finishReason !== "tool_call") return false;
  const tools = run.steps.filter((step) => step.kind === "tool");
  const earlier = new Set(tools.filter((tool) => tool.requestedBy !== last.id).map((tool) => tool.name));
  const unseen = tools.filter((tool) => tool.requestedBy === last.id);
  return unseen.length > 0 && unseen.every((tool) => tool.answered && earlier.has(tool.name));
}
