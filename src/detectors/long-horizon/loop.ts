import type { Detector } from "../detector.ts";
import { repeatedCalls } from "./loop/repeated-calls.ts";
import { repeatedFailure } from "./loop/repeated-failure.ts";
import { repeatedReplies } from "./loop/repeated-replies.ts";
import { reportedLoop } from "./loop/reported-loop.ts";

export const loop: Detector = function* (context) {
  const repeats = [...repeatedCalls(context)];
  const found = [...(repeats.length > 0 ? repeats : repeatedFailure(context)), ...repeatedReplies(context)];
  yield* found.length > 0 ? found : reportedLoop(context);
};
