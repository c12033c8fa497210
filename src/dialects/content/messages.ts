/**
 * Reads chat messages by their shape, whichever attribute they came in: the conventions' parts, OpenAI chat and
 * Responses, Anthropic, Gemini, Bedrock, LangChain and Vercel.
 *
 *     messagesOf({ messages: [{ role: "human", content: "Hi" }] }, "user") // [{ role: "user", text: "Hi" }]
 */
import type { Message } from "../../runs/message.ts";
import type { AssistantMessage } from "../../runs/observation.ts";
import { asArray, asObject, isObject, type JsonObject, nonEmptyString, parseIfJson } from "./json.ts";
import { addPart, isMarkedFailed, type Parts, partKind, resultText, toolCallOf } from "./parts.ts";

export type Role = Message["role"];

const ROLES = new Map<string, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["chatbot", "assistant"],
  ["tool-call", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["tool-response", "tool"],
  ["functionexecutionresult", "tool"],
]);

/** This also accepts class names such as `AIMessageChunk` and enumerations such as `MessageRole.USER`. */
function roleOf(word: unknown): Role | undefined {
  if (typeof word !== "string") return undefined;
  return ROLES.get(word) ?? ROLES.get(word.toLowerCase().replace(/^messagerole\.|_?message(chunk)?$/g, ""));
}

/** Fields of a request, a response or a framework's wrapper that hold its messages. */
const MESSAGE_LIST_KEYS = [
  "messages",
  "message",
  "choices",
  "candidates",
  "generations",
  "contents",
  "output",
  "outputs",
  "input",
  "inputs",
  "prompt",
];
const SYSTEM_FIELDS = ["system", "instructions", "systemInstruction", "system_instruction"];
const MAX_NESTING = 8;

/** `role` is the default for a message that has no role. */
export function messagesOf(value: unknown, role: Role, nesting = 0): Message[] {
  if (nesting > MAX_NESTING) return [];
  if (typeof value === "string") return fromFields({ content: value }, role);
  if (Array.isArray(value)) {
    const [first, second] = value;
    const paired = value.length === 2 && typeof first === "string" ? ROLES.get(first) : undefined;
    if (paired) return fromFields({ content: second }, paired);
    // In Node 20, `flatMap` costs more than reading a message does.
    const messages: Message[] = [];
    for (const item of value) for (const one of messagesOf(parseIfJson(item), role, nesting + 1)) messages.push(one);
    return messages;
  }
  if (!isObject(value)) return [];

  // LangChain serialises a message as {id: [..., class], kwargs} or {type, data}.
  const wrapped = value.lc === undefined ? value.data : value.kwargs;
  const body = isObject(wrapped) ? wrapped : value;
  const named = roleOf(value.role) ?? roleOf(asArray(value.id).at(-1)) ?? roleOf(value.type);
  const kind = value.role === undefined ? partKind(value) : undefined;
  if (kind) return fromFields({ parts: [value] }, kind === "result" ? "tool" : "assistant");

  const mayHoldList = !value.role && value.content === undefined && value.parts === undefined;
  const listKey = mayHoldList && MESSAGE_LIST_KEYS.find((key) => value[key]);
  if (listKey) {
    const system = nesting === 0 && role === "user" ? systemOf(value) : [];
    return [...system, ...messagesOf(value[listKey], named ?? role, nesting + 1)];
  }
  // A Gemini candidate, or ADK's response.
  if (isObject(value.content) && value.content.parts) return messagesOf(value.content, named ?? role, nesting + 1);
  const isMessage = named || ["content", "parts", "text", "tool_calls", "function_call"].some((key) => key in body);
  return isMessage ? fromFields(body, named ?? role) : [];
}

function systemOf(request: JsonObject): Message[] {
  const config = asObject(request.config);
  const prompt = SYSTEM_FIELDS.map((key) => request[key] ?? config[key]).find(Boolean);
  return prompt ? systemMessage(prompt) : [];
}

