/** Reports the records that look like model calls, but were not read as such. */
import type { SampledRun, SenderEvidence, Sign, SuspectedCalls } from "./evidence.ts";
import { amount, codeList, type Gap } from "./gap.ts";

const ADD_ATTRIBUTES =
  "Runlight does not know these attributes. Report each call as a span with `gen_ai.operation.name=chat`, `gen_ai.request.model`, `gen_ai.usage.input_tokens` and `gen_ai.usage.output_tokens`. If you cannot change the sender, copy its attributes to those names with the OpenTelemetry Collector's `transform` processor.";

/** The strongest sign is first. */
const FIXES: Record<Sign, string> = {
  tokens: ADD_ATTRIBUTES,
  model: ADD_ATTRIBUTES,
  message:
    "These are the messages of model calls whose spans did not arrive. Set up a tracer provider, and export traces as well as logs.",
  request:
    "These are HTTP requests to a model's API, with no span from an AI instrumentation. Add one that supports your client's version and this API, and load it before the client. See `docs/frameworks.md`.",
};

const hasSpending = (runs: SampledRun[]): boolean => runs.some(({ calls, hasTokens }) => calls.length > 0 || hasTokens);

/**
 * A service whose calls are understood also describes them in wrappers, HTTP spans and logs, which may be in other
 * traces or arrive first. For such a service, only token counts in a trace that has stayed without a call are evidence.
 */
function isUnexplained({ sign, hasTrace, isSettled, traces }: SuspectedCalls, serviceHasCalls: boolean): boolean {
  if (traces.length > 0 && traces.every(hasSpending)) return false;
  return !serviceHasCalls || (sign === "tokens" && hasTrace && isSettled);
}

export function unreadCallsOf(
  { service, suspectedCalls }: SenderEvidence,
  serviceHasCalls: boolean,
): { gap: Gap; keys: string[] } | undefined {
  const unexplained = suspectedCalls.filter((group) => isUnexplained(group, serviceHasCalls));
  const sign = (Object.keys(FIXES) as Sign[]).find((each) => unexplained.some((group) => group.sign === each));
  if (!sign) return undefined;

  const groups = unexplained.filter((group) => FIXES[group.sign] === FIXES[sign]);
  const total = groups.reduce((sum, { records }) => sum + records, 0);
  const signals = new Set(groups.map(({ signal }) => signal));
  const noun = signals.size > 1 ? "record" : signals.has("span") ? "span" : "log record";
  const madeRun = groups.some(({ traces }) => traces.some((runs) => runs.length > 0));
  const names = groups.flatMap(({ names }) => names).filter((name) => name !== "");
  const message = [
    amount(total, noun),
    service === "" ? "" : ` from \`${service}\``,
    total === 1 ? " looks like a model call" : " look like model calls",
    madeRun ? ", but no run has those calls or their cost." : ", but made no run.",
    names.length === 0 ? "" : ` ${total === 1 ? "It is" : "They are"} named ${codeList(names)}.`,
  ].join("");
  return {
    gap: { kind: madeRun ? "model_calls" : "run", message, fix: FIXES[sign] },
    keys: groups.flatMap(({ keys }) => keys),
  };
}
