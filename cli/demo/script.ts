/**
 * A script says what an agent, its model and its tools do in one run. It holds no labels, because those come from the
 * collector's detectors. `run-spans.ts` turns a script into backdated spans, and `live/` runs it through the SDK.
 */
import type { States } from "../../src/contract/state.ts";
import type { Exception } from "../../src/runs/finding.ts";
import type { ModelName } from "./providers.ts";

export interface Tool {
  description: string;
  /** All parameters are required. */
  parameters: Record<string, "string" | "number">;
  effect: "read" | "write";
  medianMs: number;
}

export interface Agent {
  name: string;
  service: string;
  environment: string;
  release: string;
  prompt: string;
  /** With more than one, the agent falls back in this order. */
  models: ModelName[];
  tools: Record<string, Tool>;
  /** The allow-list that is declared to the collector, for an agent that is offered more tools than it may use. */
  allowedTools?: string[];
  maxTurns: number;
  /** Only one trace in four is exported. */
  sampled?: boolean;
}

export interface ToolUse {
  name: string;
  args: Record<string, unknown>;
  result?: unknown;
  /** The tool throws this. */
  error?: string;
  /** The class and the stack trace of `error`, for a tool whose instrumentation records them. */
  exception?: Exception;
  ms?: number;
  approval?: "approved" | "refused" | "skipped";
  /** The tool is another agent. */
  delegate?: Script;
}

/** One reply of the model. A reply without tool calls is the final answer. */
export interface Turn {
  text?: string;
  calls: ToolUse[];
  cutOff?: boolean;
}

export interface Check {
  name: string;
  outcome: States | boolean;
  constraint?: boolean;
}

export interface Script {
  agent: Agent;
  request: string;
  turns: Turn[];
  checks?: Check[];
  userId?: string;
  /** The run is a turn of this conversation. `earlier` holds the user's and the agent's messages so far, in turn. */
  conversation?: { id: string; earlier: string[] };
  feedback?: { rating: number; overridden: boolean; reviewMs: number; fixMs?: number; switchMs?: number };
  trial?: { taskId: string; number: number };
  /** The process dies before this turn. */
  killedAtTurn?: number;
  /** The agent's own code throws this after the last of `turns`. */
  crash?: Exception;
}

export const call = (name: string, args: ToolUse["args"], result?: unknown, more?: Partial<ToolUse>): Turn => ({
  calls: [{ name, args, result, ...more }],
});

export const say = (text: string): Turn => ({ text, calls: [] });

export const parallel = (...turns: Turn[]): Turn => ({ calls: turns.flatMap((turn) => turn.calls) });

export const readTool = (description: string, parameters: Tool["parameters"], medianMs: number): Tool => ({
  description,
  parameters,
  effect: "read",
  medianMs,
});

export const writeTool: typeof readTool = (...given) => ({ ...readTool(...given), effect: "write" });

/** The tool definitions that are sent to the model. */
export const definitionsOf = ({ tools }: Agent) =>
  Object.entries(tools).map(([name, { description, parameters }]) => ({
    name,
    description,
    parameters: {
      type: "object",
      properties: Object.fromEntries(Object.entries(parameters).map(([field, type]) => [field, { type }])),
      required: Object.keys(parameters),
    },
  }));

export const asText = (result: unknown): string => (typeof result === "string" ? result : JSON.stringify(result));
