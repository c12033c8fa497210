import type { Message, Part, ToolDefinition } from "./messages.ts";
import type { Reply } from "./reply.ts";

export interface ModelRequest {
  model?: string;
  stream?: boolean;
  /** The provider goes on working after it has replied, and the application asks for the result later. */
  isBackground?: boolean;
  maxTokens?: number;
  temperature?: number;
  topP?: number;
  wantsJson?: boolean;
  /** The caller named the tool that the model must call, so the call is the answer: a way to get structured output. */
  forcesTool?: boolean;
  system?: Part[];
  messages: Message[];
  tools?: ToolDefinition[];
  /** The `continuation` of the reply that this request takes up. */
  continuation?: string;
}

/**
 * The wire format of one provider API. Payloads are typed as the provider documents them and are not validated, so the
 * caller must catch the error that another shape causes.
 */
export interface Api {
  name: string;
  operation: "chat" | "generate_content" | "embeddings";
  /** The provider to record when the host is not a known one. */
  provider: string;
  request(body: object, path: string): ModelRequest;
  /** Takes a whole reply or one event of a stream. */
  read(reply: Reply, payload: object, request: ModelRequest): void;
}
