export interface ToolCall {
  /** `""` where the emitter gives none. Ids can repeat within a run. */
  id: string;
  name: string;
  /** As the model wrote them: JSON text, which may be broken. Null if not captured. */
  arguments: string | null;
}

/** Whether OpenAI or Anthropic gave this id to a call that it ran itself. The tool's name would not tell. */
export const isHostedCallId = (id: string): boolean => /^(?:ws|fs|ci|ig|mcp|srvtoolu|mcptoolu)_[A-Za-z\d]+$/.test(id);

/** One chat message in any dialect. `name` is the speaker, where a conversation has several of one role. */
export type Message =
  | { role: "system" | "user"; text: string; name?: string }
  | { role: "assistant"; text: string; toolCalls: ToolCall[]; reasoning?: string; refusal?: string; name?: string }
  | { role: "tool"; text: string; callId: string; failed: boolean; name?: string };

export interface ToolDefinition {
  name: string;
  /** The namespace or the provider's toolset that the tool is in. */
  namespace?: string;
  /** The entry stands for tools that the request does not name, such as those of an MCP server. */
  open?: true;
  description?: string;
  /** JSON Schemas, as sent. */
  parameters?: unknown;
  returns?: unknown;
}
