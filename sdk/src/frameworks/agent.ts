import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { HeaderReader } from "../calls/headers.ts";
import { ActiveRun } from "../context/active-run.ts";
import { activeSpan, currentParent, isGenAi, type Scope, type SpanPosition } from "../context/scope.ts";
import { isStepLimit } from "../error-report.ts";
import { TOOL_WAIT_MS } from "../loops/loop.ts";
import { type Approval, describeApproval } from "../steps/approval.ts";
import { identifyingAttributes } from "../steps/run.ts";
import { StepSpan } from "../steps/step.ts";
import { defaultRunId, resourceFor } from "../tracing/resource.ts";
import { now, type Parent, randomId } from "../tracing/span.ts";
import type { Framework } from "./framework.ts";
import { type Pause, rememberPause, takePause } from "./pauses.ts";
import { FrameworkSpan, FrameworkStep } from "./step.ts";

export interface AgentOptions {
  name?: string;
  conversationId?: string;
  userId?: string;
  /** The framework's own id for the run, as 32 hex digits. Agents with the same id are in one run. */
  traceId?: string;
  /** Replaces the span that is active. */
  parent?: { span: Parent | undefined };
  /** The framework reports no end if the application stops reading its stream. */
  canBeAbandoned?: boolean;
}

/** Without an id, it answers an approval that only another process knows. */
export type Decided = Partial<Approval> & { isApproved: boolean };

/** One invocation of a framework's agent. It is a run, or else a sub-agent of the run around it. */
export class FrameworkAgent extends FrameworkStep {
  readonly span: FrameworkSpan;
  readonly run: ActiveRun;
  hasCalledModel = false;
  onEnd: (() => void) | undefined;
  readonly #step: StepSpan;
  readonly #canBeAbandoned: boolean;
  /** False if it only repeats the agent around it. Its span then groups its steps, but is not one itself. */
  #isStep: boolean;
  #activeWork = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(framework: Framework, options: AgentOptions, outer: Scope | undefined) {
    super(framework, outer);
    const parent = options.parent ? options.parent.span : currentParent(outer);
    const resource = resourceFor(parent?.resource);
    const isEnclosed = outer ? !outer.pendingRoute : (parent as Partial<SpanPosition> | undefined)?.isGenAi === true;
    const service = String(resource.attributes["service.name"]).replace(/^unknown_service.*/, "");
    // Without a name of its own, a run would get that of its first sub-agent.
    const name = options.name || (isEnclosed ? "" : service);
    const inherited = outer?.run?.stepAttributes;
    this.#isStep = !isEnclosed || (name !== "" && name !== inherited?.[GEN_AI.agentName]);
    this.#canBeAbandoned = options.canBeAbandoned === true;

