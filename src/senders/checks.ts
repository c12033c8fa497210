/** The checks on a sender's latest runs. A check returns a gap only if it is certain, and otherwise at most a note. */
import type { SampledCall, SampledRun, SenderEvidence } from "./evidence.ts";
import { amount, codeList, type Gap, share } from "./gap.ts";
import type { Instrumentation } from "./instrumentations.ts";
import type { Sample } from "./sample.ts";
import { isCachedTokenCount, isTokenCount } from "./signs.ts";

export interface CheckContext extends Sample {
  sender: SenderEvidence;
  known: Instrumentation | undefined;
  /** The collector's config has `redaction.content: drop`. */
  dropsContent: boolean;
}

type Check = (context: CheckContext) => Gap | { note: string } | undefined;

/** OpenAI, Anthropic and Google cache no prompt that is shorter. */
const MIN_CACHED_PROMPT = 1024;

const isOver = ({ ending }: SampledRun): boolean => ending !== "open" && ending !== "waiting";
const isEmbedding = ({ model, input, output }: SampledCall): boolean =>
  /embed/i.test(model) || (input !== null && !output);

const modelCalls: Check = ({ sender, runs, known }) => {
  const completed = runs.filter(({ hasAgent, ending }) => hasAgent && ending === "normal");
  const hasAnyCall = runs.some(({ calls, hasTokens }) => calls.length > 0 || hasTokens);
  if (sender.agent === 0 || completed.length === 0 || hasAnyCall) return undefined;
  return {
    kind: "model_calls",
    message: `There is an agent but no model call in ${share(completed, "run", () => true).subject}, so tokens and cost are unknown.`,
    fix:
      known?.fixes.model_calls ??
      "If the agent calls a model, instrument the model's client too, in the same trace. See `docs/frameworks.md`.",
  };
};

const usage: Check = ({ calls, known }) => {
  const { faulty, subject, recovery } = share(calls, "model call", ({ input }) => input === null);
  if (faulty.length === 0) return undefined;
  const isFinished = ({ outcome }: SampledCall) => outcome !== "";
  if (faulty.length * 2 < calls.length && calls.some(isFinished) && !faulty.some(isFinished))
    return {
      note: `There is no usage and no finish reason in ${subject}, which suggests a stream that was cut short.`,
    };
  const keys = faulty.length === calls.length ? faulty.flatMap(({ keys }) => keys).filter(isTokenCount) : [];
  const seen = keys.length > 0 ? ` No count could be read from ${codeList(keys)}.` : "";
  return {
    kind: "usage",
    message: `Token counts are missing from ${subject}, so the totals leave them out.${seen}${recovery}`,
    fix:
      known?.fixes.usage ??
      "For a stream from OpenAI's chat API, pass `stream_options: {include_usage: true}` and read the stream to its end. Otherwise, set `gen_ai.usage.input_tokens` and `gen_ai.usage.output_tokens` on each call's span.",
  };
};

/** Many senders leave out a count of zero, so its absence proves nothing unless the sender is known never to send one. */
const cachedTokens: Check = ({ calls, known, sender }) => {
  const metered = calls.filter((call) => call.input !== null && !isEmbedding(call) && call.costSource !== "billed");
  if (metered.length === 0 || calls.some(({ cached }) => cached !== null)) return undefined;

  const unread = metered.flatMap(({ keys }) => keys).filter(isCachedTokenCount);
  if (unread.length > 0) {
    return {
      kind: "cached_tokens",
      message: `No count of cached tokens could be read from ${codeList(unread)}, so cost may be too high.`,
      fix: "Send the count as `gen_ai.usage.cache_read.input_tokens`.",
    };
  }
  if (known?.cachedTokens === "sent") return undefined;
  if (known?.cachedTokens && !isNewer(sender.version, known.cachedTokens.notSentUpTo)) {
    const message = `\`${known.name}\` sends no cached tokens, so cost may be too high.`;
    return { kind: "cached_tokens", message, fix: known.cachedTokens.fix };
  }
  if (metered.every(({ input }) => (input ?? 0) < MIN_CACHED_PROMPT)) return undefined;
  return {
    note: "Runlight cannot tell whether this instrumentation reports cache hits, because it has seen none. If your provider's bill shows some, the cost here is too high.",
  };
};

const isNewer = (version: string, than: string): boolean => version.localeCompare(than, "en", { numeric: true }) > 0;

