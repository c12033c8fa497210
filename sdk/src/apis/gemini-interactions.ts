/** Google's Interactions API, on the Gemini API and on Vertex. */
import type { Api } from "./api.ts";
import { errorIn } from "./error-body.ts";
import { type ByModality, mediaUsage } from "./gemini-usage.ts";
import { blob, type Message, media, type Part, type ToolDefinition, text, textParts, toolResult } from "./messages.ts";
import { type Choice, type Reply, total, usesOf } from "./reply.ts";

/** A step of the conversation, a piece of content within one, or a stream's addition to one. */
interface Step {
  type: string;
  text?: string;
  data?: string;
  uri?: string;
  mime_type?: string;
  content?: Step[];
  summary?: Step[];
  id?: string;
  call_id?: string;
  name?: string;
  arguments?: unknown;
  result?: unknown;
  is_error?: boolean;
  error?: unknown;
}

interface Body {
  model?: string;
  agent?: string;
  stream?: boolean;
  background?: boolean;
  continuation_token?: string;
  generation_config?: {
    max_output_tokens?: number;
    temperature?: number;
    top_p?: number;
    tool_choice?: { allowed_tools?: { mode?: string; tools?: string[] } };
  };
  response_format?: { mime_type?: string } | { mime_type?: string }[];
  response_mime_type?: string;
  system_instruction?: string;
  input?: string | Step | Step[];
  tools?: (Omit<ToolDefinition, "name"> & { name?: string })[];
}

interface WireUsage {
  total_input_tokens?: number;
  total_tool_use_tokens?: number;
  total_cached_tokens?: number;
  total_output_tokens?: number;
  total_thought_tokens?: number;
  input_tokens_by_modality?: ByModality;
  cached_tokens_by_modality?: ByModality;
  output_tokens_by_modality?: ByModality;
  grounding_tool_count?: { type?: string; count?: number }[];
}

interface Interaction {
  id?: string;
  model?: string;
  status?: string;
  service_tier?: string;
  continuation_token?: string;
  created?: string;
  updated?: string;
  error?: unknown;
  errors?: unknown[];
  steps?: Step[];
  usage?: WireUsage;
}

interface Payload extends Interaction {
  event_type?: string;
  interaction?: Interaction;
  index?: number;
  step?: Step;
  delta?: Omit<Step, "content"> & { content?: Step };
}

const MEDIA = ["image", "audio", "video", "document"];
const isContent = ({ type }: Pick<Step, "type">): boolean => type === "text" || MEDIA.includes(type);

/** The other statuses are kept as they are. */
const FINISH_REASONS = new Map([
  ["completed", "stop"],
  ["requires_action", "tool_calls"],
]);

export const geminiInteractions: Api = {
  name: "gemini.interactions",
  operation: "chat",
  provider: "gcp.gemini",

  request({ generation_config: config, input = [], ...body }: Body) {
    const allowed = config?.tool_choice?.allowed_tools;
    const formats = [body.response_format, { mime_type: body.response_mime_type }].flat();
    return {
      model: body.model ?? body.agent,
      stream: body.stream,
      isBackground: body.background,
      maxTokens: config?.max_output_tokens,
      temperature: config?.temperature,
      topP: config?.top_p,
      wantsJson: formats.some((format) => format?.mime_type === "application/json"),
      forcesTool: allowed?.mode === "any" && allowed.tools?.length === 1,
      system: textParts(body.system_instruction),
      messages: messagesOf(typeof input === "string" ? [{ type: "text", text: input }] : [input].flat()),
      // An MCP server's entry has a name too, and its headers must stay out.
      tools: body.tools?.map(({ type, name = type, description, parameters }) => ({
        type,
        name,
        description,
        parameters,
      })),
      continuation: body.continuation_token,
    };
  },

  read(reply, payload: Payload, { isBackground }) {
    const { event_type: event, index = 0, step, delta, interaction } = payload;
    if (delta) readDelta(reply.choice(), index, delta);
    else if (step) readStep(reply, index, step);
    else if (event === "error") readError(reply, payload, isBackground);
    // A status update may announce the end, but the usage comes only with the event after it.
    else if (interaction || !event) readInteraction(reply, interaction ?? payload);
  },
};

/** A stream's time limit does not stop an interaction that runs in the background, and the application resumes it. */
function readError(reply: Reply, payload: Payload, isBackground: boolean | undefined): void {
  const failure = errorIn(payload);
  if (!(isBackground && reply.id && failure.type === "gateway_timeout")) reply.failure = failure;
}

