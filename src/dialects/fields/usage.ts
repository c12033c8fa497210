import { RUNLIGHT } from "../../contract/attributes.ts";
import { type HostedToolUses, MEDIA_COUNTS } from "../../contract/usage.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import type { TokenCounts } from "../../runs/observation.ts";
import { asObject, parseIfJson } from "../content/json.ts";
import { type AttributeNames, firstNumber } from "./names.ts";

/** This limit is far above any context window, and small enough that no sum overflows. */
const MAX_TOKENS = 1e9;

const MAX_HOSTED_TOOLS = 20;
const MAX_TOOL_NAME = 64;

const isCount = (value: unknown): value is number =>
  typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= MAX_TOKENS;

const MEDIA_FIELDS = MEDIA_COUNTS.map((part) => [part, `${part}Tokens`] as const);

export function usageOf(attributes: Attributes, names: AttributeNames): TokenCounts | undefined {
  const input = firstNumber(attributes, names.inputTokens);
  const output = firstNumber(attributes, names.outputTokens);
  if (input === undefined && output === undefined) return undefined;
  const usage: TokenCounts = {
    input,
    output,
    cacheRead: firstNumber(attributes, names.cacheReadTokens),
    cacheWrite: firstNumber(attributes, names.cacheWriteTokens),
    cacheWriteHour: firstNumber(attributes, names.cacheWriteHourTokens),
    reasoning: firstNumber(attributes, names.reasoningTokens),
    total: firstNumber(attributes, names.totalTokens),
  };
  for (const [part, field] of MEDIA_FIELDS) {
    const count = firstNumber(attributes, names[field]);
    if (count !== undefined) usage[part] = count;
  }
  return usage;
}

export function hostedToolsOf(attributes: Attributes): HostedToolUses | undefined {
  const stated = attributes.text(RUNLIGHT.hostedTools);
  if (stated === undefined) {
    // An SDK that states the tier counts the tools too, so the web calls in its reply were all free page views.
    return attributes.has(RUNLIGHT.serviceTier) && attributes.text(RUNLIGHT.api) === "openai.responses"
      ? {}
      : undefined;
  }
  const uses = Object.entries(asObject(parseIfJson(stated))).filter(
    (use): use is [string, number] => use[0].length <= MAX_TOOL_NAME && isCount(use[1]) && use[1] > 0,
  );
  return Object.fromEntries(uses.slice(0, MAX_HOSTED_TOOLS));
}

const cached = (usage: TokenCounts): number => Math.max(0, usage.cacheRead ?? 0) + Math.max(0, usage.cacheWrite ?? 0);

/** Adds the cache tokens to the input count, for an emitter that leaves them out. */
export function includeCache(usage: TokenCounts | undefined): void {
  if (usage?.input !== undefined && usage.input >= 0) usage.input += cached(usage);
}

/** Adds the reasoning tokens to the output count, for an emitter that leaves them out. */
export function includeReasoning(usage: TokenCounts | undefined): void {
  if (usage?.output !== undefined && usage.output >= 0) usage.output += Math.max(0, usage.reasoning ?? 0);
}

const unexplained = ({ total = 0, input = 0, output = 0 }: TokenCounts): number => total - input - output;

/** What only the total shows is reasoning, unless the sender has its own count of that. */
function includeThinking(usage: TokenCounts): void {
  const thinking = unexplained(usage);
  if (thinking <= 0 || usage.reasoning) return;
  usage.reasoning = thinking;
  includeReasoning(Object.assign(usage, { output: usage.output ?? 0 }));
}

/** If the total exceeds input plus output by exactly the cache or reasoning tokens, those were left out. */
function normalizeByTotal(usage: TokenCounts): void {
  const missing = unexplained(usage);
  if (missing <= 0) return;
  const both = missing === cached(usage) + (usage.reasoning ?? 0);
  if (both || missing === usage.reasoning) includeReasoning(usage);
  if (both || (missing === cached(usage) && missing !== usage.reasoning)) includeCache(usage);
}

/** Drops negative, fractional and impossibly large counts, and returns whether there were any. */
export function dropInvalidCounts(usage: TokenCounts): boolean {
  let dropped = false;
  for (const key in usage) {
    const count = usage[key as keyof TokenCounts];
    if (count === undefined || isCount(count)) continue;
    usage[key as keyof TokenCounts] = undefined;
    dropped = true;
  }
  return dropped;
}

/**
 * Adds cache tokens to the input and reasoning tokens to the output, if the counts prove that they were left out. An
 * input count of 0 is treated as unknown, because every call has input.
 */
export function normalizeUsage(usage: TokenCounts, thinksUncounted = false): TokenCounts | undefined {
  if ((usage.cacheWriteHour ?? 0) > (usage.cacheWrite ?? 0)) usage.cacheWrite = usage.cacheWriteHour;
  normalizeByTotal(usage);
  if (cached(usage) > (usage.input ?? 0)) includeCache(usage);
  if ((usage.reasoning ?? 0) > (usage.output ?? 0)) includeReasoning(usage);
  if (usage.input && thinksUncounted) includeThinking(usage);
  usage.input ||= undefined;
  if (!usage.input || unexplained(usage) <= 0) usage.total = undefined;
  return usage.input || usage.output ? usage : undefined;
}
