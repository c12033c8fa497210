/** Mastra follows the conventions, adds many spans of its own, and puts a call's reply on the call's parent span. */
import { GEN_AI } from "../contract/attributes.ts";
import { joinReplies, messagesOf } from "./content/messages.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { millisecondsUntil } from "./fields/common.ts";

const TYPE = "mastra.span.type";

const KINDS = new Map<string | undefined, Kind>([
  ["agent_run", "agent"],
  ["workflow_run", "agent"],
  ["model_inference", "model"],
  ["tool_call", "tool"],
  ["mcp_tool_call", "tool"],
  // This span only shows that the request was passed to the client. Mastra emits it even for an unknown tool.
  ["client_tool_call", "frame"],
]);

/** Mastra writes these placeholders in place of the tool calls and results in a call's input. */
const PLACEHOLDER = /^(?:\[tool(?:-result)?: [^\]]*\]\s*)+$/;

export const mastra = spanDialect({
  name: "mastra",
  matches: ({ attributes }) => attributes.has(TYPE),
  names: {
    conversationId: [GEN_AI.conversationId, "mastra.metadata.threadId"],
    userId: ["mastra.metadata.resourceId"],
    agentInput: ["mastra.agent_run.input", "mastra.workflow_run.input"],
    agentOutput: ["mastra.agent_run.output", "mastra.workflow_run.output"],
  },
  kind: ({ attributes }) => KINDS.get(attributes.text(TYPE)),
  refine(observation, { attributes }) {
    if (observation.kind === "frame") {
      observation.reply = joinReplies(messagesOf(attributes.json("mastra.model_step.output"), "assistant"));
    } else if (observation.kind === "model") {
      observation.input &&= observation.input.filter(({ role, text }) => role !== "tool" || !PLACEHOLDER.test(text));
      observation.timeToFirstTokenMs ??= millisecondsUntil(
        observation,
        attributes.text("mastra.completion_start_time"),
      );
    }
  },
});