export function systemMessage(value: unknown): Message[] {
  const text = messagesOf(value, "system", 1)
    .map((message) => message.text)
    .join("\n");
  return text === "" ? [] : [{ role: "system", text }];
}

const OPENS_BLOCKS = /^\[\{\s*"(?:type|text|id|tool_use_id|toolUse|toolResult|citations)":/;

/** Where content must be a string, an emitter writes a list of blocks as JSON.  */
function blocksOf(content: unknown): unknown {
  if (typeof content !== "string" || !OPENS_BLOCKS.test(content)) return content;
  const blocks = asArray(parseIfJson(content)).map(asObject);
  const isBlock = (block: JsonObject) => block.type === "text" || partKind(block) || block.toolUse || block.toolResult;
  return blocks.some(isBlock) ? blocks : content;
}

const joinLines = (texts: string[]): string => (texts.length > 1 ? texts.join("\n") : (texts[0] ?? ""));

function fromFields(message: JsonObject, role: Role): Message[] {
  const blocks = role === "tool" ? message.content : blocksOf(message.content);
  const content = message.parts ?? message.contents ?? blocks ?? message.blocks ?? message.text;
  const extra = asObject(message.additional_kwargs);
  const parts: Parts = { texts: [], reasoning: [], calls: [], results: [] };
  for (const part of Array.isArray(content) ? content : [content]) addPart(parts, part);
  const name = nonEmptyString(message.name);
  const speaker = name === undefined ? undefined : { name };
  const text = joinLines(parts.texts);

  if (role === "tool" && parts.results.length === 0) {
    const id = nonEmptyString(message.tool_call_id ?? message.toolCallId ?? extra.tool_call_id ?? message.id);
    const result = message.parts || message.contents ? text : resultText(content);
    return [{ role, text: result, callId: id ?? "", failed: isMarkedFailed(message), ...speaker }];
  }
  if (role === "tool") return parts.results;
  if (role !== "assistant") {
    return text === "" && parts.results.length > 0 ? parts.results : [...parts.results, { role, text, ...speaker }];
  }

  const listed = listedCalls(message, extra);
  const reply: AssistantMessage = { role, text, toolCalls: listed.length > 0 ? listed : parts.calls, ...speaker };
  const reasoning = joinLines(parts.reasoning) || nonEmptyString(message.reasoning_content ?? message.reasoning);
  const refusal = parts.refusal ?? nonEmptyString(message.refusal);
  if (reasoning) reply.reasoning = reasoning;
  if (refusal) reply.refusal = refusal;
  return [reply, ...parts.results];
}

/** LangChain holds each call up to three times: parsed, as the provider sent it, and as a part of the content. */
function listedCalls(message: JsonObject, extra: JsonObject): AssistantMessage["toolCalls"] {
  const parsed = [
    ...asArray(parseIfJson(message.tool_calls ?? message.toolCalls)),
    ...asArray(message.invalid_tool_calls),
  ];
  const calls = parsed.length > 0 ? parsed : [...asArray(extra.tool_calls), message.function_call];
  return calls.map(parseIfJson).filter(isObject).map(toolCallOf);
}

/** Joins several assistant messages into one reply. The Responses API and some emitters send each part separately. */
export function joinReplies(messages: Message[]): AssistantMessage | undefined {
  const replies = messages.filter((message) => message.role === "assistant");
  if (replies.length <= 1) return replies[0];
  const joined = (pick: (reply: AssistantMessage) => string | undefined) =>
    replies.map(pick).filter(Boolean).join("\n");
  const reasoning = joined((reply) => reply.reasoning);
  const refusal = joined((reply) => reply.refusal);
  return {
    role: "assistant",
    text: joined((reply) => reply.text),
    toolCalls: replies.flatMap((reply) => reply.toolCalls),
    ...(reasoning && { reasoning }),
    ...(refusal && { refusal }),
  };
}
