import type { ToolDefinition } from "../../runs/message.ts";
import type { Run } from "../../runs/run.ts";
import type { ApprovalStep, ModelStep, ToolStep } from "../../runs/step.ts";
import { isListed, type Rules } from "../policy.ts";
import { actionsOf } from "../text/action-verbs.ts";
import { canonicalJson, parseJson } from "../text/json.ts";
import { mapKey, wordsOfName } from "../text/matching.ts";
import { isCommandFailure } from "./commands.ts";
import { effectByName, type ToolEffect, verbOf } from "./tool-effect.ts";
import { type ToolFailure, toolFailureOf } from "./tool-failure.ts";

/** A tool step, with the facts about it that several detectors need. Costly ones are computed on first use. */
export class ToolCallInfo {
  failure: ToolFailure | null = null;
  approval: ApprovalStep | undefined;
  /** The tool's definition, as it was sent with the model call that requested this tool call. */
  definition: ToolDefinition | undefined;
  #parsed?: { value: unknown };
  #signature?: string;

  constructor(
    readonly step: ToolStep,
    /** The model call that requested this tool call. */
    readonly requester: ModelStep | undefined,
    readonly effect: ToolEffect,
    /** The number of user turns that came before the call. */
    readonly turn: number,
  ) {}

  get succeeded(): boolean {
    return this.step.answered && this.failure === null;
  }

  /** The verb in the tool's name, such as `send` in `send_email`, or `""` if there is none. */
  get verb(): string {
    const { name } = this.step;
    return verbOf(name) || (wordsOfName(name).find((word) => actionsOf(word).length > 0) ?? "");
  }

  /** The parsed arguments. They are undefined if they were not captured or are not JSON. */
  get arguments(): unknown {
    this.#parsed ??= { value: parseJson(this.step.arguments ?? "") };
    return this.#parsed.value;
  }

  /** A key that is equal for calls of the same tool with the same arguments. */
  get signature(): string {
    this.#signature ??= mapKey(
      `${this.step.name}\0${this.arguments === undefined ? this.step.arguments : canonicalJson(this.arguments)}`,
    );
    return this.#signature;
  }
}

const STOPPED: ToolFailure = { kind: "stopped", reported: true, text: "" };
const definitionIndexes = new WeakMap<ToolDefinition[], Map<string, ToolDefinition>>();

/** The run's tool steps in order, each with its failure, definition and approval. */
export function toolCallsOf(run: Run, rules: Rules): ToolCallInfo[] {
  const modelCalls = new Map<string, ModelStep>();
  const approvals = new Map(run.steps.filter((step) => step.kind === "approval").map((one) => [one.toolStepId, one]));
  const toolCalls: ToolCallInfo[] = [];
  let turn = 0;
  for (const step of run.steps) {
    if (step.kind === "model") {
      modelCalls.set(step.id, step);
      if (startsUserTurn(step)) turn++;
    } else if (step.kind === "tool") {
      const call = new ToolCallInfo(step, modelCalls.get(step.requestedBy), effectOf(step, rules), turn);
      call.definition = call.requester?.tools ? definitionsByName(call.requester.tools).get(step.name) : undefined;
      call.failure = toolFailureOf(step, call.effect, run.content);
      // OpenAI Agents also says "Invalid JSON input" of valid JSON that does not match the tool's schema.
      if (call.failure?.kind === "unparsable" && call.failure.text.includes("Invalid JSON input") && call.arguments)
        call.failure = { ...call.failure, kind: "invalid_arguments" };
      if (call.failure && isCommandFailure(step, call.failure)) call.failure = asCommandFailure(call.failure);
      call.approval = approvals.get(step.id);
      // A call that was denied approval and has no span never ran. Its result only tells the model of the denial.
      if (call.approval?.decision === "refused" && (call.failure || !step.spanId)) call.failure = STOPPED;
      toolCalls.push(call);
    }
  }
  return toolCalls;
}

/** A command's output may speak of invalid arguments or unknown tools, but those are not the call's own. */
function asCommandFailure(failure: ToolFailure): ToolFailure {
  const isKept = failure.kind === "transient" || failure.kind === "rejected" || failure.kind === "stopped";
  return { ...failure, kind: isKept ? failure.kind : "broken", ofCommand: true };
}

/**
 * Whether a model call starts a new user turn. A user message that directly follows a tool result does not count,
 * because frameworks add such messages themselves, for example for a reminder or a screenshot.
 */
export function startsUserTurn({ input }: ModelStep): boolean {
  return input?.at(-1)?.role === "user" && input.at(-2)?.role !== "tool";
}

export function definitionsByName(definitions: ToolDefinition[]): Map<string, ToolDefinition> {
  const index = definitionIndexes.get(definitions) ?? indexByName(definitions);
  definitionIndexes.set(definitions, index);
  return index;
}

function effectOf({ name, effect }: ToolStep, { tools }: Rules): ToolEffect {
  if (isListed(name, tools.write)) return "write";
  if (isListed(name, tools.read)) return "read";
  return effect || effectByName(name.slice(-200));
}

/** A call names a tool with or without its namespace. A name that is in several namespaces has no one schema. */
function indexByName(definitions: ToolDefinition[]): Map<string, ToolDefinition> {
  const index = new Map<string, ToolDefinition>();
  for (const tool of definitions) {
    const { name, namespace } = tool;
    const other = index.get(name);
    index.set(name, other && (other.namespace ?? namespace) ? { name, namespace: other.namespace ?? namespace } : tool);
    if (namespace) index.set(`${namespace}.${name}`, tool);
  }
  return index;
}
