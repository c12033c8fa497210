/** Anthropic's Messages API, also as Vertex serves it. */
import { readUsage, type WireUsage } from "./anthropic-usage.ts";
import type { Api } from "./api.ts";
import { errorIn } from "./error-body.ts";
import { modelInPath } from "./gemini.ts";
import { blob, media, type Part, text, textParts, toolResult } from "./messages.ts";
import type { Reply } from "./reply.ts";

interface Block {
  type: string;
  text?: string;
  thinking?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: Content;
  is_error?: boolean;
  source?: { url?: string; media_type?: string; data?: string };
}

type Content = string | Block[] | undefined;

interface Body {
  model?: string;
  stream?: boolean;
  max_tokens?: number;
  temperature?: number;
  top_p?: number;
  output_config?: { format?: object };
  tool_choice?: { type?: string };
  system?: Content;
  messages?: { role: string; content: Content }[];
  tools?: { type?: string; name?: string; description?: string; input_schema?: unknown }[];
}

interface Payload {
  type?: string;
  id?: string;
  model?: string;
  content?: Block[];
  stop_reason?: string;
  usage?: WireUsage;
  message?: Payload;
  index?: number;
  content_block?: Block;
  delta?: { text?: string; thinking?: string; partial_json?: string; stop_reason?: string };
}

export const anthropic: Api = {
  name: "anthropic.messages",
  operation: "chat",
  provider: "anthropic",

  request: (body: Body, path) => ({
    model: body.model ?? modelInPath(path),
    stream: body.stream,
    maxTokens: body.max_tokens,
    temperature: body.temperature,
    topP: body.top_p,
    wantsJson: Boolean(body.output_config?.format),
    forcesTool: body.tool_choice?.type === "tool",
    system: partsOf(body.system),
    messages: body.messages?.map(({ role, content }) => ({ role, parts: partsOf(content) })) ?? [],
    tools: body.tools?.map(({ type, name, description, input_schema }) => ({
      type: input_schema ? "function" : (type ?? "function"),
      // A toolset has no name, and does not list its members.
      name: name ?? type ?? "",
      description,
      parameters: input_schema,
    })),
  }),

  read(reply, payload: Payload) {
    const { type, index = 0, content_block: block, delta } = payload;
    if (type === "content_block_delta") {
      reply.choice().append(index, "text", delta?.text);
      reply.choice().append(index, "reasoning", delta?.thinking);
      reply.choice().appendArguments(index, delta?.partial_json);
    } else if (block) {
      if (block.text !== "" && block.thinking !== "") reply.choice().parts.set(index, partOf(block));
    } else if (type === "error") {
      reply.failure = errorIn(payload);
    } else if (payload.message) {
      // The opening event's output count is a placeholder, and would be wrong for a stream that is cut.
      readMessage(reply, {
        ...payload.message,
        usage: { ...payload.message.usage, output_tokens: undefined, iterations: undefined },
      });
    } else {
      readMessage(reply, payload);
    }
  },
};

function readMessage(reply: Reply, { id, model, content, stop_reason, delta, usage }: Payload): void {
  reply.id ||= id;
  reply.model ||= model;
  if (content) reply.choice().add(partsOf(content));
  reply.finish(stop_reason ?? delta?.stop_reason);
  if (usage) readUsage(reply, usage);
}

const partsOf = (content: Content): Part[] => (Array.isArray(content) ? content.map(partOf) : textParts(content));

function partOf(block: Block): Part {
  const { type, source } = block;
  if (type === "text") return text(block.text ?? "");
  if (type.endsWith("thinking")) return { type: "reasoning", content: block.thinking ?? "" };
  if (type === "tool_use")
    return { type: "tool_call", id: block.id ?? "", name: block.name ?? "", arguments: block.input };
  if (type === "tool_result") return toolResult(block.tool_use_id, partsOf(block.content), block.is_error);
  if (source) return source.url ? media(type, source.url) : blob(type, source.media_type, source.data);
  return { type: "server_tool_call", name: block.name ?? type };
}
