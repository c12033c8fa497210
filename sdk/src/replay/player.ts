/** Supplies the SDK with results from a recording. It never calls a tool's function or an approval callback. */
import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { BedrockResult } from "../apis/converse.ts";
import type { FollowUp } from "../calls/background.ts";
import type { ModelCall } from "../calls/call.ts";
import type { Span } from "../tracing/span.ts";
import { bedrockResponseOf } from "./bedrock-response.ts";
import { CompletionQueue } from "./completion-queue.ts";
import { responseOf, storedResponseOf } from "./fetch-response.ts";
import { isStop, playedSteps } from "./journal.ts";
import { parseIfJson } from "./json-diff.ts";
import { Matcher } from "./matcher.ts";
import { liveCallContext } from "./network-guard.ts";
import { normaliseRequest } from "./normalise-request.ts";
import type { Interceptor, ToolUse, ValueEncoders, Verification } from "./protocol.ts";
import { errorOf } from "./recorded-error.ts";
import { type Action, type CheckStep, endingOf, type ModelStep, type Step, titleOf } from "./recording.ts";
import type { ReplaySession } from "./session.ts";

/** How much later than in the recording the agent may abort a call before that counts as a divergence. */
const ABORT_GRACE_MS = 2000;

const callsOf = ({ reply }: ModelStep) =>
  reply.choices.flatMap(({ parts }) => parts.filter((part) => part.type === "tool_call"));

export class Player implements Interceptor {
  readonly isLive = false;
  readonly #session: ReplaySession;
  readonly #encoders: ValueEncoders;
  readonly #matcher: Matcher;
  readonly #modelSteps: ModelStep[];
  readonly #modelIds: Set<string>;
  readonly #completions = new CompletionQueue();
  readonly #wrapped = new Set<string>();

  constructor(session: ReplaySession, encoders: ValueEncoders) {
    this.#session = session;
    this.#encoders = encoders;
    this.#matcher = new Matcher(session.recording, encoders.redacted);
    this.#modelSteps = session.recording.steps.filter((step) => step.kind === "model");
    this.#modelIds = new Set(this.#modelSteps.flatMap(callsOf).map(({ id }) => id));
    session.journal.write({ event: "loaded" });
  }

