/**
 * All of replay that an application's import holds. The player comes from `runlight replay`, which has Node load it
 * first, so it works for a bundled agent too and always fits the recording.
 */
import type { Difference } from "../../../src/contract/state.ts";
import type { Answer } from "../apis/converse.ts";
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

/** Where replies, decisions and tool results come from. Whatever it gives is recorded like the real thing. */
export interface Source {
  isLive: boolean;
  reply(call: ModelCall, send: () => Promise<Response>, signal?: AbortSignal): Promise<Response>;
  answer(call: ModelCall, send: () => Promise<Answer>): Promise<Answer>;
  decision(use: ToolUse, ask: () => unknown): unknown;
  result(use: ToolUse, execute: () => unknown): unknown;
  /** Without a verdict, the check is not recorded. */
  verdict(name: string, computed: Verification, isOfStates: boolean): Verification | undefined;
  wrapped?(tool: string): void;
  ended?(agent: string, span: Span): void;
}

/** What the player borrows, to see a value as the SDK would have recorded it. */
export interface Lent {
  textOf(value: unknown): string | undefined;
  redacted(text: string): string;
}

export type Connect = (lent: Lent) => Source;

/** Names the folder of the recording and the journal. */
export const REPLAY_VARIABLE = "RUNLIGHT_REPLAY";
/** The number changes with `Source` and `Lent`, so that an SDK never runs with a player that it does not fit. */
export const PLAYER = Symbol.for("@runlight/replay.1");

/** The player's source in a replay. Carrying on without one would run the tools for real. */
export function replaySource(lent: Lent): Source | undefined {
  const connect: Connect | undefined = Reflect.get(globalThis, PLAYER);
  if (connect || !process.env[REPLAY_VARIABLE]) return connect?.(lent);
  const advice = "Pass NODE_OPTIONS on to the agent, and use the same release of the SDK and the command.";
  throw new Error(`runlight: this is a replay, but the SDK finds no player that it can use. ${advice}`);
}
