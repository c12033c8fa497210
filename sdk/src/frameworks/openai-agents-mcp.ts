/** OpenAI Agents drops the flag `isError` of an MCP result before any hook sees it, so it is read at the server's client. */
import { EventEmitter } from "node:events";
import { scopes } from "../context/scope.ts";
import { mcpErrorIn } from "../steps/mcp-error.ts";
import { safely } from "../warn.ts";
import { FrameworkTool } from "./tool.ts";

type Method = (...args: unknown[]) => Promise<unknown>;
type Agent = { mcpServers?: object[] } | undefined;

const wrappers = new WeakSet<Method>();

/** `server` is an `MCPServer`, or the prototype of a class of them. */
export function watchMcpServer(server: Partial<Record<"callTool" | "callToolResult", Method>> | undefined): void {
  for (const name of ["callTool", "callToolResult"] as const) {
    const original = server?.[name];
    if (!server || !original || wrappers.has(original)) continue;
    async function wrapper(this: unknown, ...args: unknown[]) {
      const tool = scopes.getStore();
      const result = await (original as Method).apply(this, args);
      if (tool instanceof FrameworkTool) tool.failure = safely(() => mcpErrorIn(result));
      return result;
    }
    wrappers.add(wrapper);
    Reflect.set(server, name, wrapper);
  }
}

let isFindingServers = false;

/**
 * Before a server's first call, only the runner's event `agent_tool_start` leads to it, and no global leads to a runner.
 * So the event is read where every emitter passes. Call this only once the application is known to use MCP.
 */
export function findMcpServers(): void {
  if (isFindingServers) return;
  isFindingServers = true;
  const original = EventEmitter.prototype.emit;
  EventEmitter.prototype.emit = function emit(this: EventEmitter, ...args: [string | symbol, ...unknown[]]) {
    if (args[0] === "agent_tool_start") safely(() => (args[2] as Agent)?.mcpServers?.forEach(watchMcpServer));
    return Reflect.apply(original, this, args);
  };
}
