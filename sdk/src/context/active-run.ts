import type { Attributes } from "@opentelemetry/api";
import { LimitError, type LimitName, ToolNotAllowedError } from "../errors.ts";
import { now } from "../tracing/span.ts";
import { warn } from "../warn.ts";
import type { RunOptions } from "./run-options.ts";

export interface CallUsage {
  steps: number;
  tokens: number;
  costUsd: number | undefined;
  model: string;
  /** The tools that the reply asks for. */
  tools: string[];
}

/** The longest delay that a timer takes. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** A run in progress: what it has spent, and whether it may go on. A sub-agent is bound by the runs above it too. */
export class ActiveRun {
  /** It changes if a framework's agent turns out to resume another run. */
  id: string;
  /** Attributes that every step carries, so that the collector can assign steps to the run before its span arrives. */
  readonly stepAttributes: Attributes;
  readonly controller = new AbortController();
  /** This run and those above it that enforce their rules. */
  readonly #enforcingRuns: ActiveRun[];
  readonly #options: RunOptions;
  readonly #spent = { steps: 0, tokens: 0, costUsd: 0 };
  #remainingMs: number;
  #clock: { timer: NodeJS.Timeout; since: number } | undefined;
  #pauses = 0;

  constructor(id: string, stepAttributes: Attributes, options: RunOptions, outer: ActiveRun | undefined) {
    this.id = id;
    this.stepAttributes = stepAttributes;
    this.#options = options;
    this.#enforcingRuns = [...(outer ? outer.#enforcingRuns : []), ...(options.enforce ? [this] : [])];
    this.#remainingMs = (options.enforce ? options.limits?.durationMs : undefined) ?? Number.POSITIVE_INFINITY;
    this.#startClock();
  }

  get isEnforced(): boolean {
    return this.#enforcingRuns.length > 0;
  }

  /** Aborts when this run is stopped, or one above it. */
  get signal(): AbortSignal {
    return AbortSignal.any([this, ...this.#enforcingRuns].map((run) => run.controller.signal));
  }

  throwIfStopped(): void {
    for (const run of this.#enforcingRuns) run.controller.signal.throwIfAborted();
  }

  /** Throws if the run may make no more calls. Usage is known only after a call, so a limit stops the next one. */
  admitCall(isStep: boolean): void {
    for (const run of this.#enforcingRuns) {
      const { steps, tokens, costUsd } = run.#options.limits ?? {};
      if (isStep && steps !== undefined && run.#spent.steps >= steps) run.#abortAtLimit("steps", steps);
      if (tokens !== undefined && run.#spent.tokens >= tokens) run.#abortAtLimit("tokens", tokens);
      if (costUsd !== undefined && run.#spent.costUsd >= costUsd) run.#abortAtLimit("cost", costUsd);
    }
    this.throwIfStopped();
  }

  allows(tool: string): boolean {
    return this.#enforcingRuns.every(
      (run) => !run.controller.signal.aborted && (run.#options.allowedTools?.includes(tool) ?? true),
    );
  }

  admitTool(name: string): void {
    for (const run of this.#enforcingRuns) run.#checkTools([name]);
    this.throwIfStopped();
  }

  recordUsage({ steps, tokens, costUsd, model, tools }: CallUsage): void {
    for (const run of this.#enforcingRuns) {
      run.#spent.steps += steps;
      run.#spent.tokens += tokens;
      run.#spent.costUsd += costUsd ?? 0;
      run.#checkTools(tools);
      if (steps > 0 && costUsd === undefined && run.#options.limits?.costUsd !== undefined) {
        warn(
          "unpriced",
          `a call of ${model} has no known price or no usage, so it does not count toward limits.costUsd`,
        );
      }
    }
  }

  /** Time spent waiting for a person does not count toward a limit. Returns the function that ends the pause. */
  pause(): () => void {
    for (const run of this.#enforcingRuns) if (run.#pauses++ === 0) run.#stopClock();
    return () => {
      for (const run of this.#enforcingRuns) if (--run.#pauses === 0) run.#startClock();
    };
  }

  end(): void {
    this.#stopClock();
    this.#remainingMs = Number.POSITIVE_INFINITY;
  }

  #startClock(): void {
    if (this.#remainingMs > MAX_DELAY_MS) return;
    const limit = this.#options.limits?.durationMs ?? 0;
    this.#clock = { since: now(), timer: setTimeout(() => this.#abortAtLimit("duration", limit), this.#remainingMs) };
  }

  #stopClock(): void {
    if (!this.#clock) return;
    clearTimeout(this.#clock.timer);
    this.#remainingMs = Math.max(0, this.#remainingMs - (now() - this.#clock.since));
    this.#clock = undefined;
  }

  #abortAtLimit(limit: LimitName, amount: number): void {
    this.controller.abort(new LimitError(this.#options.agent, limit, amount));
  }

  #checkTools(names: string[]): void {
    const { agent, allowedTools } = this.#options;
    const forbidden = allowedTools && names.find((name) => !allowedTools.includes(name));
    if (forbidden !== undefined) this.controller.abort(new ToolNotAllowedError(agent, forbidden));
  }
}
