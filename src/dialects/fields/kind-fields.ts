import { GEN_AI, RUNLIGHT } from "../../contract/attributes.ts";
import { memoizeByName } from "../../contract/memoize.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import type { TelemetryRecord } from "../../otlp/record.ts";
import type { AgentReading, Observed, PlainReading, ToolReading } from "../../runs/observation.ts";
import { itemsAt } from "../content/flattened.ts";
import { listOf, unwrap, wordOf } from "../content/json.ts";
import { offerOf } from "../content/tool-definitions.ts";
import type { Depth } from "../dialect.ts";
import {
  lastWords,
  readInput,
  readInputItems,
  readOffer,
  readOfferItems,
  readOutput,
  readOutputItems,
  readSystem,
} from "./conversation.ts";
import { amount, firstText, firstValue, type Names, oneOf } from "./names.ts";
import { agentName, providerName } from "./placeholder-names.ts";
import { namesIn } from "./run-metadata.ts";
import { attributesOf, readMessageEvents } from "./span-events.ts";
import { usageOf } from "./usage.ts";

function headroom(attributes: Attributes, remainingKey: string, limitKey: string): number | undefined {
  const remaining = amount(attributes, [remainingKey]);
  const limit = remaining === undefined ? undefined : amount(attributes, [limitKey]);
  return remaining !== undefined && limit ? Math.min(1, remaining / limit) : undefined;
}

/** From one finish reason or a list of them. */
const firstReason = memoizeByName((text) => {
  const finish = unwrap(text);
  return wordOf(finish) ?? wordOf(listOf(finish)[0]) ?? "";
});

/** Fills the call in place, because reading its content can mark it as partial or flawed. */
export function readModel(call: Observed<"model">, record: TelemetryRecord, names: Names, depth: Depth): void {
  const attributes = attributesOf(record);
  call.agent = agentOf(attributes, names);
  call.provider = providerName(firstText(attributes, names.provider));
  call.host = attributes.text("server.address");
  call.requestModel = firstText(attributes, names.requestModel);
  call.model = firstText(attributes, names.model);
  call.responseId = firstText(attributes, names.responseId);
  call.usage = usageOf(attributes, names);
  call.billedUsd = amount(attributes, names.billedUsd);
  call.estimatedUsd = amount(attributes, names.estimatedUsd);
  call.attempt = amount(attributes, names.attempt);
  call.requestsHeadroom = headroom(attributes, RUNLIGHT.requestsRemaining, RUNLIGHT.requestsLimit);
  call.tokensHeadroom = headroom(attributes, RUNLIGHT.tokensRemaining, RUNLIGHT.tokensLimit);
  call.wantsJson = attributes.text(GEN_AI.outputType)?.startsWith("json") || undefined;

  const seconds = amount(attributes, names.firstTokenSeconds);
  call.timeToFirstTokenMs = seconds === undefined ? amount(attributes, names.firstTokenMs) : seconds * 1000;
  call.finish = firstReason(firstText(attributes, names.finish) ?? "") || undefined;
  if (call.embeddings) return;

  const input = firstValue(attributes, names.input);
  const system = firstValue(attributes, names.system);
  const offer = firstValue(attributes, names.offer);
  const output = firstValue(attributes, names.output);
  if (input) readInput(call, input, depth);
  else readInputItems(call, itemsAt(attributes, names.inputItems), depth);
  if (record.signal === "span" && record.events.length > 0) readMessageEvents(call, record, depth);
  if (system) readSystem(call, system, depth);
  if (offer) readOffer(call, offer, depth);
  else readOfferItems(call, itemsAt(attributes, names.offerItems), depth);
  if (output) readOutput(call, output);
  if (!call.output?.text && !call.output?.toolCalls.length)
    readOutputItems(call, itemsAt(attributes, names.outputItems));
}

export const agentOf = (attributes: Attributes, names: Names): string | undefined =>
  agentName(firstText(attributes, names.agent));

export function agentReading(name: string, attributes: Attributes, names: Names): AgentReading {
  const offer = firstValue(attributes, names.offer);
  const model = firstText(attributes, names.model) ?? firstText(attributes, names.requestModel);
  const named = attributes.text("gen_ai.workflow.name") ?? name.replace(/^invoke_(?:agent|workflow) /, "");
  return {
    kind: "agent",
    agent: agentOf(attributes, names) ?? (named === model ? undefined : agentName(named)),
    input: lastWords(firstValue(attributes, names.task), "user"),
    output: lastWords(firstValue(attributes, names.outcome), "assistant"),
    offer: offer === undefined ? undefined : offerOf(offer, true),
    usage: usageOf(attributes, names),
    provider: providerName(firstText(attributes, names.provider)),
    model,
    estimatedUsd: amount(attributes, names.estimatedUsd),
  };
}

export function toolReading(name: string, attributes: Attributes, names: Names): ToolReading {
  const paths = (key: string) => (attributes.has(key) ? namesIn(attributes, key) : undefined);
  return {
    kind: "tool",
    agent: agentOf(attributes, names),
    tool: firstText(attributes, names.tool) ?? name.replace(/^execute_tool /, ""),
    callId: firstText(attributes, names.callId),
    arguments: firstText(attributes, names.arguments),
    // An empty result is a result.
    result: firstText(attributes, names.result) ?? (names.result.some((key) => attributes.has(key)) ? "" : undefined),
    effect: oneOf(["read", "write"], attributes.text(RUNLIGHT.toolEffect)),
    needsApproval: attributes.boolean(RUNLIGHT.toolNeedsApproval) || undefined,
    invalidArguments: paths(RUNLIGHT.toolInvalidArguments),
    invalidResult: paths(RUNLIGHT.toolInvalidResult),
  };
}

export function plainReading(kind: PlainReading["kind"], attributes: Attributes, names: Names): PlainReading {
  return { kind, agent: agentOf(attributes, names), output: firstText(attributes, names.outcome) };
}
