/**
 * Says whether an attribute holds content (prompts, replies, tool arguments and results) or only describes a call.
 *
 *     isContent("llm.input_messages.0.message.content") // true
 *     isContent("gen_ai.usage.prompt_tokens") // false
 */
import { memoizeByName } from "./memoize.ts";

/** Each name also covers every attribute under it, so `gen_ai.prompt` covers `gen_ai.prompt.0.content`. */
const CONTENT: Record<string, string[]> = {
  conventions: [
    "gen_ai.input",
    "gen_ai.output",
    "gen_ai.system_instructions",
    "gen_ai.prompt",
    "gen_ai.completion",
    "gen_ai.content",
    "gen_ai.event.content",
    "gen_ai.request.stop_sequences",
    "gen_ai.agent.description",
    "gen_ai.tool.definitions",
    "gen_ai.tool.description",
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.call.result",
    "gen_ai.retrieval.query",
    "gen_ai.retrieval.documents",
    "gen_ai.evaluation.explanation",
    "mcp.request.argument",
    "mcp.response.value",
  ],
  openinference: [
    "input",
    "output",
    "metadata",
    "llm.input_messages",
    "llm.output_messages",
    "llm.prompts",
    "llm.choices",
    "llm.prompt_template",
    "llm.function_call",
    "llm.invocation_parameters",
    "llm.tools",
    "tool.description",
    "tool.parameters",
    "tool.json_schema",
    "tool_call.function.arguments",
    "embedding.embeddings",
    "retrieval.documents",
    "reranker.query",
    "reranker.input_documents",
    "reranker.output_documents",
  ],
  openllmetry: ["traceloop.entity.input", "traceloop.entity.output", "traceloop.prompt", "llm.request.functions"],
  vercel: [
    "ai.prompt",
    "ai.schema",
    "ai.value",
    "ai.values",
    "ai.embedding",
    "ai.embeddings",
    "ai.documents",
    "ai.request.headers",
    "ai.response.text",
    "ai.response.object",
    "ai.response.reasoning",
    "ai.response.toolCalls",
    "ai.response.files",
    "ai.result.text",
    "ai.result.object",
    "ai.result.toolCalls",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "ai.toolCall.result",
    "ai.toolCall.output",
  ],
  langfuse: ["langfuse.observation.metadata", "langfuse.trace.metadata"],
  openlit: ["gen_ai.tool.args", "gen_ai.tool.arguments", "gen_ai.tool.call.args"],
  pydantic: [
    "pydantic_ai.all_messages",
    "all_messages_events",
    "events",
    "final_result",
    "model_request_parameters",
    "request_data",
    "response_data",
    "tool_arguments",
    "tool_response",
  ],
  claudeCode: ["new_context", "full_command", "response.model_output"],
  logfire: ["logfire.msg"],
  strands: ["message", "tool.result"],
  google: ["llm_request", "llm_response", "tool_call_args", "tool_response"].map((name) => `gcp.vertex.agent.${name}`),
  codingAgents: ["tool_input", "tool_parameters", "function_args", "request_text", "response_text", "user_prompt"],
  mlflow: [
    "mlflow.spanInputs",
    "mlflow.spanOutputs",
    "mlflow.chat.tools",
    "mlflow.chunk",
    "mlflow.trace.intermediate_outputs",
    "invocation_params",
  ],
  langsmith: ["langsmith.request.headers", "gen_ai.request.extra_body", "gen_ai.serialized.doc"],
  sentry: [
    "gen_ai.request.available_tools",
    "gen_ai.request.schema",
    "gen_ai.response.text",
    "gen_ai.response.object",
    "gen_ai.response.tool_calls",
    "gen_ai.system.message",
    "gen_ai.user.message",
    "gen_ai.tool.message",
  ],
  springAi: ["spring.ai.tool.definition.description", "spring.ai.tool.definition.schema", "db.vector.query.response"],
  livekit: [
    "lk.pii",
    "lk.chat_ctx",
    "lk.user_input",
    "lk.user_transcript",
    "lk.input_text",
    "lk.response.text",
    "lk.response.function_calls",
    "lk.amd.transcript",
  ],
  runlight: [
    "runlight.check.differences",
    "runlight.feedback.comment",
    "runlight.judge.quote",
    "runlight.judge.reason",
  ],
};

/**
 * These endings count under any prefix, which covers unknown emitters: `mastra.agent_run.input`, `llm.openai.messages`.
 */
export const CONTENT_ENDING =
  /(?:^|\.)(?:input|output|prompt|completion|messages|choices|content|contents|instructions|arguments|result|response|body|system_prompt)$/;

/** These attributes are not content, although they are under a content name or end like one. */
export const NOT_CONTENT = [
  /^gen_ai\.(?:prompt\.(?:name|version)|output\.type)$/,
  /^(?:input|output)\.mime_type$/,
  /^metadata\.user_api_key_/,
  /(?:^|[._])(?:usage|token_count|tokens|cost)\./,
  /\.(?:role|finish_reason|tool_call_id|tool_call\.id|function\.name)$/,
  /\.(?:tool_calls|functions)\.\d+\.(?:id|name)$/,
];

const ERROR_TEXTS = new Set([
  "error",
  "error.message",
  "error.stack_trace",
  "exception.message",
  "exception.stacktrace",
]);
export const CONTENT_NAMES = new Set(Object.values(CONTENT).flat());

export const isContent = memoizeByName(
  (key) => (CONTENT_ENDING.test(key) || isUnderContentName(key)) && !NOT_CONTENT.some((pattern) => pattern.test(key)),
);

const PIPECAT_CONTENT = new Set([
  "text",
  "text_output",
  "transcript",
  "system",
  "tools",
  "tools.definitions",
  "context_messages",
  "param.system_instruction",
]);

/** The keys that hold content only in this scope. From another sender, `system=billing` is an ordinary attribute. */
export const contentKeysOf = (scope: string): ReadonlySet<string> | undefined =>
  scope === "pipecat" ? PIPECAT_CONTENT : undefined;

/**
 * An error's text can quote content, so it expires with content. It is not dropped with content, because a failure
 * cannot be classified without it.
 */
export const isErrorText = (key: string): boolean => ERROR_TEXTS.has(key);

function isUnderContentName(key: string): boolean {
  for (let dot = key.indexOf("."); dot !== -1; dot = key.indexOf(".", dot + 1)) {
    if (CONTENT_NAMES.has(key.slice(0, dot))) return true;
  }
  return CONTENT_NAMES.has(key);
}
