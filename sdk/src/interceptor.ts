import { redacted } from "./privacy/scrub.ts";
import { textOf } from "./privacy/values.ts";
import { replaySource, type Source } from "./replay/protocol.ts";

export const source: Source = replaySource({ textOf, redacted }) ?? {
  isLive: true,
  reply: (_, send) => send(),
  answer: (_, send) => send(),
  verdict: (_, computed) => computed,
  decision: (_, ask) => ask(),
  result: (_, execute) => execute(),
};
