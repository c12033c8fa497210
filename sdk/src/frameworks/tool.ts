import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import type { HeaderReader } from "../calls/headers.ts";
import type { ActiveRun } from "../context/active-run.ts";
import type { Scope } from "../context/scope.ts";
import { sanitizeValue } from "../privacy/values.ts";
import { mcpErrorIn } from "../steps/mcp-error.ts";
import { StepSpan } from "../steps/step.ts";
import { safely } from "../warn.ts";
import type { FrameworkAgent } from "./agent.ts";
import { FrameworkSpan, FrameworkStep } from "./step.ts";

/** One call of a tool by a framework. */
export class FrameworkTool extends FrameworkStep {
  readonly span: FrameworkSpan;
  readonly run: ActiveRun | undefined;
  readonly name: string;
  callId: string | undefined;
  /** A failure that the tool or the framework turned into a result for the model. */
  failure: ErrorReport | undefined;
  readonly #step: StepSpan;
  #arguments: string | undefined;
  #isStep = true;

  constructor(agent: FrameworkAgent, name: string, callId?: string, outer: Scope = agent) {
    super(agent.framework, outer);
    this.name = name;
    this.callId = callId;
    this.run = outer.run;
    this.span = new FrameworkSpan(agent.framework, name, outer.span);
    const leave = agent.enter();
    this.#step = new StepSpan(this.span, () => {
      this.isEnded = true;
      leave();
      this.#describe();
    });
  }

  /** Call it before the tool runs where possible, because the tool may change its arguments. */
  setArguments(value: unknown): void {
    this.#arguments = safely(() => sanitizeValue(value));
  }

  onCall(header: HeaderReader): undefined {
    this.framework.recordCall(header("user-agent"));
    this.markHasChildren();
  }

  /** The span of `tool()` knows more, and an approval that it asks for must not seem to come after the tool's start. */
  onWrappedTool(name: string): void {
    this.markHasChildren();
    if (name === this.name) this.#isStep = false;
  }

  end(result: unknown): void {
    this.#step.end((span) => {
      if (!this.#isStep) return;
      const failure = this.failure ?? mcpErrorIn(result);
      if (failure) span.fail(failure);
      span.set(GEN_AI.toolResult, sanitizeValue(result));
    });
  }

  fail(error: unknown): void {
    if (this.#isStep) this.#step.fail(error);
    else this.#step.end();
  }

  cancel(): void {
    this.#step.cancel();
  }

  /** The call was paused or refused. The model's request stands for it, and its span only groups what ran inside it. */
  endUnexecuted(): void {
    this.#isStep = false;
    this.#step.end();
  }

  #describe(): void {
    const { span } = this;
    const { [RUNLIGHT.runId]: runId, ...attributes } = this.run?.stepAttributes ?? {};
    span.outerRunId = runId;
    if (!this.#isStep) return;
    span.name = `execute_tool ${span.name}`;
    span.setAll(attributes);
    span.set(GEN_AI.operation, "execute_tool");
    span.set(GEN_AI.toolName, this.name);
    span.set(GEN_AI.toolCallId, this.callId);
    span.set(GEN_AI.toolArguments, this.#arguments);
  }
}
