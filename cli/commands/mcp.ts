import { once } from "node:events";
import { Command } from "commander";
import { Client } from "../client.ts";

export const mcpCommand = new Command("mcp")
  .description("serve runs, findings, queries and postmortems to an assistant: read-only MCP on standard input")
  .action(async () => {
    const [{ createMcpServer }, { StdioServerTransport }] = await Promise.all([
      import("../mcp/server.ts"),
      import("@modelcontextprotocol/sdk/server/stdio.js"),
    ]);
    const ended = once(process.stdin, "end");
    const { server, idle } = createMcpServer(new Client());
    await server.connect(new StdioServerTransport());
    await ended;
    await idle();
  });
