import type { Severity, Verdict } from "../../runs/finding.ts";
import type { Ending, Run } from "../../runs/run.ts";
import type { AgentStep, CheckStep, ModelStep, Step } from "../../runs/step.ts";
import type { Baseline } from "../baseline.ts";
import type { Rules } from "../policy.ts";
import type { Call } from "./call.ts";
import { type LimitSignal, limitSignals } from "./limit-signals.ts";
import { Sources } from "./run-texts.ts";
import { callsOf } from "./tool-calls.ts";

/** Ends the walk up a trace whose parents form a cycle or an absurd chain. */
const MAX_NESTING = 64;

/** A run as the detectors see it: what they would each work out, worked out once. */
export class DetectorContext {
  readonly models: ModelStep[];
  readonly agents: AgentStep[];
  readonly checks: CheckStep[];
  readonly calls: Call[];
  readonly limits: LimitSignal[];
  readonly ending: Ending;
  readonly verdict: Verdict;
  /** More steps may come, so nothing may be concluded from one that is missing. */
  readonly unfinished: boolean;
  /** The texts are real, not fingerprints. */
  readonly readable: boolean;
  /** The last chat call, failed or not. */
  readonly lastReply: ModelStep | undefined;
  #sources?: Sources;
  #positionsById?: Map<string, number>;
  readonly #lastAnswer: number;
  readonly #lastSuccess = new Map<string, Call>();

  constructor(
    readonly run: Run,
    readonly rules: Rules,
    readonly baseline: Baseline | undefined,
  ) {
    this.models = run.steps.filter((step) => step.kind === "model");
    this.agents = run.steps.filter((step) => step.kind === "agent");
    this.checks = run.steps.filter((step) => step.kind === "check");
    this.calls = callsOf(run, rules);
    this.limits = limitSignals(run);
    this.ending = this.limits.some((signal) => signal.endedRun) ? "limit" : run.ending;
    const outcomes = new Set(this.checks.map((check) => check.passed));
    this.verdict = outcomes.has(false) ? "fail" : outcomes.has(true) ? "pass" : "unchecked";
    this.unfinished = run.ending === "open" || run.ending === "waiting";
    this.readable = run.content === "text";
    this.lastReply = this.models.findLast((step) => step.operation === "chat");
    this.#lastAnswer = run.steps.findLastIndex((step) => step.kind === "model" && !step.error);
    for (const call of this.calls) if (call.succeeded) this.#lastSuccess.set(call.step.name, call);
  }

  get sources(): Sources {
    this.#sources ??= new Sources(this.run);
    return this.#sources;
  }

  get #positions(): Map<string, number> {
    this.#positionsById ??= new Map(this.run.steps.map((step, position) => [step.id, position]));
    return this.#positionsById;
  }

  position(step: Step): number {
    return this.#positions.get(step.id) ?? 0;
  }

  /** The agents that enclose a step, innermost first. */
  agentsAbove(step: Step): AgentStep[] {
    const agents: AgentStep[] = [];
    let above: Step | undefined = step;
    for (let depth = 0; above && depth < MAX_NESTING; depth++) {
      above = this.run.steps[this.#positions.get(above.parentId) ?? -1];
      if (above?.kind === "agent" && !agents.includes(above)) agents.push(above);
    }
    return agents;
  }

  /** Whether the same tool worked later on. */
  recovered({ step }: Call): boolean {
    const success = this.#lastSuccess.get(step.name);
    return success !== undefined && this.position(success.step) > this.position(step);
  }

  /** A bad tool call is an error if the run never got past it. */
  severityOfCall(call: Call): Severity {
    if (this.unfinished || this.ending === "cancelled" || this.recovered(call)) return "warning";
    const last = this.calls.at(-1);
    const endedOnIt = last?.step.name === call.step.name && last.turn === call.turn;
    const lostWrite = call.effect === "write" && this.verdict === "fail";
    // A run that died of a failed model call got as far as making it.
    const diedLater = this.ending === "error" && this.lastReply?.error;
    return (endedOnIt && !diedLater) || lostWrite ? "error" : "warning";
  }

  /** A failed model call is an error if no later one was answered, or if the run ended with its error. */
  severityOfModelError(step: ModelStep): Severity {
    if (this.unfinished || this.ending === "cancelled") return "warning";
    if (this.position(step) > this.#lastAnswer) return "error";
    const sameError = Boolean(step.error?.message) && this.run.error?.message === step.error?.message;
    return this.ending === "error" && sameError && !this.lastReply?.error ? "error" : "warning";
  }

  /** A bad reply is an error if it was the run's last word. */
  severityOfReply(step: ModelStep): Severity {
    return step === this.lastReply && !this.unfinished && this.ending !== "cancelled" ? "error" : "warning";
  }
}