function readDelta(choice: Choice, index: number, delta: NonNullable<Payload["delta"]>): void {
  const { type, content, ...piece } = delta;
  if (type === "text") choice.append(index, "text", piece.text);
  else if (type === "thought_summary") choice.append(index, "reasoning", content?.text);
  else if (type === "arguments_delta") choice.appendArguments(index, piece.arguments as string);
  else if (MEDIA.includes(type)) choice.parts.set(`${index} ${type}`, blob(type, piece.mime_type, undefined));
}

/** A stream that is resumed may begin a step again, which then replaces what was read of it. */
function readStep(reply: Reply, index: number, step: Step): void {
  if (step.error) reply.failure = errorIn(step.error);
  const { parts } = reply.choice();
  parts.delete(index);
  if (roleOf(step) !== "assistant") return;
  for (const [position, part] of partsOf(step).entries()) parts.set(position ? `${index} ${position}` : index, part);
}

function readInteraction(reply: Reply, interaction: Interaction): void {
  const { id, model, status, error, errors, steps, usage, created = "", updated = "" } = interaction;
  reply.id ||= id;
  reply.model ||= model;
  reply.serviceTier ??= interaction.service_tier;
  if (error) reply.failure = errorIn(error);
  if (!status || status === "in_progress" || status === "queued") return;
  if (steps?.length) {
    // A stored interaction lists its input first.
    const output = steps.slice(steps.findLastIndex((step) => roleOf(step) !== "assistant") + 1);
    reply.choice().parts.clear();
    reply.choice().add(output.flatMap(partsOf));
  }
  if (status === "failed") {
    const cause = errors?.[0] ?? steps?.findLast((step) => step.error)?.error;
    reply.failure ??= errorIn(cause ?? "The interaction failed");
  }
  if (status === "requires_continuation") reply.continuation = interaction.continuation_token;
  reply.workSeconds = (Date.parse(updated) - Date.parse(created)) / 1000 || undefined;
  reply.finish(FINISH_REASONS.get(status) ?? status);
  if (usage) readUsage(reply, usage);
}

function readUsage(reply: Reply, usage: WireUsage): void {
  if (usage.total_input_tokens === undefined) return;
  reply.usage = {
    input: total(usage.total_input_tokens, usage.total_tool_use_tokens),
    cacheRead: usage.total_cached_tokens,
    output: total(usage.total_output_tokens ?? 0, usage.total_thought_tokens),
    reasoning: usage.total_thought_tokens,
    ...mediaUsage(usage.input_tokens_by_modality, usage.cached_tokens_by_modality, usage.output_tokens_by_modality),
  };
  const uses = usage.grounding_tool_count?.map(({ type, count }) => [
    type === "google_search" ? "web_search" : type,
    count,
  ]);
  reply.hostedTools = usesOf(Object.fromEntries(uses ?? []));
}

function roleOf(step: Step): string {
  if (step.type === "function_result") return "tool";
  return step.type === "user_input" || isContent(step) ? "user" : "assistant";
}

function messagesOf(steps: Step[]): Message[] {
  const messages: Message[] = [];
  for (const step of steps) {
    const role = roleOf(step);
    const last = messages.at(-1);
    if (last?.role === role && (role === "assistant" || isContent(step))) last.parts.push(...partsOf(step));
    else messages.push({ role, parts: partsOf(step) });
  }
  return messages;
}

function partsOf(step: Step): Part[] {
  const { type, id = "", name = "" } = step;
  if (type === "text") return [text(step.text ?? "")];
  if (MEDIA.includes(type)) return [step.uri ? media(type, step.uri) : blob(type, step.mime_type, step.data)];
  if (type === "user_input" || type === "model_output") return step.content?.flatMap(partsOf) ?? [];
  if (type === "thought") {
    return (
      step.summary?.flatMap(({ text: content }): Part[] => (content ? [{ type: "reasoning", content }] : [])) ?? []
    );
  }
  if (type === "function_call") return [{ type: "tool_call", id, name, arguments: step.arguments ?? {} }];
  return [type === "function_result" ? resultOf(step) : { type: "server_tool_call", name: type }];
}

function resultOf({ call_id: id, name, result, is_error: failed }: Step): Part {
  const isParts = Array.isArray(result) && result.length > 0 && result.every((part) => part && isContent(part));
  const part = toolResult(id, isParts ? result.flatMap(partsOf) : [], failed);
  return { ...part, name, response: isParts ? part.response : result };
}