    const span = new FrameworkSpan(framework, name || framework.name, parent);
    if (!parent && options.traceId) span.traceId = options.traceId;
    // The application's trace may hold other runs. But if its span describes this agent, the two must stay in one run.
    const opensRun = parent && !outer && !isEnclosed && !(parent.isRemote && isGenAi(activeSpan() ?? {}));
    const runId = opensRun ? (options.traceId ?? randomId(16)) : inherited?.[RUNLIGHT.runId];
    const { conversationId, userId } = options;
    const identity = identifyingAttributes({ agent: name || undefined, conversationId, userId }, resource.attributes);
    const stepAttributes = { ...identity, ...inherited, ...(name && { [GEN_AI.agentName]: name }) };
    const id = String(runId ?? defaultRunId(span.traceId, resource));
    this.run = new ActiveRun(id, { ...stepAttributes, [RUNLIGHT.runId]: runId }, { agent: name }, outer?.run);
    this.span = span;
    this.#step = new StepSpan(span, () => this.#describe());
    if (outer instanceof FrameworkStep) outer.markHasChildren();
  }

  onCall(header: HeaderReader): () => void {
    this.framework.recordCall(header("user-agent"));
    this.hasCalledModel = true;
    this.markHasChildren();
    return this.enter();
  }

  /** A model call, a tool or a graph's node begins. Returns the function to call when it ends. */
  enter(): () => void {
    this.#activeWork++;
    clearTimeout(this.#idleTimer);
    return () => {
      // If the SDK does not see the model calls, it cannot tell a long one from an agent that was abandoned.
      if (--this.#activeWork > 0 || this.isEnded || !this.#canBeAbandoned || !this.hasCalledModel) return;
      const idleSince = now();
      this.#idleTimer = setTimeout(() => {
        this.span.endedAt = idleSince;
        this.cancel();
      }, TOOL_WAIT_MS).unref();
    };
  }

  end(): void {
    this.#step.end();
  }

  cancel(): void {
    this.#step.cancel();
  }

  /** `reason` is that of the caller's signal. A deadline is a failure, and any other reason a cancellation. */
  abort(reason: unknown): void {
    if ((reason as Error | undefined)?.name === "TimeoutError") this.fail(reason);
    else this.cancel();
  }

  fail(error: unknown): void {
    if (isStepLimit(error)) this.markAtLimit();
    if (this.#isStep) this.#step.fail(error);
    else this.end();
  }

  markAtLimit(): void {
    if (this.isEnded) return;
    this.#isStep = true;
    this.span.set(RUNLIGHT.limitReached, "steps");
  }

  /** Records that a later call may continue this run under `key`. The run waits until `approvals` are decided. */
  pause(key: string, approvals: Approval[] = []): void {
    // The pause of a sub-agent either stops the agent above it too, or is handled by the tool that called it.
    if (this.outer instanceof FrameworkStep) return;
    const { traceId, spanId, resource, parent } = this.span;
    const above = parent && { traceId, spanId: parent.spanId, isRemote: parent.isRemote, resource };
    const { stepAttributes } = this.run;
    const pause = { span: { traceId, spanId, resource }, parent: above, stepAttributes, approvals };
    for (const approval of approvals) this.#recordApproval(pause, approval, "pending", now());
    rememberPause(key, pause);
  }

  /** Continues the run that was paused under `key`, if this process knows it, and returns its pause. */
  resume(key: string): Pause | undefined {
    const pause = takePause(key);
    if (!pause || this.outer || this.hasChildren) return pause;
    this.span.traceId = pause.span.traceId;
    this.span.parent = pause.parent;
    const runId = pause.stepAttributes?.[RUNLIGHT.runId];
    this.run.stepAttributes[RUNLIGHT.runId] = runId;
    this.run.id = String(runId ?? defaultRunId(pause.span.traceId, resourceFor(pause.span.resource)));
    return pause;
  }

  /** If the approval is pending in another trace, the collector joins the two by its id. */
  decide({ isApproved, ...approval }: Decided): void {
    const place = { span: this.span, stepAttributes: this.run.stepAttributes };
    this.#recordApproval(place, approval, isApproved ? "approved" : "refused", this.span.startedAt);
  }

  /** Ends the wait of the run that was paused under `key`, because this one begins in its place. */
  supersede(key: string): void {
    const pause = takePause(key);
    if (!pause) return;
    for (const approval of pause.approvals) this.#recordApproval(pause, approval, "refused", this.span.startedAt);
  }

  #recordApproval(
    place: Pick<Pause, "span" | "stepAttributes">,
    approval: Partial<Approval>,
    decision: string,
    at: number,
  ) {
    const span = new FrameworkSpan(this.framework, `approve ${approval.tool ?? ""}`.trim(), place.span);
    span.startedAt = at;
    span.endedAt = at;
    span.setAll(place.stepAttributes);
    describeApproval(span, approval, decision);
    span.end();
  }

  #describe(): void {
    this.isEnded = true;
    clearTimeout(this.#idleTimer);
    const { span, outer } = this;
    const { [RUNLIGHT.runId]: runId, ...attributes } = this.run.stepAttributes;
    span.setAll(attributes);
    if (outer) span.outerRunId = runId;
    else span.set(RUNLIGHT.runId, runId);
    if (this.#isStep) {
      span.name = `invoke_agent ${span.attributes[GEN_AI.agentName] ?? ""}`.trim();
      span.set(GEN_AI.operation, "invoke_agent");
    }
    this.onEnd?.();
  }
}
