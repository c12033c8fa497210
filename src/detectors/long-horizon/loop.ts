import type { Detector } from "../detector.ts";
import { repeatedCalls } from "../loops/repeated-calls.ts";
import { repeatedFailure } from "../loops/repeated-failure.ts";
import { repeatedReplies } from "../loops/repeated-replies.ts";

export const loop: Detector = function* (context) {
  const repeats = [...repeatedCalls(context)];
  yield* repeats.length > 0 ? repeats : repeatedFailure(context);
  yield* repeatedReplies(context);
};
