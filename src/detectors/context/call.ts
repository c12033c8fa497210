import type { ToolDefinition } from "../../runs/message.ts";
import type { ApprovalStep, ModelStep, ToolStep } from "../../runs/step.ts";
import { actionsOf } from "../text/action-verbs.ts";
import { canonical, parseJson } from "../text/json.ts";
import { keyOf, wordsOf } from "../text/matching.ts";
import { type Effect, verbOf } from "./tool-effect.ts";
import type { Failure } from "./tool-failure.ts";

/** A tool step with what several detectors need to know about it. Costly parts are worked out on first use. */
export class Call {
  failure: Failure | null = null;
  approval: ApprovalStep | undefined;
  /** How it was defined in the offer that the model answered. */
  definition: ToolDefinition | undefined;
  #parsed?: { value: unknown };
  #request?: string;

  constructor(
    readonly step: ToolStep,
    readonly requester: ModelStep | undefined,
    readonly effect: Effect,
    /** How often a person had spoken before the call. */
    readonly turn: number,
  ) {}

  get succeeded(): boolean {
    return this.step.answered && this.failure === null;
  }

  /** The word of its name that says what it does, or `""`. */
  get verb(): string {
    const { name } = this.step;
    return verbOf(name) || (wordsOf(name).find((word) => actionsOf(word).length > 0) ?? "");
  }

  /** Undefined if they were not captured or are not JSON. */
  get arguments(): unknown {
    this.#parsed ??= { value: parseJson(this.step.arguments ?? "") };
    return this.#parsed.value;
  }

  /** Equal for calls of the same tool with the same arguments. */
  get request(): string {
    this.#request ??= keyOf(
      `${this.step.name}\0${this.arguments === undefined ? this.step.arguments : canonical(this.arguments)}`,
    );
    return this.#request;
  }
}
