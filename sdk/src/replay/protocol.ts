/**
 * The interface between the SDK and the player, and the only part of replay that an application imports. `runlight
 * replay` makes Node load the player first, so it works for a bundled agent too and always fits the recording.
 */
import type { Difference } from "../../../src/contract/state.ts";
import type { BedrockResult } from "../apis/converse.ts";
import type { FollowUp } from "../calls/background.ts";
import type { ModelCall } from "../calls/call.ts";
import type { Span } from "../tracing/span.ts";

export interface Verification {
  passed: boolean;
  differences: Difference[];
}

export interface ToolUse {
  name: string;
  /** `""` if no model call was seen to ask for it. */
  callId: string;
  arguments: unknown;
}

/**
 * Stands between the SDK and everything that has an effect. A live run calls through, and a replay answers from the
 * recording. The SDK records whatever it returns.
 */
export interface Interceptor {
  isLive: boolean;
  /** A model call through `fetch`. */
  reply(call: ModelCall, send: () => Promise<Response>, signal?: AbortSignal): Promise<Response>;
  /** A request for the reply to an earlier model call. If it returns undefined, the request is sent. */
  storedReply?(followUp: FollowUp): Promise<Response> | undefined;
  /** A model call through the Bedrock client. */
  answer(call: ModelCall, send: () => Promise<BedrockResult>): Promise<BedrockResult>;
  /** The approval of a tool call. */
  decision(use: ToolUse, ask: () => unknown): unknown;
  /** The execution of a tool call. */
  result(use: ToolUse, execute: () => unknown): unknown;
  /** Gives the result of a `verify`. If it returns undefined, the check is not recorded. */
  verdict(name: string, computed: Verification, isOfStates: boolean): Verification | undefined;
  /** Called when `tool()` wraps a function. */
  wrapped?(tool: string): void;
  /** Called just before the span of an outermost run ends. */
  ended?(agent: string, span: Span): void;
}

/** The SDK's own functions, with which the player turns a value into the text that the SDK would have recorded. */
export interface ValueEncoders {
  textOf(value: unknown): string | undefined;
  redacted(text: string): string;
}

export type PlayerFactory = (encoders: ValueEncoders) => Interceptor;

/** Names the folder of the recording and the journal. */
export const REPLAY_VARIABLE = "RUNLIGHT_REPLAY";
/**
 * The SDK and the player may be of different releases. Raise the number whenever a member of `Interceptor` or
 * `ValueEncoders` changes, so that an SDK never runs with a player that it does not fit. A new optional one fits both.
 */
export const PLAYER_KEY = Symbol.for("@runlight/replay.1");

/** Returns the player in a replay. It throws if the player is missing, because the tools would then really run. */
export function replayInterceptor(encoders: ValueEncoders): Interceptor | undefined {
  const createPlayer: PlayerFactory | undefined = Reflect.get(globalThis, PLAYER_KEY);
  if (createPlayer || !process.env[REPLAY_VARIABLE]) return createPlayer?.(encoders);
  const advice = "Pass NODE_OPTIONS on to the agent, and use the same release of the SDK and the command.";
  throw new Error(`runlight: this is a replay, but the SDK finds no player that it can use. ${advice}`);
}
