import { once } from "node:events";
import { Command } from "commander";
import { Client } from "../client.ts";

export const mcpCommand = new Command("mcp")
  .summary("give an AI assistant read-only access, over MCP")
  .description(
    "Run a Model Context Protocol (MCP) server on standard input and output. It gives an AI assistant read-only access to runs, findings, queries and postmortems.",
  )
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
