import type { ToolDefinition } from "../../runs/message.ts";
import type { Run } from "../../runs/run.ts";
import type { ModelStep, ToolStep } from "../../runs/step.ts";
import { isListed, type Rules } from "../policy.ts";
import { Call } from "./call.ts";
import { type Effect, effectByName } from "./tool-effect.ts";
import { type Failure, failureOf } from "./tool-failure.ts";

const STOPPED: Failure = { kind: "stopped", reported: true, text: "" };
const offers = new WeakMap<ToolDefinition[], Map<string, ToolDefinition>>();

/** The run's tool steps in order, each with its failure, definition and approval. */
export function callsOf(run: Run, rules: Rules): Call[] {
  const models = new Map<string, ModelStep>();
  const approvals = new Map(run.steps.filter((step) => step.kind === "approval").map((one) => [one.toolStepId, one]));
  const calls: Call[] = [];
  let turn = 0;
  for (const step of run.steps) {
    if (step.kind === "model") {
      models.set(step.id, step);
      if (opensTurn(step)) turn++;
    } else if (step.kind === "tool") {
      const call = new Call(step, models.get(step.requestedBy), effectOf(step, rules), turn);
      call.definition = call.requester?.tools ? byName(call.requester.tools).get(step.name) : undefined;
      call.failure = failureOf(step, call.effect, run.content);
      call.approval = approvals.get(step.id);
      // Without a span of its own, the result of a refused call is only the refusal as told to the model.
      if (call.approval?.decision === "refused" && (call.failure || !step.spanId)) call.failure = STOPPED;
      calls.push(call);
    }
  }
  return calls;
}

/** A user's message that comes with tool results is the framework's, such as a reminder or a screenshot. */
export function opensTurn({ input }: ModelStep): boolean {
  return input?.at(-1)?.role === "user" && input.at(-2)?.role !== "tool";
}

export function byName(offer: ToolDefinition[]): Map<string, ToolDefinition> {
  const index = offers.get(offer) ?? new Map(offer.map((tool) => [tool.name, tool]));
  offers.set(offer, index);
  return index;
}

function effectOf({ name, effect }: ToolStep, { tools }: Rules): Effect {
  if (isListed(name, tools.write)) return "write";
  if (isListed(name, tools.read)) return "read";
  return effect || effectByName(name.slice(-200));
}
