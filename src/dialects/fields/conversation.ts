import { asString, type Text } from "../../otlp/attributes.ts";
import type { Message } from "../../runs/message.ts";
import type { Envelope, ModelReading, Observed } from "../../runs/observation.ts";
import type { Flaw } from "../../runs/run.ts";
import { lastTurn } from "../../runs/turns.ts";
import { readRequest, readResponse } from "../content/bodies.ts";
import { bytesOf, type Item, objectOf } from "../content/flattened.ts";
import { fieldsOf, isFields, listOf, unwrap, wordOf } from "../content/json.ts";
import { joinReplies, messagesOf, systemMessage } from "../content/messages.ts";
import { recentMessages } from "../content/recent-messages.ts";
import { offerOf, offerOfParts } from "../content/tool-definitions.ts";
import type { Depth } from "../dialect.ts";

type Call = Observed<"model">;

export function addFlaw(envelope: Envelope, flaw: Flaw): void {
  if (!envelope.flaws?.includes(flaw)) envelope.flaws = [...(envelope.flaws ?? []), flaw];
}

const OPENS_MESSAGES = /^\s*(?:\[\s*\[?\s*)?\{\s*"/;

/** JSON that does not parse was cut by its sender, and is no text that a model saw or wrote. */
function parsed(call: Call, text: Text): unknown {
  const value = unwrap(asString(text));
  if (typeof value !== "string" || !OPENS_MESSAGES.test(value)) return value;
  addFlaw(call, "cut_content");
  return undefined;
}

/** Takes a list of messages, a whole request, or a bare prompt. */
export function readInput(call: Call, text: Text, depth: Depth): void {
  call.inputBytes = Buffer.byteLength(text);
  const recent = depth === "recent" ? recentMessages(text) : undefined;
  if (recent) {
    call.input = recent.messages.length > 0 ? recent.messages : undefined;
    call.partial = !recent.isWhole || undefined;
    return;
  }
  const request = parsed(call, text);
  setInput(call, messagesOf(request, "user"), depth);
  readParameters(call, request, depth);
}

export function readInputItems(call: Call, items: Item[], depth: Depth): void {
  if (items.length === 0) return;
  call.inputBytes = bytesOf(items);
  const found: Message[][] = [];
  for (const item of items.toReversed()) {
    const messages = messagesOf(objectOf(item), "user", 1);
    const passedTurn = found.at(-1)?.[0]?.role === "assistant" && messages[0]?.role !== "assistant";
    found.push(messages);
    if (passedTurn && depth === "recent") break;
  }
  setInput(call, found.reverse().flat(), depth);
}

/** Takes the model, the format and the tools from a request's parameters, where no attribute gave them. */
export function readParameters(call: Call, request: unknown, depth: Depth): void {
  const tools = isFields(request) ? readRequest(call, request) : [];
  if (tools.length > 0 && !call.offer) readOffer(call, JSON.stringify(tools), depth);
}

export function setInput(call: Call, messages: Message[], depth: Depth): void {
  if (messages.length === 0) return;
  const { from } = lastTurn(messages);
  const isCut = depth === "recent" && from > 0;
  call.input = isCut ? messages.slice(from) : messages;
  call.partial = isCut || undefined;
}

/** Whether a call carries the system prompt and the tools, which later calls only repeat. */
export const carriesPreamble = (call: Call, depth: Depth): boolean =>
  depth === "whole" ||
  (!call.partial && call.input?.every(({ role }) => role === "user" || role === "system") === true);

export function readSystem(call: Call, text: Text, depth: Depth): void {
  call.inputBytes = (call.inputBytes ?? 0) + Buffer.byteLength(text);
  if (!call.input) return;
  if (!carriesPreamble(call, depth)) call.partial = true;
  else if (call.input[0]?.role !== "system") call.input = [...systemMessage(unwrap(asString(text))), ...call.input];
}

/** An offer this short costs less to carry than to fetch again. */
const SHORT_OFFER = 200;

export function readOffer(call: Call, json: Text, depth: Depth): void {
  call.offer = offerOf(json, carriesPreamble(call, depth) || Buffer.byteLength(json) <= SHORT_OFFER);
  if (!call.offer) addFlaw(call, "cut_content");
}

export function readOfferItems(call: Call, items: Item[], depth: Depth): void {
  if (items.length === 0) return;
  const tools = carriesPreamble(call, depth) ? items.map(objectOf).map((tool) => tool.json_schema ?? tool) : undefined;
  call.offer = offerOfParts(
    items.flat().map(([, value]) => value),
    tools,
  );
}

/** Takes a list of messages, a whole response, or a bare reply. */
export function readOutput(call: Call, text: Text): void {
  const response = parsed(call, text);
  setOutput(call, response);
  if (isFields(response)) readResponse(call, response);
  // What parses but holds no message is the model's own JSON answer.
  const isAnswer = response !== undefined && !isEmptyList(response) && !call.error;
  if (!call.output && isAnswer) setOutput(call, asString(text));
}

/** Also completes a reply that came without its tool calls. */
export function readOutputItems(call: Call, items: Item[]): void {
  if (items.length === 0) return;
  const listed = call.output;
  setOutput(call, items.map(objectOf));
  if (listed) call.output = { ...listed, toolCalls: call.output?.toolCalls ?? [] };
}

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

export function setOutput(call: ModelReading, response: unknown): void {
  const body = fieldsOf(response);
  const choices = listOf(body.choices ?? body.candidates ?? response);
  const first = fieldsOf(choices[0]);
  // Several choices are alternatives, of which agents take the first. Other lists are the parts of one reply.
  const isChoice = body.choices !== undefined || body.candidates !== undefined || isAlternative(choices);
  call.output = joinReplies(messagesOf(isChoice ? first : response, "assistant"));
  call.finish ??= wordOf(first.finish_reason ?? first.finishReason ?? body.stop_reason ?? body.finish_reason);
}

const isAlternative = (choices: unknown[]): boolean =>
  choices.length > 1 &&
  choices.every((choice) => fieldsOf(choice).finish_reason === "stop") &&
  messagesOf(choices, "assistant").every(({ text }) => text !== "");

/** The last thing that one side said, where an agent's span holds messages, and else its text as it is. */
export function lastWords(text: Text | undefined, role: "user" | "assistant"): string | undefined {
  if (text === undefined) return undefined;
  const messages = messagesOf(unwrap(asString(text)), role);
  return messages.length === 0 ? asString(text) : messages.findLast((message) => message.role === role)?.text;
}
