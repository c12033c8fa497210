import { MCP_TOOL_ERROR } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";

/** An MCP tool fails by returning a result with `isError`. OpenAI Agents puts that flag on the list of contents. */
export function mcpErrorIn(result: unknown): ErrorReport | undefined {
  const { isError, content = result } = (result ?? {}) as { isError?: unknown; content?: unknown };
  if (isError !== true || !Array.isArray(content)) return undefined;
  const message = content.flatMap((part) => (typeof part?.text === "string" ? part.text : [])).join("\n");
  return { type: MCP_TOOL_ERROR, message, status: null };
}
