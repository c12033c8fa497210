/** Attribute names that the SDK writes and the collector reads. `docs/attributes.md` documents them for other senders. */

/** The current GenAI conventions. The semantic-conventions package has dropped them, so they live here. */
export const GEN_AI = {
  operation: "gen_ai.operation.name",
  provider: "gen_ai.provider.name",
  agentName: "gen_ai.agent.name",
  conversationId: "gen_ai.conversation.id",
  evaluationName: "gen_ai.evaluation.name",
  requestModel: "gen_ai.request.model",
  maxTokens: "gen_ai.request.max_tokens",
  stream: "gen_ai.request.stream",
  outputType: "gen_ai.output.type",
  responseId: "gen_ai.response.id",
  responseModel: "gen_ai.response.model",
  finishReasons: "gen_ai.response.finish_reasons",
  /** Seconds. */
  timeToFirstChunk: "gen_ai.response.time_to_first_chunk",
  inputTokens: "gen_ai.usage.input_tokens",
  cacheReadTokens: "gen_ai.usage.cache_read.input_tokens",
  cacheWriteTokens: "gen_ai.usage.cache_write.input_tokens",
  outputTokens: "gen_ai.usage.output_tokens",
  reasoningTokens: "gen_ai.usage.reasoning.output_tokens",
  /** Parts of the input, of its cache reads and of the output. The rest of each count is text. */
  audioInputTokens: "gen_ai.usage.audio.input_tokens",
  audioCacheReadTokens: "gen_ai.usage.audio.cache_read.input_tokens",
  audioOutputTokens: "gen_ai.usage.audio.output_tokens",
  imageInputTokens: "gen_ai.usage.image.input_tokens",
  imageCacheReadTokens: "gen_ai.usage.image.cache_read.input_tokens",
  imageOutputTokens: "gen_ai.usage.image.output_tokens",
  inputMessages: "gen_ai.input.messages",
  outputMessages: "gen_ai.output.messages",
  systemInstructions: "gen_ai.system_instructions",
  toolDefinitions: "gen_ai.tool.definitions",
  toolName: "gen_ai.tool.name",
  toolCallId: "gen_ai.tool.call.id",
  toolArguments: "gen_ai.tool.call.arguments",
  toolResult: "gen_ai.tool.call.result",
} as const;

/** The `error.type` that OpenTelemetry's conventions give an MCP result with `isError`. */
export const MCP_TOOL_ERROR = "tool_error";