  wrapped(name: string): void {
    if (!this.#wrapped.has(name)) this.#session.journal.write({ event: "wrapped", tool: name });
    this.#wrapped.add(name);
  }

  async reply(call: ModelCall, send: () => Promise<Response>, signal?: AbortSignal): Promise<Response> {
    if (this.#session.recording.liveModel) return this.#callLiveModel(call, send);
    const step = await this.#playModelCall(call);
    return responseOf(step, call.attempt, call.request.stream === true, () => this.#waitForAbort(step, signal));
  }

  storedReply({ id, url }: FollowUp): Promise<Response> | undefined {
    const step = this.#session.recording.liveModel ? undefined : this.#modelSteps.find(({ reply }) => reply.id === id);
    return step && Promise.resolve(storedResponseOf(step, url));
  }

  async answer(call: ModelCall, send: () => Promise<BedrockResult>): Promise<BedrockResult> {
    if (this.#session.recording.liveModel) return this.#callLiveModel(call, send);
    return bedrockResponseOf(await this.#playModelCall(call), call.request.stream === true);
  }

  async decision({ name, callId }: ToolUse): Promise<unknown> {
    const step = this.#play({ kind: "approval", name, input: {} }, callId);
    await this.#completions.waitForTurn(step);
    return step.decision;
  }

  result({ name, callId, arguments: given }: ToolUse): unknown {
    const input = { arguments: parseIfJson(this.#encoders.textOf(given) || undefined) };
    const step = this.#play({ kind: "tool", name, input }, callId);
    const finish = () => {
      if (step.failure) throw errorOf(step.failure);
      return step.result;
    };
    return step.isAsync ? this.#completions.waitForTurn(step).then(finish) : finish();
  }

  /**
   * Returns the recorded result of a check. Tools do not run in a replay, so the result that was just computed is
   * meaningless.
   */
  verdict(name: string, computed: Verification, isOfStates: boolean): Verification | undefined {
    const { recording, journal } = this.#session;
    const played = this.#session.played();
    const open = recording.steps.filter(({ number }) => !played.has(number));
    const step = open.find((each): each is CheckStep => each.kind === "check" && each.name === name);
    if (step && !recording.liveModel) return this.#play({ kind: "check", name, input: {} }).verdict;
    // A live model's text may differ, but the same tool calls would have produced the same state.
    if (step && isOfStates && !open.some(({ kind, number }) => kind === "tool" && number < step.number)) {
      journal.write({ event: "played", step: step.number });
      return step.verdict;
    }
    const outcome = computed.passed ? "passed" : "failed";
    const text = `The check "${name}" ${outcome}, but tools change nothing in a replay, so its result is neither compared nor stored.`;
    journal.write({ event: "note", text });
    return undefined;
  }

  ended(agent: string, { attributes, problem }: Span): void {
    const { journal, recording } = this.#session;
    const entries = journal.read();
    if (entries.some(isStop)) return;
    const comparesMessage = recording.steps.some(({ kind, input }) => kind === "end" && "message" in input);
    const type = attributes["error.type"] as string | undefined;
    const input = endingOf(type, comparesMessage ? problem : undefined, attributes[RUNLIGHT.cancelled] === true);
    // A divergence at the end of the run does not stop the process, so that the agent can clean up.
    const match = this.#matcher.match({ kind: "end", name: agent, input }, playedSteps(entries));
    journal.write("step" in match ? { event: "played", step: match.step.number } : { event: "diverged", ...match });
  }

  #play<Kind extends Step["kind"]>(action: Action & { kind: Kind }, callId?: string): Extract<Step, { kind: Kind }> {
    const match = this.#matcher.match(action, this.#session.played(), callId);
    if ("divergence" in match) return this.#session.stop({ event: "diverged", ...match });
    this.#session.journal.write({ event: "played", step: match.step.number });
    return match.step as Extract<Step, { kind: Kind }>;
  }

  async #playModelCall({ attempt, request }: ModelCall): Promise<ModelStep> {
    const input = normaliseRequest(attempt.api.name, request, this.#modelIds);
    const step = this.#play({ kind: "model", name: request.model ?? "", input });
    this.#requireWrapped(`the reply of step ${step.number} asks for`, callsOf(step));
    await this.#completions.waitForTurn(step);
    return step;
  }

  #callLiveModel<Reply>({ request }: ModelCall, send: () => Promise<Reply>): Promise<Reply> {
    this.#session.played();
    this.#requireWrapped("the live model is offered", request.tools ?? []);
    return liveCallContext.run(true, send);
  }

  /**
   * Tools are checked before the agent gets the model's reply, because afterwards it could call an unwrapped tool at
   * once.
   */
  #requireWrapped(situation: string, tools: { name: string }[]): void {
    const unwrapped = tools.find(({ name }) => !this.#wrapped.has(name));
    if (!unwrapped || this.#session.recording.allowLiveTools) return;
    const advice = "Wrap it with tool() before the model is called, or pass --allow-live-tools";
    this.#session.refuse(
      `${situation} the tool "${unwrapped.name}", which is not wrapped and would really run. ${advice}`,
    );
  }

  #waitForAbort(step: ModelStep, signal: AbortSignal | undefined): Promise<never> {
    const waitedMs = step.endedAt - step.startedAt;
    const divergence = {
      ...{ step: step.number, kind: "changed" as const, title: titleOf(step), path: "" },
      expected: `the agent aborts the call after ${Math.round(waitedMs)} ms`,
      actual: "the agent is still waiting",
    };
    return new Promise((_, reject) => {
      signal?.throwIfAborted();
      const timer = setTimeout(() => this.#session.stop({ event: "diverged", divergence }), waitedMs + ABORT_GRACE_MS);
      signal?.addEventListener("abort", () => {
        clearTimeout(timer);
        reject(signal.reason);
      });
    });
  }
}
