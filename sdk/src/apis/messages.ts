/** Messages in the shape of the GenAI conventions, which is how they travel on a span. */

export interface TextPart {
  type: "text" | "reasoning" | "refusal";
  content: string;
}

export interface ToolCallPart {
  type: "tool_call";
  id: string;
  name: string;
  /** JSON text where the API gives text, since a model's JSON may be broken. */
  arguments: unknown;
  /** What a replay needs to rebuild an item of OpenAI's Responses API that is not a plain function call. */
  namespace?: string;
  item_type?: string;
}

export interface ToolResultPart {
  type: "tool_call_response";
  id: string;
  name?: string;
  response: unknown;
  is_error?: true;
}

/** Stands for an image, a sound or a file. The bytes themselves are never sent. */
export interface MediaPart {
  type: "blob" | "uri";
  modality: string;
  mime_type?: string;
  size?: number;
  uri?: string;
}

/** Something that the provider did by itself, such as a web search. Only its kind is kept. */
export interface ServerPart {
  type: "server_tool_call";
  name: string;
}

export type Part = TextPart | ToolCallPart | ToolResultPart | MediaPart | ServerPart;

export interface Message {
  role: string;
  parts: Part[];
  name?: string;
  finish_reason?: string;
}

export interface ToolDefinition {
  type: string;
  name: string;
  namespace?: string;
  description?: string;
  parameters?: unknown;
}

export const text = (content: string): TextPart => ({ type: "text", content });

export const textParts = (content: string | null | undefined): Part[] => (content ? [text(content)] : []);

export function blob(modality: string, mimeType: string | undefined, data: string | Uint8Array | undefined): MediaPart {
  const size = typeof data === "string" ? Buffer.byteLength(data, "base64") : data?.byteLength;
  return { type: "blob", modality, mime_type: mimeType, size };
}

/** A link, or the bytes themselves as a `data:` URL. A link loses its query, which is where a signature would be. */
export function media(modality: string, url: string | undefined): MediaPart {
  if (!url?.startsWith("data:")) return { type: "uri", modality, uri: url?.split("?", 1)[0] };
  const comma = url.indexOf(",");
  return blob(modality, url.slice("data:".length, comma).split(";", 1)[0], url.slice(comma + 1));
}

export function toolResult(id: string | undefined, parts: Part[], failed = false): ToolResultPart {
  const texts = parts.filter((part): part is TextPart => part.type === "text");
  const response = texts.length === parts.length ? texts.map((part) => part.content).join("\n") : parts;
  return { type: "tool_call_response", id: id ?? "", response, is_error: failed || undefined };
}