const content: Check = ({ runsWithCalls, known, dropsContent }) => {
  // Some instrumentations send content after the call's span, as log records or on the agent's span.
  const chats = runsWithCalls.filter((run) => run.ending !== "open" && !run.calls.every(isEmbedding));
  const { faulty, subject, recovery } = share(chats, "run", ({ content }) => content === "none");
  if (faulty.length === 0) {
    if (chats[0]?.content !== "fingerprints") return undefined;
    return { note: "Content is sent as fingerprints. To send the text, set `RUNLIGHT_CONTENT=on`." };
  }
  if (dropsContent) return { note: "The collector stores no content, because `redaction.content` is `drop`." };
  return {
    kind: "content",
    message: `There is no content in ${subject}, so most labels, the text search and replay cannot work.${recovery}`,
    fix:
      known?.fixes.content ??
      "Turn on the instrumentation's content capture. Those that follow OpenTelemetry's conventions read `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT`. On your own spans, set `gen_ai.input.messages` and `gen_ai.output.messages`.",
  };
};

/** A few runs lose their root whenever a process is killed, so only a majority points to the set-up. */
const lostRoot: Check = ({ runsWithCalls }) => {
  // A run that is made of log events has no root to lose.
  const traced = runsWithCalls.filter(({ calls }) => calls.some(({ isSpan }) => isSpan));
  const ended = traced.filter(isOver);
  const { faulty, subject, recovery } = share(ended, "run", ({ hasRoot }) => !hasRoot);
  if (faulty.length * 2 > ended.length) {
    return {
      kind: "root",
      message: `The root span never arrived in ${subject}. Such a run ends only after the quiet period, and an error in its root is not seen.${recovery}`,
      fix: "End the outermost span, and flush the exporter before the process exits. If that span is in another service or is filtered out, send it here too, or set `runlight.run.id` on a span around the agent.",
    };
  }
  if (ended.length > 0 || !traced.some(({ ending }) => ending === "open")) return undefined;
  return { note: "No run has ended yet. A run ends when its root span arrives, or else after the quiet period." };
};

/** Calls that only ever request a tool are structured output. A loop also has a call that answers. */
const splitLoop: Check = ({ calls, known }) => {
  const { faulty, subject, recovery } = share(calls, "model call", ({ isAlone }) => isAlone);
  const requests = faulty.filter(({ outcome }) => outcome === "tool_call").length;
  if (requests === 0 || requests === faulty.length) return undefined;
  return {
    kind: "root",
    message: `There is no parent span above ${subject}. Each is a run of its own, although ${amount(requests, "call")} asked for a tool.${recovery}`,
    fix: known?.fixes.root ?? "Open a span of your own around the agent's loop, so that its calls share one trace.",
  };
};

const price: Check = ({ calls, known }) => {
  const metered = calls.filter(({ input }) => input !== null);
  const { faulty, subject } = share(metered, "model call", ({ costSource }) => costSource === "");
  if (faulty.length === 0) return undefined;
  const models = faulty.map(({ model }) => model).filter((model) => model !== "");
  if (models.length === 0) {
    const message = `No model is named in ${subject}, so no price applies.`;
    return { kind: "price", message, fix: known?.fixes.price ?? "Set `gen_ai.request.model` on each call's span." };
  }
  return {
    kind: "price",
    message: `There is no price for ${codeList(models)}, so the cost leaves out ${subject}.`,
    fix: "Add the model under `prices` in the collector's config file, and restart the collector. Then run `runlight relabel` to price the stored runs.",
  };
};

const partialPrice: Check = ({ calls }) => {
  const { faulty, subject } = share(calls, "model call", ({ isCostPartial }) => isCostPartial);
  if (faulty.length === 0) return undefined;
  return {
    kind: "price",
    message: `The cost is only a lower bound for ${subject}, because ${codeList(faulty.map(({ model }) => model))} used something that has no price.`,
    fix: "Open such a call in the console to see which part has no price, and add it under `prices` in the collector's config file. See `docs/cost.md`.",
  };
};

const droppedAttributes: Check = ({ sender }) =>
  sender.traces.some((trace) => trace.droppedAttributes)
    ? {
        kind: "attributes",
        message: "The sender dropped attributes from model calls to stay within its limit, so messages may be missing.",
        fix: "Raise the limit of 128, for example with `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000`.",
      }
    : undefined;

export const CHECKS = [
  modelCalls,
  usage,
  cachedTokens,
  content,
  lostRoot,
  splitLoop,
  price,
  partialPrice,
  droppedAttributes,
];
