/** Amazon Bedrock's Converse and ConverseStream, as the AWS client hands them to a middleware. */
import type { Api } from "./api.ts";
import { blob, type Part, text, toolResult } from "./messages.ts";
import { total } from "./reply.ts";

interface Media {
  format?: string;
  source?: { bytes?: Uint8Array | string };
}

interface Block {
  text?: string;
  json?: unknown;
  toolUse?: { toolUseId?: string; name?: string; input?: unknown };
  toolResult?: { toolUseId?: string; content?: Block[]; status?: string };
  reasoningContent?: { reasoningText?: { text?: string } };
  guardContent?: { text?: { text?: string } };
  image?: Media;
  video?: Media;
  audio?: Media;
  document?: Media;
}

interface Body {
  modelId?: string;
  inferenceConfig?: { maxTokens?: number; temperature?: number; topP?: number };
  system?: Block[];
  messages?: { role: string; content?: Block[] }[];
  toolConfig?: {
    toolChoice?: { tool?: object };
    tools?: {
      toolSpec?: { name: string; description?: string; inputSchema?: { json?: unknown } };
      systemTool?: { name: string };
    }[];
  };
}

interface Payload {
  output?: { message?: { content?: Block[] } };
  stopReason?: string;
  serviceTier?: { type?: string };
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    cacheReadInputTokens?: number;
    cacheWriteInputTokens?: number;
    cacheDetails?: { ttl?: string; inputTokens?: number }[];
  };
  contentBlockStart?: { contentBlockIndex?: number; start?: Block };
  contentBlockDelta?: {
    contentBlockIndex?: number;
    delta?: { text?: string; toolUse?: { input?: string }; reasoningContent?: { text?: string } };
  };
  messageStop?: { stopReason?: string };
  metadata?: Pick<Payload, "usage" | "serviceTier">;
}

/** What the next handler in the AWS client's middleware stack returns. */
export interface BedrockResult {
  output: { stream?: AsyncIterable<object> };
  response?: { statusCode: number; headers: Record<string, string> };
}

const MODALITIES = ["image", "video", "audio", "document"] as const;

export const converse: Api = {
  name: "bedrock.converse",
  operation: "chat",
  provider: "aws.bedrock",

  request: ({ modelId, inferenceConfig, system, messages, toolConfig }: Body, path) => ({
    model: modelId ?? decodeURIComponent(path.split("/").at(-2) ?? ""),
    stream: path.endsWith("-stream"),
    maxTokens: inferenceConfig?.maxTokens,
    temperature: inferenceConfig?.temperature,
    topP: inferenceConfig?.topP,
    forcesTool: Boolean(toolConfig?.toolChoice?.tool),
    system: partsOf(system),
    messages: messages?.map(({ role, content }) => ({ role, parts: partsOf(content) })) ?? [],
    tools: toolConfig?.tools?.flatMap(({ toolSpec: tool, systemTool }) => {
      if (!tool) return systemTool ? { type: systemTool.name, name: systemTool.name } : [];
      return { type: "function", name: tool.name, description: tool.description, parameters: tool.inputSchema?.json };
    }),
  }),

  read(reply, payload: Payload) {
    const { contentBlockStart: opening, contentBlockDelta: piece } = payload;
    const key = (opening ?? piece)?.contentBlockIndex ?? 0;
    const choice = reply.choice();
    choice.add(partsOf(payload.output?.message?.content));
    for (const part of partsOf(opening?.start && [opening.start])) choice.parts.set(key, part);
    choice.append(key, "text", piece?.delta?.text);
    choice.append(key, "reasoning", piece?.delta?.reasoningContent?.text);
    choice.appendArguments(key, piece?.delta?.toolUse?.input);
    reply.finish(payload.stopReason ?? payload.messageStop?.stopReason);

    const usage = payload.usage ?? payload.metadata?.usage;
    if (!usage) return;
    reply.serviceTier = (payload.metadata ?? payload).serviceTier?.type;
    reply.usage = {
      input: total(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens),
      cacheRead: usage.cacheReadInputTokens,
      cacheWrite: usage.cacheWriteInputTokens,
      cacheWriteHour: usage.cacheDetails?.find(({ ttl }) => ttl === "1h")?.inputTokens,
      output: usage.outputTokens,
    };
  },
};

const partsOf = (blocks: Block[] = []): Part[] => blocks.flatMap((block) => partOf(block) ?? []);

function partOf(block: Block): Part | undefined {
  const { toolUse: call, toolResult: result, reasoningContent: reasoning } = block;
  const content = block.text ?? block.guardContent?.text?.text ?? JSON.stringify(block.json);
  if (content !== undefined) return text(content);
  if (call) return { type: "tool_call", id: call.toolUseId ?? "", name: call.name ?? "", arguments: call.input ?? {} };
  if (result) return toolResult(result.toolUseId, partsOf(result.content), result.status === "error");
  if (reasoning) return { type: "reasoning", content: reasoning.reasoningText?.text ?? "" };
  const modality = MODALITIES.find((name) => block[name]);
  return modality && blob(modality, undefined, block[modality]?.source?.bytes);
}
