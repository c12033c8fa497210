/** The same tool loop in each real client. Each takes the provider's address, a prompt and whether to stream. */
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { ChatOpenAI } from "@langchain/openai";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI, { AzureOpenAI } from "openai";
import { z } from "zod";
import { bedrockMiddleware } from "../../../sdk/src/index.ts";
import { API_KEY as apiKey, user } from "./recording.ts";

// Its notice about Node 20 would fill the output.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const name = "lookup";
const parameters = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
const RESULT = "nothing";

const chat = (clientAt) => async (url, prompt, stream) => {
  const { completions } = clientAt(url).chat;
  const request = {
    model: "gpt-4o",
    messages: user(prompt),
    tools: [{ type: "function", function: { name, parameters } }],
  };
  for (;;) {
    const reply = await (stream ? completions.stream(request).finalChatCompletion() : completions.create(request));
    const { message } = reply.choices[0];
    if (!message.tool_calls?.length) return message.content;
    request.messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: RESULT });
  }
};

async function responses(url, prompt, stream) {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey }).responses;
  const request = { model: "gpt-4o", input: prompt, tools: [{ type: "function", name, parameters }] };
  for (;;) {
    const { id, output } = await (stream ? client.stream(request).finalResponse() : client.create(request));
    if (output[0]?.type !== "function_call") return output[0]?.content[0].text;
    request.previous_response_id = id;
    request.input = [{ type: "function_call_output", call_id: output[0].call_id, output: RESULT }];
  }
}

async function anthropic(baseURL, prompt, stream) {
  const { messages } = new Anthropic({ baseURL, apiKey });
  const tools = [{ name, input_schema: parameters }];
  const request = { model: "claude-haiku-4-5", max_tokens: 50, messages: user(prompt), tools };
  for (;;) {
    const { content } = await (stream ? messages.stream(request).finalMessage() : messages.create(request));
    if (content[0].type === "text") return content[0].text;
    const result = { type: "tool_result", tool_use_id: content[0].id, content: RESULT };
    request.messages.push({ role: "assistant", content }, ...user([result]));
  }
}

const google = (vertexai) => async (baseUrl, prompt, stream) => {
  const { models } = new GoogleGenAI({ vertexai, apiKey, httpOptions: { baseUrl } });
  const config = { tools: [{ functionDeclarations: [{ name, parameters }] }] };
  const request = { model: "gemini-2.5-flash", contents: [{ role: "user", parts: [{ text: prompt }] }], config };
  for (;;) {
    const parts = [];
    const replies = stream ? await models.generateContentStream(request) : [await models.generateContent(request)];
    for await (const reply of replies) parts.push(...reply.candidates[0].content.parts);
    if (!parts[0].functionCall) return parts.map((part) => part.text).join("");
    const result = { functionResponse: { name, response: { output: RESULT } } };
    request.contents.push({ role: "model", parts }, { role: "user", parts: [result] });
  }
};

async function streamedSteps(events) {
  let [id, text, call] = ["", ""];
  for await (const { interaction, step, delta, error } of events) {
    if (error) throw new Error(error.message);
    id ||= interaction?.id;
    call ??= step?.type === "function_call" ? step : undefined;
    text += delta?.text ?? "";
  }
  return { id, steps: [call ?? { content: [{ text }] }] };
}

async function interactions(baseUrl, prompt, stream) {
  const client = new GoogleGenAI({ apiKey, httpOptions: { baseUrl } }).interactions;
  const request = { model: "gemini-2.5-flash", input: prompt, stream, tools: [{ type: "function", name, parameters }] };
  for (;;) {
    const reply = await client.create(request);
    const { id, steps } = stream ? await streamedSteps(reply) : reply;
    if (steps[0].type !== "function_call") return steps[0].content[0].text;
    request.previous_interaction_id = id;
    request.input = [{ type: "function_result", call_id: steps[0].id, name, result: RESULT }];
  }
}

