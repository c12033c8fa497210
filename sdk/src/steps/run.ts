import type { Attributes } from "@opentelemetry/api";
import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import { ActiveRun } from "../context/active-run.ts";
import { sendableAttributes } from "../context/run-attributes.ts";
import { checkRunArguments, LIMIT_ATTRIBUTES, type RunOptions } from "../context/run-options.ts";
import { currentParent, type Scope, scopes } from "../context/scope.ts";
import { isStepLimit } from "../error-report.ts";
import { ApprovalRefusedError, LimitError } from "../errors.ts";
import { interceptor } from "../interceptor.ts";
import { defaultRunId, resourceFor } from "../tracing/resource.ts";
import { randomId, Span } from "../tracing/span.ts";
import { isThenable, type Returned, whenSettled } from "./maybe-async.ts";
import { StepSpan } from "./step.ts";

export interface RunContext {
  /** The run's id in Runlight, for `feedback` and links. A sub-agent has the id of the run that it is part of. */
  readonly id: string;
  /** Aborts when the run is stopped. Pass it to whatever should stop too. */
  readonly signal: AbortSignal;
}

/**
 * Makes everything that `work` does one run of an agent. A run inside another is a sub-agent.
 *
 *     await run({ agent: "support", limits: { steps: 20 } }, async ({ id }) => answer(question));
 */
export function run<Value>(options: RunOptions, work: (run: RunContext) => Value): Returned<Value> {
  checkRunArguments(options, work);
  const outer = scopes.getStore();
  const span = new Span(`invoke_agent ${options.agent}`, currentParent(outer));
  // Under the application's span, the trace may hold other runs too.
  const ownId = outer ? outer.run?.stepAttributes[RUNLIGHT.runId] : span.parent && randomId(16);
  const resource = resourceFor();
  const identity = identifyingAttributes(options, resource.attributes);
  // Only the top agent describes a run. Its steps repeat the attributes, so a run that is open or killed has them too.
  const custom = outer?.run ? undefined : sendableAttributes(options.attributes);
  const stepAttributes = { ...custom, ...outer?.run?.stepAttributes, ...identity, [RUNLIGHT.runId]: ownId };
  const id = String(ownId ?? defaultRunId(span.traceId, resource));
  const active = new ActiveRun(id, stepAttributes, options, outer?.run);
  span.setAll({ ...stepAttributes, [RUNLIGHT.runId]: outer ? undefined : ownId });
  if (outer) span.outerRunId = ownId;
  span.set(GEN_AI.operation, "invoke_agent");
  span.set(RUNLIGHT.allowedTools, options.allowedTools && [...options.allowedTools]);
  for (const [name, attribute] of Object.entries(LIMIT_ATTRIBUTES))
    span.set(attribute, options.limits?.[name as keyof typeof LIMIT_ATTRIBUTES]);

  const scope: Scope = { span, run: active, owner: span.spanId };
  const step = new StepSpan(span, () => {
    active.end();
    if (!outer?.run) interceptor.ended?.(options.agent, span);
  });
  const context = {
    id: active.id,
    get signal() {
      return active.signal;
    },
  };
  const start = () => scopes.run(scope, work, context);
  return whenSettled(options.enforce ? () => untilStopped(start, active.controller.signal) : start, (outcome) => {
    if (!("error" in outcome)) return step.end();
    const { error } = outcome;
    if (error instanceof ApprovalRefusedError) return step.end(() => span.set(RUNLIGHT.cancelled, true));
    if (error instanceof LimitError && error === active.controller.signal.reason)
      span.set(RUNLIGHT.limitReached, error.limit);
    if (error instanceof LimitError && !outer) span.set(RUNLIGHT.ending, "limit");
    if (isStepLimit(error)) span.set(RUNLIGHT.limitReached, "steps");
    step.fail(error);
  }) as Returned<Value>;
}

/** Clients wrap, retry or swallow an error from `fetch`, so the caller is told directly. */
function untilStopped(start: () => unknown, stop: AbortSignal): unknown {
  const stopped = new Promise((_, reject) => stop.addEventListener("abort", () => reject(stop.reason)));
  stopped.catch(() => {});
  const result = start();
  if (isThenable(result)) return Promise.race([stopped, result]);
  stop.throwIfAborted();
  return result;
}

export function identifyingAttributes(options: Partial<RunOptions>, given: Attributes): Attributes {
  const { agent, taskId, trial, release, userId, conversationId } = options;
  // A trial is found again by what its runner put in the environment, so there that wins over the code.
  const isTrialOrReplay = given[RUNLIGHT.source] === "trial" || given[RUNLIGHT.source] === "replay";
  const entries = Object.entries({
    [GEN_AI.agentName]: agent,
    [GEN_AI.conversationId]: conversationId,
    "user.id": userId,
    [RUNLIGHT.taskId]: taskId,
    [RUNLIGHT.trial]: trial,
    [RUNLIGHT.release]: release,
  });
  return Object.fromEntries(
    entries.filter(([key, value]) => value !== undefined && !(isTrialOrReplay && key in given)),
  );
}