/** Runlight's own attributes, for what the GenAI conventions do not define. */
export const RUNLIGHT = {
  // On a run's agent span, or on the resource.
  /** Makes this span and its descendants a run of their own. */
  runId: "runlight.run.id",
  externalId: "runlight.run.external_id",
  /** `error`, `limit`, `cancelled`, `waiting` or `normal`. It overrides the ending that the span's status implies. */
  ending: "runlight.run.ending",
  taskId: "runlight.task.id",
  trial: "runlight.trial",
  /** Overrides `service.version`. */
  release: "runlight.release",
  /** `live` (the default), `trial`, `replay` or `import`. */
  source: "runlight.source",
  /** Array of tool names. */
  allowedTools: "runlight.allowed_tools",
  limitSteps: "runlight.limit.steps",
  limitTokens: "runlight.limit.tokens",
  limitCostUsd: "runlight.limit.cost_usd",
  limitDurationMs: "runlight.limit.duration_ms",
  /** The limit that stopped the run: `steps`, `tokens`, `cost` or `duration`. */
  limitReached: "runlight.limit.reached",
  /** `fingerprints`: messages, arguments and results keep their shape, but each text is a keyed hash. */
  content: "runlight.content",

  /** On a span that a hook of the SDK made, and not one of its helpers: the agent framework's name. */
  framework: "runlight.framework",

  /** `route`, `check`, `approval` or `feedback`: the kinds of step that `gen_ai.operation.name` has no value for. */
  kind: "runlight.kind",

  // On a model call.
  /** The wire format, such as `openai.chat` or `anthropic.messages`. A replay responds in the same format. */
  api: "runlight.api",
  /** 1 for the first try of a request. */
  attempt: "runlight.attempt",
  /** True when the caller aborted the call or dropped its stream. */
  cancelled: "runlight.cancelled",
  /** The part of the cache writes that is kept for an hour, which costs more. */
  cacheWriteHourTokens: "runlight.usage.cache_write_1h.input_tokens",
  /** The conventions name no video tokens. */
  videoInputTokens: "runlight.usage.video.input_tokens",
  videoOutputTokens: "runlight.usage.video.output_tokens",
  /** A JSON object of `HostedToolUses`, such as `{"web_search":3}`. */
  hostedTools: "runlight.usage.hosted_tools",
  /** The tier that served the call, in the provider's own word, such as `flex`, `priority` or `batch`. */
  serviceTier: "runlight.service_tier",
  /** The sender's own estimate of the cost. */
  costUsd: "runlight.cost.usd",
  /** What the provider or gateway said that it charged. */
  billedUsd: "runlight.cost.billed_usd",
  retryAfterMs: "runlight.retry_after_ms",
  requestsLimit: "runlight.rate_limit.requests.limit",
  requestsRemaining: "runlight.rate_limit.requests.remaining",
  tokensLimit: "runlight.rate_limit.tokens.limit",
  tokensRemaining: "runlight.rate_limit.tokens.remaining",

  // On a tool call.
  /** `read` or `write`. */
  toolEffect: "runlight.tool.effect",
  /** `text` or `json`: whether the recorded result is a string itself or the JSON of another value. */
  toolResultType: "runlight.tool.result_type",
  /** True when the tool returned a promise, so that a replay does too. */
  toolAsync: "runlight.tool.async",
  toolNeedsApproval: "runlight.tool.needs_approval",
  /** Arrays of the field paths that broke the tool's declared schemas; `""` is the value as a whole. */
  toolInvalidArguments: "runlight.tool.invalid_arguments",
  toolInvalidResult: "runlight.tool.invalid_result",

  // On an approval. A `pending` span is sent when the wait begins, and one with the same id and the decision ends it.
  approvalId: "runlight.approval.id",
  /** `pending`, `approved` or `refused`. */
  approvalDecision: "runlight.approval.decision",
  approvalDecider: "runlight.approval.decider",

  // On a route. The model calls that it tried are its children.
  /** Arrays of names: all candidates in order, and those that failed. */
  routeCandidates: "runlight.route.candidates",
  routeFailed: "runlight.route.failed",
  /** Absent when no candidate answered. */
  routeChosen: "runlight.route.chosen",
  routeReason: "runlight.route.reason",

  // On a check.
  checkName: "runlight.check.name",
  checkPassed: "runlight.check.passed",
  checkConstraint: "runlight.check.constraint",
  /** A JSON array of `Difference`. */
  checkDifferences: "runlight.check.differences",

  // On feedback.
  /** From 0 (worst) to 1 (best). */
  feedbackRating: "runlight.feedback.rating",
  feedbackOverridden: "runlight.feedback.overridden",
  feedbackReviewMs: "runlight.feedback.review_ms",
  feedbackFixMs: "runlight.feedback.fix_ms",
  feedbackSwitchMs: "runlight.feedback.switch_ms",
  feedbackComment: "runlight.feedback.comment",

  /** On a check, feedback or score sent outside its run's trace: the run that it belongs to. */
  targetRunId: "runlight.target.run_id",
} as const;

/** The instrumentation scope of the SDK's own spans. */
export const SDK_SCOPE = "@runlight/sdk";

/**
 * A fingerprint's prefix says which key made it: `local` for a key that only one process has, and `shared` for a key
 * that the operator gave to every process.
 */
export const FINGERPRINT_PREFIX = { local: "fp:", shared: "fps:" } as const;

/** A longer run id is cut to this many characters. */
export const MAX_RUN_ID = 200;

/** The attributes by which an erasure finds a user. */
export const USER_KEYS = ["user.id", "enduser.id", "user.email", "langfuse.user.id"];
