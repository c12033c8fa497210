import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import { currentParent, type Scope, scopes } from "../context/scope.ts";
import { SchemaError } from "../errors.ts";
import { interceptor } from "../interceptor.ts";
import { Loop, toolRequests } from "../loops/loop.ts";
import { sanitizeValue, textOf } from "../privacy/values.ts";
import type { ToolUse } from "../replay/protocol.ts";
import { defaultRunId, resourceFor } from "../tracing/resource.ts";
import { now, type Parent, Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import { awaitApproval, type Decision } from "./approval.ts";
import { andThen, isThenable, type Returned, whenSettled } from "./maybe-async.ts";
import { mcpErrorIn } from "./mcp-error.ts";
import { isSchema, type Schema, type Validated, validate } from "./schema.ts";
import { StepSpan } from "./step.ts";

export interface ToolOptions<Input = unknown, Arguments = Input> {
  /** Valid arguments reach the function as the schema parsed them. Invalid ones are recorded, and reach it as they are. */
  parameters?: Schema<Input, Arguments>;
  returns?: Schema;
  /** Throws a `SchemaError` for invalid arguments, before the function runs, and for an invalid result. */
  enforce?: boolean;
  effect?: "read" | "write";
  /** Asked before each call. A refusal throws an `ApprovalRefusedError`. */
  approve?: (args: Arguments, call: { tool: string; runId: string }) => Decision | PromiseLike<Decision>;
}

type Work = (...args: unknown[]) => unknown;
type NeedsApproval = { approve: object };
type Result<Value, Options> = Options extends NeedsApproval ? Promise<Awaited<Value>> : Returned<Value>;

/**
 * Wraps a tool, so that each call is recorded with its arguments and result.
 *
 *     const refund = tool("refund", { parameters: z.object({ orderId: z.string() }) }, ({ orderId }) => pay(orderId));
 */
export function tool<Args extends unknown[], Value>(
  name: string,
  work: (...args: Args) => Value,
): (...args: Args) => Returned<Value>;
export function tool<Input, Arguments, Rest extends unknown[], Value, Options>(
  name: string,
  options: ToolOptions<Input, Arguments> & { parameters: object } & Options,
  work: (args: Arguments, ...rest: Rest) => Value,
): (args: Input, ...rest: Rest) => Result<Value, Options>;
export function tool<Args extends unknown[], Value, Options>(
  name: string,
  options: ToolOptions<Args[0]> & Options,
  work: (...args: Args) => Value,
): (...args: Args) => Result<Value, Options>;
export function tool(name: string, second: ToolOptions | Work, third?: Work): Work {
  const [options, work] = typeof second === "function" ? [{}, second] : [second ?? {}, third as Work];
  check(name, options, work);
  interceptor.wrapped?.(name);
  return function (this: unknown, ...args) {
    return call(name, options, args, (parsed) =>
      work.apply(this, options.parameters ? [parsed, ...args.slice(1)] : args),
    );
  };
}

function call(name: string, options: ToolOptions, args: unknown[], work: (parsed: unknown) => unknown): unknown {
  const scope = scopes.getStore();
  scope?.onWrappedTool?.(name);
  // The Vercel AI SDK passes the call's id in a second argument.
  const statedId = (args[1] as { toolCallId?: unknown } | undefined)?.toolCallId;
  const request = safely(() => toolRequests.take(scope?.owner ?? "", name, textOf(args[0]), statedId));
  const use = { name, callId: request?.callId ?? (typeof statedId === "string" ? statedId : ""), arguments: args[0] };

  // Outside a run, a tool belongs to the loop that asked for it.
  const current = currentParent(scope);
  const loop = current && !current.isRemote ? undefined : (request?.loop ?? new Loop("", current, now()));
  loop?.enter();
  const parent = loop ? loop.parent() : current;

  const approveAndExecute = (validated: Validated) => {
    const run = scope?.run;
    const { approve } = options;
    const proceed = () => execute(use, options, validated, work, parent, scope);
    if (!approve || (options.enforce && validated.issues.length > 0)) return proceed();
    const runId = run?.id ?? defaultRunId(parent?.traceId ?? "", resourceFor(parent?.resource));
    const ask = () => approve(validated.value, { tool: name, runId });
    // No approval is requested for a call that the run would stop anyway.
    if (run && !run.allows(name)) return proceed();
    return awaitApproval(use, ask, parent, run).then(proceed);
  };
  const start = () => andThen(validate(options.parameters, args[0]), approveAndExecute);
  return whenSettled(options.approve ? async () => start() : start, () => safely(() => loop?.leave()));
}

function execute(
  use: ToolUse,
  options: ToolOptions,
  validated: Validated,
  work: Work,
  parent?: Parent,
  outer?: Scope,
): unknown {
  const span = new Span(`execute_tool ${use.name}`, parent);
  span.setAll(outer?.run?.stepAttributes);
  span.set(GEN_AI.operation, "execute_tool");
  span.set(GEN_AI.toolName, use.name);
  span.set(GEN_AI.toolCallId, use.callId);
  span.set(
    GEN_AI.toolArguments,
    safely(() => sanitizeValue(use.arguments)),
  );
  span.set(RUNLIGHT.toolEffect, options.effect);
  span.set(RUNLIGHT.toolNeedsApproval, options.approve && true);

  const recordIssues = (subject: SchemaError["subject"], attribute: string, { issues }: Validated) => {
    if (issues.length === 0) return;
    span.set(attribute, [...new Set(issues.map(({ path }) => path))]);
    if (options.enforce) throw new SchemaError(use.name, subject, issues);
  };
  const record = (result: unknown) => {
    span.set(
      GEN_AI.toolResult,
      safely(() => sanitizeValue(result)),
    );
    const failure = safely(() => mcpErrorIn(result));
    if (failure) span.fail(failure);
    if (result !== undefined) span.set(RUNLIGHT.toolResultType, typeof result === "string" ? "text" : "json");
    return andThen(validate(options.returns, result), (verdict) => {
      recordIssues("result", RUNLIGHT.toolInvalidResult, verdict);
      return result;
    });
  };

  const step = new StepSpan(span);
  const scope = { span, run: outer?.run, owner: span.spanId };
  return whenSettled(
    () => {
      outer?.run?.admitTool(use.name);
      recordIssues("arguments", RUNLIGHT.toolInvalidArguments, validated);
      const result = scopes.run(scope, () => interceptor.result(use, () => work(validated.value)));
      span.set(RUNLIGHT.toolAsync, isThenable(result) || undefined);
      return andThen(result, record);
    },
    (outcome) => ("error" in outcome ? step.fail(outcome.error) : step.end()),
  );
}

function check(name: string, options: ToolOptions, work: unknown): void {
  if (typeof name !== "string" || name === "" || typeof work !== "function") {
    throw new TypeError('tool needs a name and a function: tool("refund", options, async (args) => …)');
  }
  for (const key of ["parameters", "returns"] as const) {
    if (options[key] !== undefined && !isSchema(options[key])) {
      throw new TypeError(`tool "${name}": ${key} must be a Standard Schema, such as a zod schema`);
    }
  }
  if (![undefined, "read", "write"].includes(options.effect)) {
    throw new TypeError(`tool "${name}": effect must be "read" or "write"`);
  }
  if (options.approve !== undefined && typeof options.approve !== "function") {
    throw new TypeError(`tool "${name}": approve must be a function`);
  }
}
