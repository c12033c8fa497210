import { billOf, type WireBill } from "./openai-parts.ts";
import { type Reply, total, type Usage, usesOf } from "./reply.ts";

export interface WireUsage extends WireBill {
  input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number };
  output_tokens?: number;
  output_tokens_details?: { thinking_tokens?: number };
  server_tool_use?: { web_search_requests?: number };
  service_tier?: string;
  speed?: string;
  iterations?: Iteration[];
}

/** One time that a model ran within the request. */
type Iteration = WireUsage & { type: string };

const SUMMED = ["input", "cacheRead", "cacheWrite", "cacheWriteHour", "output"] as const;

export function readUsage(reply: Reply, usage: WireUsage): void {
  const iterations = usage.iterations ?? [];
  const stated = countsOf(usage, reply.usage);
  reply.usage = iterations.length > 0 ? withIterations(stated, iterations) : stated;
  reply.serviceTier = usage.speed === "fast" ? usage.speed : (reply.serviceTier ?? usage.service_tier);
  reply.billedUsd = billOf(usage) ?? reply.billedUsd;
  // An advisor is another model with other prices, so its tokens cannot be added to this one's.
  const advisor = iterations.filter(({ type }) => type === "advisor_message").length;
  reply.hostedTools = usesOf({ web_search: usage.server_tool_use?.web_search_requests, advisor }) ?? reply.hostedTools;
}

/** A stream's counts are cumulative, and a later event may repeat only some of them. */
function countsOf(usage: WireUsage, earlier: Usage = {}): Usage {
  const cacheRead = usage.cache_read_input_tokens ?? earlier.cacheRead;
  const cacheWrite = usage.cache_creation_input_tokens ?? earlier.cacheWrite;
  return {
    input: total(usage.input_tokens, cacheRead, cacheWrite) ?? earlier.input,
    cacheRead,
    cacheWrite,
    cacheWriteHour: usage.cache_creation?.ephemeral_1h_input_tokens ?? earlier.cacheWriteHour,
    output: usage.output_tokens ?? earlier.output,
    reasoning: usage.output_tokens_details?.thinking_tokens ?? earlier.reasoning,
  };
}

/**
 * The stated counts leave out compactions, and can leave out the turns after an advisor's. After a fallback, some turns
 * are those of the model that declined, so the stated counts stand for the answer.
 */
function withIterations(stated: Usage, iterations: Iteration[]): Usage {
  const ofType = (wanted: string) => iterations.filter(({ type }) => type === wanted).map((each) => countsOf(each));
  const turns = ofType("fallback_message").length > 0 ? [] : ofType("message");
  const parts = [...(turns.length > 1 ? turns : [stated]), ...ofType("compaction")];
  const usage = { ...stated };
  for (const name of SUMMED) {
    const counts = parts.flatMap((part) => part[name] ?? []);
    if (counts.length > 0) usage[name] = total(0, ...counts);
  }
  return usage;
}
