/** Reads the fields of a model call, an agent, a tool or a plain step, using a dialect's attribute names. */
import { GEN_AI, RUNLIGHT } from "../../contract/attributes.ts";
import { memoizeByName } from "../../contract/memoize.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import type { TelemetryRecord } from "../../otlp/record.ts";
import type { AgentFields, ObservationOf, PlainFields, ToolFields } from "../../runs/observation.ts";
import { itemsAt } from "../content/flattened.ts";
import { setUses } from "../content/hosted-tools.ts";
import { asArray, nonEmptyString, parseIfJson } from "../content/json.ts";
import { toolSetOf } from "../content/tool-definitions.ts";
import type { Depth } from "../dialect.ts";
import {
  lastMessageText,
  readInput,
  readInputItems,
  readOutput,
  readOutputItems,
  readSystem,
  readToolSet,
  readToolSetItems,
} from "./conversation.ts";
import { type AttributeNames, firstNonNegative, firstNumber, firstText, firstValue, oneOf } from "./names.ts";
import { agentName, providerName } from "./placeholder-names.ts";
import { stringListOf } from "./run-metadata.ts";
import { attributesOf, readMessageEvents } from "./span-events.ts";
import { hostedToolsOf, usageOf } from "./usage.ts";
import { correctByScope } from "./usage-corrections.ts";

function headroom(attributes: Attributes, remainingKey: string, limitKey: string): number | undefined {
  const remaining = firstNonNegative(attributes, [remainingKey]);
  const limit = remaining === undefined ? undefined : firstNonNegative(attributes, [limitKey]);
  return remaining !== undefined && limit ? Math.min(1, remaining / limit) : undefined;
}

/** The attribute holds either one finish reason or a list of them. */
const firstReason = memoizeByName((text) => {
  const finish = parseIfJson(text);
  return nonEmptyString(finish) ?? nonEmptyString(asArray(finish)[0]) ?? "";
});

/** Fills the call in place, because reading its content can mark it as partial or flawed. */
export function readModel(
  call: ObservationOf<"model">,
  record: TelemetryRecord,
  names: AttributeNames,
  depth: Depth,
): void {
  const attributes = attributesOf(record);
  call.agent = agentOf(attributes, names);
  call.provider = providerName(firstText(attributes, names.provider));
  call.host = attributes.text("server.address");
  call.requestModel = firstText(attributes, names.requestModel);
  call.model = firstText(attributes, names.model);
  call.responseId = firstText(attributes, names.responseId);
  call.usage = usageOf(attributes, names);
  correctByScope(call);
  call.serviceTier = firstText(attributes, names.serviceTier) ?? firstText(attributes, names.requestedTier);
  call.hostedTools = hostedToolsOf(attributes);
  call.billedUsd = firstNonNegative(attributes, names.billedUsd);
  call.estimatedUsd = firstNonNegative(attributes, names.estimatedUsd);
  call.attempt = firstNonNegative(attributes, names.attempt);
  call.requestsHeadroom = headroom(attributes, RUNLIGHT.requestsRemaining, RUNLIGHT.requestsLimit);
  call.tokensHeadroom = headroom(attributes, RUNLIGHT.tokensRemaining, RUNLIGHT.tokensLimit);
  call.wantsJson = attributes.text(GEN_AI.outputType)?.startsWith("json") || undefined;

  const seconds = firstNonNegative(attributes, names.firstTokenSeconds);
  call.timeToFirstTokenMs = seconds === undefined ? firstNonNegative(attributes, names.firstTokenMs) : seconds * 1000;
  call.finish = firstReason(firstText(attributes, names.finish) ?? "") || undefined;
  if (call.embeddings) return;

  const input = firstValue(attributes, names.input);
  const system = firstValue(attributes, names.system);
  const definitions = firstValue(attributes, names.toolDefinitions);
  const output = firstValue(attributes, names.output);
  if (input) readInput(call, input, depth);
  else readInputItems(call, itemsAt(attributes, names.inputItems), depth);
  if (record.signal === "span" && record.events.length > 0) readMessageEvents(call, record, depth);
  if (system) readSystem(call, system, depth);
  if (definitions) readToolSet(call, definitions, depth);
  else readToolSetItems(call, itemsAt(attributes, names.toolDefinitionItems), depth);
  if (output) readOutput(call, output);
  if (!call.output?.text && !call.output?.toolCalls.length)
    readOutputItems(call, itemsAt(attributes, names.outputItems));
  setUses(call, "web_search", firstNumber(attributes, names.webSearches));
}

export const agentOf = (attributes: Attributes, names: AttributeNames): string | undefined =>
  agentName(firstText(attributes, names.agent));

export function agentFields(name: string, attributes: Attributes, names: AttributeNames): AgentFields {
  const definitions = firstValue(attributes, names.toolDefinitions);
  const model = firstText(attributes, names.model) ?? firstText(attributes, names.requestModel);
  const named = attributes.text("gen_ai.workflow.name") ?? name.replace(/^invoke_(?:agent|workflow) /, "");
  return {
    kind: "agent",
    agent: agentOf(attributes, names) ?? (named === model ? undefined : agentName(named)),
    input: lastMessageText(firstValue(attributes, names.agentInput), "user"),
    output: lastMessageText(firstValue(attributes, names.agentOutput), "assistant"),
    offer: definitions === undefined ? undefined : toolSetOf(definitions, true),
    usage: usageOf(attributes, names),
    provider: providerName(firstText(attributes, names.provider)),
    model,
    estimatedUsd: firstNonNegative(attributes, names.estimatedUsd),
  };
}

export function toolFields(name: string, attributes: Attributes, names: AttributeNames): ToolFields {
  const paths = (key: string) => (attributes.has(key) ? stringListOf(attributes, key) : undefined);
  return {
    kind: "tool",
    agent: agentOf(attributes, names),
    tool: firstText(attributes, names.tool) ?? name.replace(/^execute_tool /, ""),
    callId: firstText(attributes, names.callId),
    arguments: firstText(attributes, names.arguments),
    // An empty result is kept, because it differs from a result that was not captured.
    result: firstText(attributes, names.result) ?? (names.result.some((key) => attributes.has(key)) ? "" : undefined),
    effect: oneOf(["read", "write"], attributes.text(RUNLIGHT.toolEffect)),
    needsApproval: attributes.boolean(RUNLIGHT.toolNeedsApproval) || undefined,
    invalidArguments: paths(RUNLIGHT.toolInvalidArguments),
    invalidResult: paths(RUNLIGHT.toolInvalidResult),
  };
}

export function plainFields(kind: PlainFields["kind"], attributes: Attributes, names: AttributeNames): PlainFields {
  return { kind, agent: agentOf(attributes, names), output: firstText(attributes, names.agentOutput) };
}
