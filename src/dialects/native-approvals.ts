/** Reads the ways in which frameworks show that a tool call is held for a person's approval, or was refused. */
import type { Text } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { Observation, ObservationOf } from "../runs/observation.ts";
import { at } from "./content/bodies.ts";
import { asArray, asObject, nonEmptyString, parseIfJson } from "./content/json.ts";

type Tool = ObservationOf<"tool">;

function hold(tool: Tool): void {
  tool.stopped = "waiting";
  tool.approval = { decision: "pending", decider: "", byPerson: true };
  tool.result = tool.error = undefined;
}

function refuse(tool: Tool): void {
  tool.approval = { decision: "refused", decider: "", byPerson: true };
  tool.error = undefined;
}

/** ADK opens the tool's span, and returns one of two fixed errors in place of running the tool. */
export function readAdkConfirmation(tool: Tool): void {
  const error = /^\{.{0,40}"error": ?"This tool call (requires confirmation|is rejected)/.exec(tool.result ?? "")?.[1];
  if (error === "is rejected") refuse(tool);
  else if (error) hold(tool);
}

/**
 * OpenAI Agents ends the span of a held call with its arguments and no output. Earlier versions give the approval item
 * as the output. A tool that returns `None` looks the same, but a model call follows it.
 */
export function readOpenAiAgentsApproval(tool: Tool): void {
  const { error, result } = tool;
  if (error?.message.includes("was manually rejected by user")) refuse(tool);
  if (error || tool.arguments === undefined) return;
  if (result === undefined || (result.startsWith("FunctionToolResult(") && result.includes("ToolApprovalItem(")))
    hold(tool);
}

/** LangChain's middleware interrupts the graph with the calls to review, which the exception prints as Python values. */
export function readLangChainReview(observation: Observation, { name, events }: SpanRecord): void {
  if (!name.startsWith("HumanInTheLoopMiddleware")) return;
  const printed = events.findLast((event) => event.name === "exception")?.attributes.text("exception.message") ?? "";
  const calls = Array.from(printed.matchAll(/\{'name': '([^']{1,200})', 'args':/g), ([, tool = ""]) => ({ tool }));
  if (calls.length > 0) observation.heldCalls = calls;
}

/** The AI SDK lists its requests for approval in the agent's output. One that a rule decided has its response there too. */
export function readApprovalRequests(agent: ObservationOf<"agent">, output: Text | undefined): void {
  if (!output?.includes('"tool_approval_request"')) return;
  const parts = asArray(parseIfJson(output.toString())).flatMap((message) =>
    asArray(at(message, "parts")).map(asObject),
  );
  const ofType = (type: string) => parts.filter((part) => part.type === type);
  const decided = new Set(ofType("tool_approval_response").map((part) => part.approval_id));
  const tools = new Map(ofType("tool_call").map((part) => [part.id, nonEmptyString(part.name)]));
  const heldCalls = ofType("tool_approval_request").flatMap(({ approval_id: approvalId, tool_call_id: callId }) =>
    typeof callId === "string" && !decided.has(approvalId) ? { callId, tool: tools.get(callId) ?? "" } : [],
  );
  if (heldCalls.length > 0) Object.assign(agent, { stopped: "waiting", heldCalls });
}
