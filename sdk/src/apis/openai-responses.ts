/** OpenAI's Responses API. */
import type { Api, ModelRequest } from "./api.ts";
import { errorIn } from "./error-body.ts";
import { textParts } from "./messages.ts";
import {
  callOf,
  definitionsOf,
  type Item,
  isCall,
  messagesOf,
  outputOf,
  toolsIn,
  type WireTool,
} from "./openai-items.ts";
import { readUsage, type WireUsage } from "./openai-parts.ts";
import { type Reply, usesOf } from "./reply.ts";

interface Body {
  model?: string;
  stream?: boolean;
  background?: boolean;
  max_output_tokens?: number;
  temperature?: number;
  top_p?: number;
  text?: { format?: { type?: string } };
  tool_choice?: string | { name?: string };
  instructions?: string;
  input?: string | (Item & { approval_request_id?: string })[];
  tools?: WireTool[];
}

interface WireResponse {
  id?: string;
  model?: string;
  status?: string;
  service_tier?: string;
  /** Epoch seconds. */
  created_at?: number;
  completed_at?: number;
  error?: unknown;
  incomplete_details?: { reason?: string };
  output?: Item[];
  usage?: WireUsage;
  tool_usage?: { web_search?: { num_requests?: number } };
}

interface Payload extends WireResponse {
  type?: string;
  response?: WireResponse;
  output_index?: number;
  item?: Item;
  delta?: string;
}

const DELTAS = new Map<string | undefined, "text" | "reasoning" | "refusal" | "arguments">([
  ["response.output_text.delta", "text"],
  ["response.refusal.delta", "refusal"],
  ["response.reasoning_summary_text.delta", "reasoning"],
  ["response.reasoning_text.delta", "reasoning"],
  ["response.function_call_arguments.delta", "arguments"],
  ["response.custom_tool_call_input.delta", "arguments"],
]);

export const openaiResponses: Api = {
  name: "openai.responses",
  operation: "chat",
  provider: "openai",
  request: requestOf,

  read(reply, payload: Payload) {
    const { type, output_index: key = 0, item, delta } = payload;
    const growing = DELTAS.get(type);
    if (growing === "arguments") reply.choice().appendArguments(key, delta);
    else if (growing) reply.choice().append(key, growing, delta);
    else if (item && isCall(item)) reply.choice().parts.set(key, callOf(item));
    else if (type === "error") reply.failure = errorIn(payload);
    else if (payload.response || !type) readResponse(reply, payload.response ?? payload);
  },
};

/** `responses.compact()`, in which the model turns a conversation into an item that only the provider can read. */
export const openaiCompaction: Api = {
  ...openaiResponses,
  name: "openai.responses.compact",

  read(reply, { id, error, service_tier, output, usage }: WireResponse, { messages }) {
    if (error) reply.failure = errorIn(error);
    reply.id = id;
    reply.serviceTier = service_tier;
    readUsage(reply, usage);
    if (!output) return;
    // The other items of the output repeat the user's messages.
    reply.choice().add([{ type: "server_tool_call", name: "compaction" }]);
    reply.finish("compaction");
    if (messages.at(-1)?.role === "tool") reply.continuation = output.findLast(({ type }) => type === "compaction")?.id;
  },
};

function requestOf(body: Body): ModelRequest {
  const items = typeof body.input === "string" ? [{ role: "user", content: body.input }] : (body.input ?? []);
  const added = items.flatMap(toolsIn);
  const last = Array.isArray(body.input) ? body.input.at(-1) : undefined;
  return {
    model: body.model,
    stream: body.stream,
    isBackground: body.background,
    maxTokens: body.max_output_tokens,
    temperature: body.temperature,
    topP: body.top_p,
    wantsJson: body.text?.format?.type?.startsWith("json"),
    forcesTool: typeof body.tool_choice === "object" && Boolean(body.tool_choice?.name),
    system: textParts(body.instructions),
    messages: messagesOf(items),
    tools: body.tools || added.length > 0 ? definitionsOf([...(body.tools ?? []), ...added]) : undefined,
    continuation: last?.type === "compaction" ? last.id : last?.approval_request_id,
  };
}

function readResponse(reply: Reply, response: WireResponse): void {
  const { id, model, status, error, incomplete_details, output, created_at, completed_at } = response;
  reply.id ||= id;
  reply.model ||= model;
  if (error) reply.failure = errorIn(error);
  if (status === "in_progress" || status === "queued") return;
  readUsage(reply, response.usage);
  reply.serviceTier = response.service_tier;
  if (created_at && completed_at) reply.workSeconds = completed_at - created_at;
  if (output?.length) {
    reply.choice().parts.clear();
    reply.choice().add(outputOf(output));
    reply.hostedTools = hostedToolsOf(output, response.tool_usage?.web_search?.num_requests);
    reply.continuation = output.findLast(({ type }) => type === "mcp_approval_request")?.id;
  }
  const done = reply.toolCalls.length > 0 ? "tool_calls" : "stop";
  reply.finish(incomplete_details?.reason ?? (status === "completed" ? done : status));
}

function hostedToolsOf(output: Item[], searches: number | undefined): Reply["hostedTools"] {
  const calls = (tool: string) => output.filter(({ type, status }) => type === `${tool}_call` && status !== "failed");
  return usesOf({
    // Opening a page, or looking through one, is free.
    web_search: searches ?? calls("web_search").filter(({ action }) => (action?.type ?? "search") === "search").length,
    file_search: calls("file_search").length,
    code_interpreter: calls("code_interpreter").length,
    image_generation: calls("image_generation").length,
    shell: calls("shell").filter((item) => !isCall(item)).length,
  });
}
