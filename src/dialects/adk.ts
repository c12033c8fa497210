/**
 * Google's Agent Development Kit follows the conventions, but has content in Gemini's shape under its own attributes.
 */
import { spanDialect } from "./dialect.ts";
import { readAdkConfirmation } from "./native-approvals.ts";

const key = (name: string) => `gcp.vertex.agent.${name}`;

export const adk = spanDialect({
  name: "adk",
  matches: ({ scope, attributes }) => scope.name === "gcp.vertex.agent" || attributes.has("gcp.vertex.agent.event_id"),
  names: {
    conversationId: [key("session_id")],
    input: [key("llm_request")],
    output: [key("llm_response")],
    arguments: [key("tool_call_args")],
    result: [key("tool_response")],
  },
  kind({ name }) {
    // This span summarises parallel tool calls, each of which also has its own span.
    if (name.startsWith("execute_tool (merged")) return "frame";
    if (name.startsWith("execute_tool ")) return "tool";
    return name.startsWith("agent_run [") ? "agent" : undefined;
  },
  refine(observation) {
    if (observation.kind === "agent") observation.agent &&= observation.agent.replace(/^agent_run \[(.*)\]$/, "$1");
    // With content capture off, the arguments and the result are both sent as empty objects.
    if (observation.kind === "tool" && observation.result === "{}" && observation.arguments === "{}") {
      observation.result = observation.arguments = undefined;
    }
    if (observation.kind === "tool") readAdkConfirmation(observation);
    if (observation.kind === "model" && observation.output?.text === "{}") observation.output = undefined;
  },
});
