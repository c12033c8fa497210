import { redacted } from "./privacy/scrub.ts";
import { textOf } from "./privacy/values.ts";
import { type Interceptor, replayInterceptor } from "./replay/protocol.ts";

/** The player in a replay. Otherwise every method calls through. */
export const interceptor: Interceptor = replayInterceptor({ textOf, redacted }) ?? {
  isLive: true,
  reply: (_, send) => send(),
  answer: (_, send) => send(),
  verdict: (_, computed) => computed,
  decision: (_, ask) => ask(),
  result: (_, execute) => execute(),
};
