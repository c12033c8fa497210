/** The conventions for the Model Context Protocol. A call's client and server spans become one step. */
import { type Kind, spanDialect } from "./dialect.ts";

const METHOD = "mcp.method.name";

const KINDS = new Map<string | undefined, Kind>([
  ["tools/call", "tool"],
  ["resources/read", "retrieval"],
]);

export const mcp = spanDialect({
  name: "mcp",
  matches: ({ attributes }) => attributes.has(METHOD),
  names: { tool: ["mcp.tool.name"], errorType: ["error.type", "rpc.jsonrpc.error_code"] },
  kind: ({ attributes }) => KINDS.get(attributes.text(METHOD)) ?? "frame",
  refine(observation) {
    // The Python SDK of MCP puts its own words before the conventional name.
    if (observation.kind === "tool") observation.tool = observation.tool.replace(/^(?:MCP \w+ )?tools\/call /, "");
  },
});
