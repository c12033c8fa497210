import type { Detector } from "../detector.ts";
import { repeatedCalls } from "./loop/repeated-calls.ts";
import { repeatedFailure } from "./loop/repeated-failure.ts";
import { repeatedReplies } from "./loop/repeated-replies.ts";

export const loop: Detector = function* (context) {
  const repeats = [...repeatedCalls(context)];
  yield* repeats.length > 0 ? repeats : repeatedFailure(context);
  yield* repeatedReplies(context);
};
