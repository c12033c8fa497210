/** How the provider behaves in the SDK's tests. The first word of the first user message picks the behaviour. */
const QUICKLY = { "retry-after-ms": "5" };

export const RATE_LIMIT = {
  status: 429,
  headers: QUICKLY,
  body: {
    error: {
      code: "rate_limit_exceeded",
      type: "requests",
      message: "Rate limit reached on requests per min. Try again in 5ms.",
    },
  },
};

const OVERLOADED = { code: "server_is_overloaded", message: "The server is overloaded" };

const OVERLOADED_IN_STREAM = {
  chat: { error: OVERLOADED },
  responses: { type: "response.failed", response: { status: "failed", error: OVERLOADED } },
  anthropic: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  gemini: { error: { code: 503, status: "UNAVAILABLE", message: "The model is overloaded" } },
  interactions: { event_type: "error", error: { code: "unavailable", message: "The model is overloaded" } },
  converse: { serviceUnavailableException: { message: "Bedrock is unable to process your request" } },
};

const lookup = ({ prompt }, id) => ({ calls: [{ name: "lookup", args: { query: prompt }, id }] });

const BEHAVIOURS = {
  lookup: (asked) => (asked.results === 0 ? lookup(asked) : {}),
  samecallid: (asked) => (asked.results === 0 ? lookup(asked, "call_0") : {}),
  loop: (asked) => (asked.results < 6 ? lookup(asked) : {}),
  invent: ({ results }) => (results === 0 ? { calls: [{ name: "teleport" }] } : {}),
  busy: ({ attempt }) => (attempt === 1 ? RATE_LIMIT : {}),
  busymidway: (asked) => (asked.results === 0 ? lookup(asked) : asked.attempt === 1 ? RATE_LIMIT : {}),
  refuse: () => RATE_LIMIT,
  outage: ({ model }) => (model === "gpt-4o" ? { status: 503, headers: QUICKLY, body: { error: OVERLOADED } } : {}),
  invalid: ({ prompt, headers }) => ({
    status: 400,
    body: { error: { type: "invalid_request_error", message: `Bad value "${prompt}" from ${headers.authorization}` } },
  }),
  slow: () => ({ delayMs: 30_000 }),
  stall: () => ({ interruption: "stall" }),
  cut: () => ({ interruption: "close" }),
  reset: () => ({ interruption: "reset" }),
  midstream: ({ api }) => ({ interruption: OVERLOADED_IN_STREAM[api] }),
  /** The rest of the prompt lists the replies, by the number of tool results so far. Then comes an answer. */
  turns: ({ prompt, results }) => JSON.parse(prompt.slice("turns ".length))[results] ?? {},
  /** The rest of the prompt is the reply. */
  say: ({ prompt }) => JSON.parse(prompt.slice("say ".length)),
};

/** A prompt that ends in a number gets that many input tokens, so that calls in the wrong run show in the totals. */
export function script(asked) {
  const usage = { input: Number(/ (\d+)$/.exec(asked.prompt)?.[1] ?? 100), cached: 40, output: 20, reasoning: 5 };
  return { usage, ...BEHAVIOURS[asked.prompt.split(" ")[0]]?.(asked) };
}

export const turns = (...replies) => `turns ${JSON.stringify(replies)}`;

/** A reply that asks for one tool. */
export const call = (name, args = { query: "a" }) => ({ calls: [{ name, args }] });

export const say = (reply) => `say ${JSON.stringify(reply)}`;
