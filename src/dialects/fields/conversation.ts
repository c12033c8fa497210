/** Reads the content of a model call: its input messages, system prompt, tool definitions and reply. */
import { asString, type Text } from "../../otlp/attributes.ts";
import type { Message } from "../../runs/message.ts";
import type { CommonFields, ModelFields, ObservationOf } from "../../runs/observation.ts";
import type { Flaw } from "../../runs/run.ts";
import { lastTurn } from "../../runs/turns.ts";
import { readRequest, readResponse } from "../content/bodies.ts";
import { bytesOf, type Item, objectOf } from "../content/flattened.ts";
import { hostedToolsIn } from "../content/hosted-tools.ts";
import { asArray, asObject, isObject, nonEmptyString, parseIfJson } from "../content/json.ts";
import { joinReplies, messagesOf, systemMessage } from "../content/messages.ts";
import { recentMessages } from "../content/recent-messages.ts";
import { toolSetOf, toolSetOfParts } from "../content/tool-definitions.ts";
import type { Depth } from "../dialect.ts";

type Call = ObservationOf<"model">;

export function addFlaw(common: CommonFields, flaw: Flaw): void {
  if (!common.flaws?.includes(flaw)) common.flaws = [...(common.flaws ?? []), flaw];
}

const OPENS_MESSAGES = /^\s*(?:\[\s*\[?\s*)?\{\s*"/;

/** Text that starts like JSON messages but does not parse was truncated by its sender, and is dropped. */
function parsed(call: Call, text: Text): unknown {
  const value = parseIfJson(asString(text));
  if (typeof value !== "string" || !OPENS_MESSAGES.test(value)) return value;
  addFlaw(call, "cut_content");
  return undefined;
}

/** `text` may be a list of messages, a whole request or a plain prompt. */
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

/** Reads the model, the output format and the tools from a request's parameters, if no attribute gave them. */
export function readParameters(call: Call, request: unknown, depth: Depth): void {
  const tools = isObject(request) ? readRequest(call, request) : [];
  if (tools.length > 0 && !call.offer) readToolSet(call, JSON.stringify(tools), depth);
}

export function setInput(call: Call, messages: Message[], depth: Depth): void {
  if (messages.length === 0) return;
  const { from } = lastTurn(messages);
  const isCut = depth === "recent" && from > 0;
  call.input = isCut ? messages.slice(from) : messages;
  call.partial = isCut || undefined;
}

/** Whether to keep a call's system prompt and tool definitions. Later calls only repeat those of the first. */
export const keepsSystemAndTools = (call: Call, depth: Depth): boolean =>
  depth === "whole" ||
  (!call.partial && call.input?.every(({ role }) => role === "user" || role === "system") === true);

export function readSystem(call: Call, text: Text, depth: Depth): void {
  call.inputBytes = (call.inputBytes ?? 0) + Buffer.byteLength(text);
  if (!call.input) return;
  if (!keepsSystemAndTools(call, depth)) call.partial = true;
  else if (call.input[0]?.role !== "system")
    call.input = [...systemMessage(parseIfJson(asString(text))), ...call.input];
}

/** Tool definitions this short cost less to store with every call than to read again later. */
const SHORT_TOOL_SET_BYTES = 200;

export function readToolSet(call: Call, json: Text, depth: Depth): void {
  call.offer = toolSetOf(json, keepsSystemAndTools(call, depth) || Buffer.byteLength(json) <= SHORT_TOOL_SET_BYTES);
  if (!call.offer) addFlaw(call, "cut_content");
}

export function readToolSetItems(call: Call, items: Item[], depth: Depth): void {
  if (items.length === 0) return;
  const tools = keepsSystemAndTools(call, depth)
    ? items.map(objectOf).map((tool) => tool.json_schema ?? tool)
    : undefined;
  call.offer = toolSetOfParts(
    items.flat().map(([, value]) => value),
    tools,
  );
}

/** `text` may be a list of messages, a whole response or a plain reply. */
export function readOutput(call: Call, text: Text): void {
  const response = parsed(call, text);
  setOutput(call, response);
  if (isObject(response)) readResponse(call, response);
  // JSON that holds no message is the model's own structured answer.
  const isAnswer = response !== undefined && !isEmptyList(response) && !call.error;
  if (!call.output && isAnswer) setOutput(call, asString(text));
}

/** Reads a reply from numbered attributes. If the call already has a reply, this only adds its tool calls. */
export function readOutputItems(call: Call, items: Item[]): void {
  if (items.length === 0) return;
  const listed = call.output;
  setOutput(call, items.map(objectOf));
  if (listed) call.output = { ...listed, toolCalls: call.output?.toolCalls ?? [] };
}

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

export function setOutput(call: ModelFields, response: unknown): void {
  const body = asObject(response);
  const choices = asArray(body.choices ?? body.candidates ?? response);
  const first = asObject(choices[0]);
  // Several choices are alternatives, and agents use the first. Any other list holds the parts of one reply.
  const isChoice = body.choices !== undefined || body.candidates !== undefined || isAlternative(choices);
  call.output = joinReplies(messagesOf(isChoice ? first : response, "assistant"));
  call.hostedTools ??= hostedToolsIn(response);
  call.finish ??= nonEmptyString(first.finish_reason ?? first.finishReason ?? body.stop_reason ?? body.finish_reason);
}

const isAlternative = (choices: unknown[]): boolean =>
  choices.length > 1 &&
  choices.every((choice) => asObject(choice).finish_reason === "stop") &&
  messagesOf(choices, "assistant").every(({ text }) => text !== "");

/** The text of the last message with this role. If `text` holds no messages, it is returned as it is. */
export function lastMessageText(text: Text | undefined, role: "user" | "assistant"): string | undefined {
  if (text === undefined) return undefined;
  const messages = messagesOf(parseIfJson(asString(text)), role);
  return messages.length === 0 ? asString(text) : messages.findLast((message) => message.role === role)?.text;
}
