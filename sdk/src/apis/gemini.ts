/** Google's generateContent, on the Gemini API and on Vertex. */
import type { Api } from "./api.ts";
import { errorIn } from "./error-body.ts";
import { type ByModality, mediaUsage } from "./gemini-usage.ts";
import { blob, type Message, media, type Part, type ToolDefinition, text } from "./messages.ts";
import { type Choice, total, usesOf } from "./reply.ts";

interface WirePart {
  text?: string;
  thought?: boolean;
  functionCall?: { id?: string; name: string; args?: unknown };
  functionResponse?: { id?: string; name: string; response?: { error?: unknown } };
  inlineData?: { mimeType?: string; data?: string };
  fileData?: { mimeType?: string; fileUri?: string };
}

interface Content {
  role?: string;
  parts?: WirePart[];
}

interface WireTool {
  functionDeclarations?: { name: string; description?: string; parameters?: unknown; parametersJsonSchema?: unknown }[];
}

interface Body {
  generationConfig?: { maxOutputTokens?: number; temperature?: number; topP?: number; responseMimeType?: string };
  toolConfig?: { functionCallingConfig?: { mode?: string; allowedFunctionNames?: string[] } };
  systemInstruction?: Content;
  contents?: Content[];
  tools?: WireTool[];
}

interface Payload {
  responseId?: string;
  modelVersion?: string;
  error?: unknown;
  candidates?: {
    index?: number;
    content?: Content;
    finishReason?: string;
    groundingMetadata?: { webSearchQueries?: string[] };
  }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: {
    promptTokenCount?: number;
    toolUsePromptTokenCount?: number;
    cachedContentTokenCount?: number;
    candidatesTokenCount?: number;
    thoughtsTokenCount?: number;
    promptTokensDetails?: ByModality;
    cacheTokensDetails?: ByModality;
    candidatesTokensDetails?: ByModality;
    /** The Gemini API names the tier in the first field, and Vertex in the second. */
    serviceTier?: string;
    trafficType?: string;
  };
}

export const modelInPath = (path: string): string | undefined => /\/([^/:]+):\w+$/.exec(path)?.[1];

export const gemini: Api = {
  name: "gemini.generate_content",
  operation: "generate_content",
  provider: "gcp.gemini",

  request({ generationConfig: config, toolConfig, systemInstruction, contents, tools }: Body, path) {
    const calling = toolConfig?.functionCallingConfig;
    return {
      model: modelInPath(path),
      stream: path.endsWith(":streamGenerateContent"),
      maxTokens: config?.maxOutputTokens,
      temperature: config?.temperature,
      topP: config?.topP,
      wantsJson: config?.responseMimeType === "application/json",
      forcesTool: calling?.mode === "ANY" && calling.allowedFunctionNames?.length === 1,
      system: systemInstruction?.parts?.map(partOf),
      messages: contents?.map(messageOf) ?? [],
      tools: tools?.flatMap(definitionsOf),
    };
  },

  read(reply, { responseId, modelVersion, error, candidates = [], promptFeedback, usageMetadata: usage }: Payload) {
    if (error) reply.failure = errorIn(error);
    reply.id ||= responseId;
    reply.model ||= modelVersion;
    if (promptFeedback?.blockReason) reply.finish("content_filter");
    for (const { index, content, finishReason, groundingMetadata } of candidates) {
      for (const part of content?.parts ?? []) readPart(reply.choice(index), part);
      reply.finish(finishReason, index);
      const queries = groundingMetadata?.webSearchQueries?.filter(Boolean).length;
      // Before Gemini 3, a grounded prompt is charged once, however many queries it takes.
      if (queries) reply.hostedTools = usesOf({ web_search: /gemini-[12]\./.test(reply.model ?? "") ? 1 : queries });
    }
    if (usage?.promptTokenCount === undefined) return;
    reply.usage = {
      input: total(usage.promptTokenCount, usage.toolUsePromptTokenCount),
      cacheRead: usage.cachedContentTokenCount,
      // The API leaves out a count of zero.
      output: reply.complete ? total(usage.candidatesTokenCount ?? 0, usage.thoughtsTokenCount) : undefined,
      reasoning: usage.thoughtsTokenCount,
      ...mediaUsage(usage.promptTokensDetails, usage.cacheTokensDetails, usage.candidatesTokensDetails),
    };
    reply.serviceTier = usage.serviceTier ?? usage.trafficType;
  },
};

function readPart(choice: Choice, part: WirePart): void {
  const type = part.thought ? "reasoning" : "text";
  if (part.text === undefined) choice.add([partOf(part)]);
  else choice.append(type, type, part.text);
}

const messageOf = ({ role, parts = [] }: Content): Message => ({
  role: role === "model" ? "assistant" : "user",
  parts: parts.map(partOf),
});

function partOf(part: WirePart): Part {
  const { functionCall: call, functionResponse: result, inlineData, fileData } = part;
  const modality = (inlineData ?? fileData)?.mimeType?.split("/", 1)[0] ?? "file";
  if (part.text !== undefined) return part.thought ? { type: "reasoning", content: part.text } : text(part.text);
  if (call) return { type: "tool_call", id: call.id ?? "", name: call.name, arguments: call.args ?? {} };
  if (result) {
    const { id = "", name, response } = result;
    return { type: "tool_call_response", id, name, response, is_error: response?.error ? true : undefined };
  }
  if (inlineData) return blob(modality, inlineData.mimeType, inlineData.data);
  if (fileData) return media(modality, fileData.fileUri);
  return { type: "server_tool_call", name: Object.keys(part)[0] ?? "" };
}

function definitionsOf({ functionDeclarations, ...builtIn }: WireTool): ToolDefinition[] {
  const functions = (functionDeclarations ?? []).map(({ name, description, parameters, parametersJsonSchema }) => ({
    type: "function",
    name,
    description,
    parameters: parametersJsonSchema ?? jsonSchemaOf(parameters),
  }));
  return [...functions, ...Object.keys(builtIn).map((name) => ({ type: name, name }))];
}

/** Google's schemas spell types in capitals, which no JSON Schema validator reads. */
function jsonSchemaOf(schema: unknown): unknown {
  const lowered = (key: string, value: unknown) =>
    key === "type" && typeof value === "string" ? value.toLowerCase() : value;
  return schema && JSON.parse(JSON.stringify(schema, lowered));
}
