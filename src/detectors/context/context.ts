import type { Severity, Verdict } from "../../runs/finding.ts";
import type { Ending, Run } from "../../runs/run.ts";
import type { AgentStep, CheckStep, ModelStep, Step } from "../../runs/step.ts";
import type { Baseline } from "../baseline.ts";
import type { Rules } from "../policy.ts";
import { findLimitSignals, type LimitSignal } from "./limit-signals.ts";
import { RunTexts } from "./run-texts.ts";
import { startsUserTurn, type ToolCallInfo, toolCallsOf } from "./tool-calls.ts";

/** Bounds the walk from a step to its ancestors, in case the parents form a cycle or a very long chain. */
const MAX_NESTING = 64;

/** The input of every detector: the run, its rules, and the facts that several detectors need, computed once. */
export class DetectorContext {
  readonly modelCalls: ModelStep[];
  readonly agents: AgentStep[];
  readonly checks: CheckStep[];
  readonly toolCalls: ToolCallInfo[];
  readonly limitSignals: LimitSignal[];
  readonly ending: Ending;
  readonly verdict: Verdict;
  /** More steps may still arrive, so a detector must not conclude anything from a missing step. */
  readonly unfinished: boolean;
  /** The run's content was captured as text. It is false if the content is fingerprints or absent. */
  readonly hasText: boolean;
  /** The last model call of the operation `chat`, whether or not it failed. */
  readonly lastChatCall: ModelStep | undefined;
  #texts?: RunTexts;
  #latestTurnCalls?: ToolCallInfo[];
  #positionsById?: Map<string, number>;
  #toolCallsByStep?: Map<Step, ToolCallInfo>;
  readonly #lastAnsweredPosition: number;
  readonly #lastSuccess = new Map<string, ToolCallInfo>();

  constructor(
    readonly run: Run,
    readonly rules: Rules,
    readonly baseline: Baseline | undefined,
  ) {
    this.modelCalls = run.steps.filter((step) => step.kind === "model");
    this.agents = run.steps.filter((step) => step.kind === "agent");
    this.checks = run.steps.filter((step) => step.kind === "check");
    this.toolCalls = toolCallsOf(run, rules);
    this.limitSignals = findLimitSignals(run);
    this.ending = this.limitSignals.some((signal) => signal.endedRun) ? "limit" : run.ending;
    const outcomes = new Set(this.checks.map((check) => check.passed));
    this.verdict = outcomes.has(false) ? "fail" : outcomes.has(true) ? "pass" : "unchecked";
    this.unfinished = run.ending === "open" || run.ending === "waiting";
    this.hasText = run.content === "text";
    this.lastChatCall = this.modelCalls.findLast((step) => step.operation === "chat");
    this.#lastAnsweredPosition = run.steps.findLastIndex((step) => step.kind === "model" && !step.error);
    for (const call of this.toolCalls) if (call.succeeded) this.#lastSuccess.set(call.step.name, call);
  }

  get texts(): RunTexts {
    this.#texts ??= new RunTexts(this.run);
    return this.#texts;
  }

  /** The tool calls since the user last spoke to the agent that replied last. A sub-agent's task is no such turn. */
  get latestTurnCalls(): ToolCallInfo[] {
    if (this.#latestTurnCalls) return this.#latestTurnCalls;
    const start = this.modelCalls.findLast((step) => step.agent === this.lastChatCall?.agent && startsUserTurn(step));
    const from = start ? this.position(start) : 0;
    this.#latestTurnCalls = this.toolCalls.filter(({ step }) => this.position(step) >= from);
    return this.#latestTurnCalls;
  }

  get #positions(): Map<string, number> {
    this.#positionsById ??= new Map(this.run.steps.map((step, position) => [step.id, position]));
    return this.#positionsById;
  }

  position(step: Step): number {
    return this.#positions.get(step.id) ?? 0;
  }

  toolCallOf(step: Step): ToolCallInfo | undefined {
    this.#toolCallsByStep ??= new Map(this.toolCalls.map((call) => [call.step, call]));
    return this.#toolCallsByStep.get(step);
  }

  /** The agents that enclose a step, innermost first. */
  enclosingAgents(step: Step): AgentStep[] {
    const agents: AgentStep[] = [];
    let ancestor: Step | undefined = step;
    for (let depth = 0; ancestor && depth < MAX_NESTING; depth++) {
      ancestor = this.run.steps[this.#positions.get(ancestor.parentId) ?? -1];
      if (ancestor?.kind === "agent" && !agents.includes(ancestor)) agents.push(ancestor);
    }
    return agents;
  }

  /** Whether a later call of the same tool succeeded. */
  recovered({ step }: ToolCallInfo): boolean {
    const success = this.#lastSuccess.get(step.name);
    return success !== undefined && this.position(success.step) > this.position(step);
  }

  /** A bad tool call is an error if the run did not recover from it, and a warning otherwise. */
  severityOfCall(call: ToolCallInfo): Severity {
    if (this.unfinished || this.ending === "cancelled" || this.recovered(call)) return "warning";
    const last = this.toolCalls.at(-1);
    const endedOnIt = last?.step.name === call.step.name && last.turn === call.turn;
    const failedWrite = call.effect === "write" && this.verdict === "fail";
    // If a failed model call ended the run, the agent had already moved on from the tool call.
    const modelFailedLater = this.ending === "error" && this.lastChatCall?.error;
    return (endedOnIt && !modelFailedLater) || failedWrite ? "error" : "warning";
  }

  /** A failed model call is an error if no later one was answered, or if the run ended with its error. */
  severityOfModelError(step: ModelStep): Severity {
    if (this.unfinished || this.ending === "cancelled") return "warning";
    if (this.position(step) > this.#lastAnsweredPosition) return "error";
    const sameError = Boolean(step.error?.message) && this.run.error?.message === step.error?.message;
    return this.ending === "error" && sameError && !this.lastChatCall?.error ? "error" : "warning";
  }

  /** A bad reply is an error if it was the last reply of the run, and a warning otherwise. */
  severityOfReply(step: ModelStep): Severity {
    return step === this.lastChatCall && !this.unfinished && this.ending !== "cancelled" ? "error" : "warning";
  }
}