async function streamedContent({ stream }) {
  let [text, input, toolUse] = ["", ""];
  for await (const { contentBlockStart, contentBlockDelta } of stream) {
    toolUse ??= contentBlockStart?.start.toolUse;
    text += contentBlockDelta?.delta.text ?? "";
    input += contentBlockDelta?.delta.toolUse?.input ?? "";
  }
  return [toolUse ? { toolUse: { ...toolUse, input: JSON.parse(input) } } : { text }];
}

async function bedrock(endpoint, prompt, stream) {
  const credentials = { accessKeyId: "none", secretAccessKey: apiKey };
  const settings = { endpoint, credentials, region: "us-east-1", defaultsMode: "standard" };
  const client = new BedrockRuntimeClient({ ...settings, requestHandler: new NodeHttpHandler() });
  client.middlewareStack.use(bedrockMiddleware());
  const request = {
    modelId: "amazon.nova-lite-v1:0",
    messages: user([{ text: prompt }]),
    toolConfig: { tools: [{ toolSpec: { name, inputSchema: { json: parameters } } }] },
  };
  for (;;) {
    const content = stream
      ? await streamedContent(await client.send(new ConverseStreamCommand(request)))
      : (await client.send(new ConverseCommand(request))).output.message.content;
    if (content[0].text) return content[0].text;
    const toolResult = { toolUseId: content[0].toolUse.toolUseId, content: [{ text: RESULT }] };
    request.messages.push({ role: "assistant", content }, ...user([{ toolResult }]));
  }
}

export const vercel = (modelAt, settings) => async (url, prompt, stream) => {
  const tools = {
    [name]: tool({ inputSchema: z.object({ query: z.string() }), execute: ({ query }) => `no ${query}` }),
  };
  const request = {
    model: modelAt({ baseURL: `${url}/v1`, apiKey }),
    prompt,
    tools,
    stopWhen: stepCountIs(9),
    ...settings,
  };
  if (!stream) return (await generateText(request)).text;
  let text = "";
  for await (const piece of streamText({ ...request, onError() {} }).textStream) text += piece;
  return text;
};

export const vercelChat = (options) => createOpenAI(options).chat("gpt-4o");

async function langchain(url, prompt, streaming) {
  const model = new ChatOpenAI({ model: "gpt-4o", apiKey, streaming, configuration: { baseURL: `${url}/v1` } });
  // A streaming model would download a tokenizer to estimate its usage.
  model.getNumTokens = async () => 1;
  const bound = model.bindTools([{ type: "function", function: { name, parameters } }]);
  for (const messages = user(prompt); ; ) {
    let reply;
    if (streaming) for await (const chunk of await bound.stream(messages)) reply = reply?.concat(chunk) ?? chunk;
    else reply = await bound.invoke(messages);
    if (reply.tool_calls.length === 0) return reply.content;
    messages.push(reply, { role: "tool", tool_call_id: reply.tool_calls[0].id, content: RESULT });
  }
}

export const CLIENTS = {
  "OpenAI chat": { provider: "openai", agent: chat((url) => new OpenAI({ baseURL: `${url}/v1`, apiKey })) },
  "Azure OpenAI": {
    provider: "azure.ai.openai",
    agent: chat((endpoint) => new AzureOpenAI({ endpoint, apiKey, apiVersion: "2024-10-21" })),
  },
  "OpenAI Responses": { provider: "openai", agent: responses },
  Anthropic: { provider: "anthropic", agent: anthropic },
  Gemini: { provider: "gcp.gemini", agent: google(false) },
  "Gemini Interactions": { provider: "gcp.gemini", agent: interactions },
  Vertex: { provider: "gcp.vertex_ai", agent: google(true) },
  Bedrock: { provider: "aws.bedrock", agent: bedrock },
  "Vercel AI SDK on Responses": { provider: "openai", agent: vercel((options) => createOpenAI(options)("gpt-4o")) },
  "Vercel AI SDK on Anthropic": {
    provider: "anthropic",
    agent: vercel((options) => createAnthropic(options)("claude-haiku-4-5")),
  },
  "Vercel AI SDK with its own spans": {
    provider: "openai",
    agent: vercel(vercelChat, { experimental_telemetry: { isEnabled: true } }),
  },
  LangChain: { provider: "openai", agent: langchain },
};
