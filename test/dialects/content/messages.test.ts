import { expect, it } from "vitest";
import { messagesOf } from "../../../src/dialects/content/messages.ts";
import { toolSetOf } from "../../../src/dialects/content/tool-definitions.ts";

const input = { city: "Lisbon" };
const json = JSON.stringify(input);
const named = { id: "c1", name: "weather" };
const lc = (type, kwargs) => ({ lc: 1, type: "constructor", id: ["langchain", "messages", type], kwargs });

const CONVERSATIONS = {
  conventions: [
    {
      role: "user",
      parts: [
        { type: "text", content: "Hi" },
        { type: "blob", content: "AAAA" },
      ],
    },
    { role: "assistant", parts: [{ type: "tool_call", ...named, arguments: input }] },
    { role: "tool", parts: [{ type: "tool_call_response", id: "c1", response: "sunny" }] },
  ],
  "OpenAI chat": {
    messages: [
      { role: "user", content: "Hi" },
      { role: "assistant", content: null, tool_calls: [{ id: "c1", function: { name: "weather", arguments: json } }] },
      { role: "tool", tool_call_id: "c1", content: "sunny" },
    ],
  },
  "OpenAI Responses": {
    input: [
      { type: "message", role: "user", content: [{ type: "input_text", text: "Hi" }] },
      { type: "function_call", id: "fc_1", call_id: "c1", name: "weather", arguments: json },
      { type: "function_call_output", call_id: "c1", output: "sunny" },
    ],
  },
  Anthropic: [
    { role: "user", content: [{ type: "text", text: "Hi" }] },
    { role: "assistant", content: [{ type: "tool_use", ...named, input }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: [{ type: "text", text: "sunny" }] }] },
  ],
  "Anthropic in strings": [
    { role: "user", content: "Hi" },
    { role: "assistant", content: JSON.stringify([{ type: "tool_use", ...named, input }]) },
    { role: "user", content: JSON.stringify([{ type: "tool_result", tool_use_id: "c1", content: "sunny" }]) },
  ],
  Gemini: {
    contents: [
      { role: "user", parts: [{ text: "Hi" }] },
      { role: "model", parts: [{ functionCall: { ...named, args: input } }] },
      { role: "user", parts: [{ functionResponse: { ...named, response: "sunny" } }] },
    ],
  },
  Bedrock: [
    { role: "user", content: [{ text: "Hi" }] },
    { role: "assistant", content: [{ toolUse: { toolUseId: "c1", name: "weather", input } }] },
    { role: "user", content: [{ toolResult: { toolUseId: "c1", content: [{ text: "sunny" }] } }] },
  ],
  LangChain: {
    messages: [
      [
        ["human", "Hi"],
        lc("AIMessageChunk", {
          content: [{ type: "tool_use", ...named, input }],
          tool_calls: [{ ...named, args: input }],
        }),
        { type: "tool", data: { content: "sunny", tool_call_id: "c1" } },
      ],
    ],
  },
  Vercel: [
    { role: "user", content: "Hi" },
    { role: "assistant", content: [{ type: "tool-call", toolCallId: "c1", toolName: "weather", input }] },
    { role: "tool", content: [{ type: "tool-result", toolCallId: "c1", output: { type: "text", value: "sunny" } }] },
  ],
};

it.each(Object.entries(CONVERSATIONS))("reads the same conversation from the shape of %s", (_, conversation) => {
  expect(messagesOf(conversation, "user")).toMatchObject([
    { role: "user", text: "Hi" },
    { role: "assistant", text: "", toolCalls: [{ ...named, arguments: json }] },
    { role: "tool", text: "sunny", callId: "c1", failed: false },
  ]);
});

it.each([
  { role: "tool", content: "no", error: true },
  { role: "user", content: [{ type: "tool_result", content: "no", is_error: true }] },
  { role: "user", content: [{ toolResult: { content: [{ text: "no" }], status: "error" } }] },
  { role: "tool", content: [{ type: "tool-result", output: { type: "error-text", value: "no" } }] },
])("sees that a result is marked as failed in %j", (message) => {
  expect(messagesOf(message, "user")).toMatchObject([{ role: "tool", text: "no", failed: true }]);
});

it("keeps a tool's JSON result as it was sent", () => {
  const text = '[{"id": 1, "type": "text", "text": "a note"}]';
  expect(messagesOf({ role: "tool", content: text }, "user")[0].text).toBe(text);
  const wrapped = { type: "currency", value: 5 };
  const [result] = messagesOf({ role: "tool", parts: [{ type: "tool_call_response", response: wrapped }] }, "user");
  expect(JSON.parse(result.text)).toEqual(wrapped);
});

it("keeps reasoning and a refusal apart from the text", () => {
  const content = [
    { type: "thinking", thinking: "Hm" },
    { type: "refusal", refusal: "No" },
  ];
  expect(messagesOf({ role: "assistant", content }, "user")).toMatchObject([
    { text: "", reasoning: "Hm", refusal: "No" },
  ]);
});

const parameters = { type: "object" };

it.each([
  [{ type: "function", name: "weather", parameters }],
  [{ type: "function", function: { name: "weather", parameters } }],
  [{ name: "weather", input_schema: parameters }],
  [{ functionDeclarations: [{ name: "weather", parameters }] }],
  [{ toolSpec: { name: "weather", inputSchema: { json: parameters } } }],
  [JSON.stringify({ name: "weather", inputSchema: parameters })],
])("reads the tool in %j", (definition) => {
  expect(toolSetOf(JSON.stringify([definition]), true).tools).toEqual([{ name: "weather", parameters }]);
});
