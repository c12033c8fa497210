/** Builds the recording for a replay from a run's records, or throws with the reason why the run cannot be replayed. */

import type { Recording, Step } from "../../sdk/src/replay/recording.ts";
import { GEN_AI } from "../../src/contract/attributes.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { type SpanRecord, STATUS, type TelemetryRecord } from "../../src/otlp/record.ts";
import { modelStepOf, partsIn } from "./model-steps.ts";
import { NotReplayableError } from "./not-replayable.ts";
import { approvalStepOf, checkStepOf, endStepOf, toolStepOf } from "./sdk-steps.ts";
import { selectSpans } from "./select-spans.ts";

export type Mode = Omit<Recording, "steps">;

type UntimedStep = Step extends infer Each ? (Each extends Step ? Omit<Each, "number" | `${string}At`> : never) : never;

const ms = (ns: bigint): number => Number(ns / 1000n) / 1000;

export function recordingOf(records: TelemetryRecord[], mode: Mode): { recording: Recording; notes: string[] } {
  const { models, tools, approvals, checks, runs, wrapped, observedTools } = selectSpans(records);
  const calls = models.flatMap((span) => partsIn(span, GEN_AI.outputMessages)).filter((p) => p.type === "tool_call");
  const results = models
    .flatMap((span) => partsIn(span, GEN_AI.inputMessages))
    .filter((part) => part.type === "tool_call_response");

  // A tool call without a result may never have run. The player checks those calls before it returns the model's reply.
  const answered = calls.filter(({ id, name }) => results.some((each) => (id ? each.id === id : each.name === name)));
  const live = [...new Set([...answered.map(({ name }) => name), ...observedTools])].filter(
    (name) => !wrapped.has(name),
  );
  if (live.length > 0 && !mode.allowLiveTools) {
    const advice = "Wrap them with tool() and record a new run, or pass --allow-live-tools if they are safe to run";
    throw new NotReplayableError(
      `it used tools that were not wrapped and would really run: ${live.join(", ")}. ${advice}`,
    );
  }

  const modelIds = new Set(calls.map(({ id }) => id));
  const resultsSentToModel = [...new Set(results.map(({ response }) => JSON.stringify(response)))]
    .join()
    .replace(/["\\]/g, "");
  const steps = [
    ...timedSteps(models, (span) => modelStepOf(span, modelIds), mode.liveModel),
    ...timedSteps(tools, (span) => toolStepOf(span, resultsSentToModel)),
    ...timedSteps(approvals, approvalStepOf),
    ...timedSteps(checks, checkStepOf),
    ...timedSteps(runs, (span) => endStepOf(span, !mode.liveModel && !quotesProvider(span, models))),
  ]
    .sort((a, b) => a.startedAt - b.startedAt)
    .map((step, index) => ({ ...step, number: index + 1 }));
  if (steps.every(({ kind }) => kind === "end" || kind === "check") && models.length === 0) {
    throw new NotReplayableError("it has no model call and no tool call");
  }
  return { recording: { steps, ...mode }, notes: notesOn(steps, live, mode) };
}

/**
 * Whether the run's error quotes a provider's response. It cannot be compared then, as only the code and message were
 * recorded.
 */
function quotesProvider(run: SpanRecord, models: SpanRecord[]): boolean {
  const opening = ({ statusMessage }: SpanRecord) => /^[\w ]{0,20}/.exec(statusMessage)?.[0] ?? "";
  return models.some((call) => call.statusCode === STATUS.error && run.statusMessage.includes(opening(call)));
}

function timedSteps(spans: SpanRecord[], stepOf: (span: SpanRecord) => UntimedStep, isOptional = false) {
  return spans.flatMap((span) => {
    try {
      const step = stepOf(span);
      return { ...step, startedAt: ms(step.kind === "end" ? span.endNs : span.startNs), endedAt: ms(span.endNs) };
    } catch (error) {
      if (isOptional) return [];
      throw new NotReplayableError(`in "${span.name}", ${errorMessage(error)}`);
    }
  });
}

function notesOn(steps: Step[], live: string[], { liveModel }: Mode): string[] {
  const replayedValue = (step: Step) =>
    step.kind === "tool" ? step.result : step.kind === "model" && !liveModel && step.reply;
  const masked = steps.filter((step) => JSON.stringify(replayedValue(step))?.includes("[masked:"));
  return [
    live.length > 0 && `These tools were not wrapped, so they may have run for real: ${live.join(", ")}.`,
    masked.length > 0 &&
      `Some recorded text was redacted, so the agent received placeholders at step ${masked.map((s) => s.number).join(", ")}.`,
  ].filter((note) => note !== false);
}
