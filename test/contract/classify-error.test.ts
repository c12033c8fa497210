import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { classifyError } from "../../src/contract/classify-error.ts";

const examples = readFileSync(new URL("../fixtures/provider-errors.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

describe.each([
  ["as sent", (e) => ({ type: e.error_type, message: e.message, status: e.status })],
  [
    "inside a retry wrapper",
    (e) => ({
      type: "AI_RetryError",
      message: `Failed after 3 attempts. Last error: ${e.error_type}: ${e.message}`,
      status: e.status,
    }),
  ],
  [
    "inside a gateway's 500",
    (e) => ({
      type: "InternalServerError",
      message: `500 litellm.APIError: upstream status ${e.status} ${e.error_type} - ${e.message} context_window_fallbacks=None`,
      status: 500,
    }),
  ],
])("a provider's error %s", (_, report) => {
  test("gets its class and retryability", () => {
    const got = examples.map((e) => ({ message: e.message, ...classifyError(report(e)) }));
    expect(got).toEqual(examples.map((e) => ({ message: e.message, class: e.class, retryable: e.retryable })));
  });
});

const REWORDED = {
  "rate_limit yes": [
    [429, "", "Quota exceeded for example.com/online_prediction_requests_per_base_model"],
    [429, "", ""],
    [null, "429", ""],
    [429, "", "Total tokens exceeded the limit of your rate limit tier"],
    [429, "slow_down", "Please reduce your request frequency"],
    [429, "", "example/model is temporarily rate-limited upstream. Add your own key to accumulate your limits"],
    [429, "", "Rate limit exceeded: free-models-per-min. Add credits for 1000 requests per day"],
    [429, "", "Quota exceeded for aiplatform.googleapis.com/generate_content_requests_per_minute_per_project"],
    [429, "", "You exceeded your current quota, please check your plan and billing details. Please retry in 12.5s."],
    [null, "ResourceExhausted", "Resource has been exhausted (e.g. check quota)."],
    [null, "throttlingException", "Too many tokens, please wait before trying again."],
    [429, "", "Rate limit exceeded for api_key: 88ab. Limit type: tokens. Current limit: 100, Remaining: 0"],
    [429, "", "You are using a Trial key, which is limited to 10 API calls / minute"],
  ],
  "rate_limit no": [
    [429, "", "Token limit hit (TPM): Limit 6,000, Requested 12,400"],
    [413, "", "This single request needs more than your tokens per minute"],
  ],
  "quota_exhausted no": [
    [403, "", "Your team doesn't have any credits yet"],
    [429, "", "This key is limited to 1000 API calls / month."],
    [429, "", "Your plan does not include this model"],
    [429, "project_spend_limit_exceeded", ""],
    [429, "organization_usage_limit_exceeded", ""],
    [429, "credit_balance_exhausted", ""],
    [400, "invalid_request_error", "You have reached your specified API usage limits."],
    [429, "RESOURCE_EXHAUSTED", "Quota exceeded for metric: requests_per_minute, limit: 0. Please retry in 8s"],
    [429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."],
    [400, "ServiceQuotaExceededException", "Your request exceeds what the account may use."],
    [403, "PermissionDeniedError", "Your team has run out of credits"],
    [429, "RateLimitError", "Requests have exceeded token rate limit. Please retry after 86400 seconds."],
    [429, "", "Weekly usage cap reached for this workspace"],
  ],
  "overloaded yes": [
    [503, "", "Too many connections, please wait"],
    [429, "", "Flex processing does not have sufficient resources"],
    [429, "ModelNotReadyException", "Try later"],
    [503, "ServiceUnavailableException", "Bedrock is unable to process your request."],
    [502, "", "Your chosen model is down"],
    [429, "", "We're at capacity right now"],
    [null, "", "insufficient_system_resource"],
    [null, "ApiError", 'got status: UNAVAILABLE. {"error":{"code":503}}'],
  ],
  "timeout yes": [
    [400, "", "litellm.Timeout: APITimeoutError - Request timed out."],
    [504, "ApiError", "Deadline expired before operation could complete."],
    [null, "httpx.ReadTimeout", ""],
    [null, "TypeError", "fetch failed: UND_ERR_HEADERS_TIMEOUT"],
    [408, "", "litellm.Timeout: Connection timed out after 600.0 seconds."],
  ],
  "connection yes": [
    [null, "TypeError", "terminated"],
    [null, "httpx.RemoteProtocolError", "peer closed connection without sending complete message body"],
    [500, "", "litellm.APIConnectionError: OllamaException - [Errno 111] Connection refused"],
  ],
  "connection no": [[null, "APIConnectionError", "self-signed certificate in certificate chain"]],
  "server_error yes": [
    [502, "", "<html><title>502 Bad Gateway</title></html>"],
    [null, "modelStreamErrorException", "The stream broke"],
    [null, "APIError", '{"type":"error","error":{"type":"api_error","message":"Internal server error"}}'],
  ],
  "context_overflow no": [
    [400, "", "the number of tokens in the prompt cannot exceed 4081"],
    [400, "", "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000"],
    [400, "", "litellm.ContextWindowExceededError: litellm.BadRequestError: too much"],
    [500, "ResponseError", "the input length exceeds the context length"],
    [400, "", "The conversation does not fit in the context window"],
    [400, "", "the request exceeds the available context size, try increasing it"],
    [400, "", "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"],
    [400, "OutofContextError", "Total tokens of image and text exceed max message tokens."],
    [400, "1261", "Prompt exceeds max length"],
    [400, "1261", "Prompt 超长"],
    [400, "", "The decoder prompt (length 9100) is longer than the maximum model length of 8192."],
    [400, "", "max_tokens must be at least 1, got -733."],
    [400, "", "Input length (41000 tokens) exceeds the maximum allowed length (32762 tokens)."],
    [400, "", "The input (41000 tokens) is longer than the model's context length (32768 tokens)."],
    [400, "", "Requested token count (41000 tokens) exceeds the maximum allowed length (32768 tokens)"],
    [400, "", "The sum of prompt length (9100.0), query length (0) should not exceed max_num_tokens (8192)"],
    [422, "", "Input validation error: `inputs` must have less than 1024 tokens. Given: 1300"],
    [400, "", "Trying to keep the first 7000 tokens when context the overflows."],
    [400, "", "The number of tokens to keep from the initial prompt is greater than the context length"],
    [500, "exceed_context_size_error", ""],
    [400, "", "prompt too long; exceeded max context length by 310 tokens"],
    [400, "", "Prompt has 9,100 tokens, but the configured context size is 8,192 tokens"],
    [400, "", "This endpoint's maximum context length is 32768 tokens. However, you requested about 41000 tokens"],
    [400, "", "Input length 41000 exceeds the maximum allowed input length of 32768 tokens."],
    [400, "", "prompt token count of 70000 exceeds the limit of 64000"],
    [400, "", "invalid params, context window exceeds limit"],
    [400, "", "Current length is 9100 while limit is 8192"],
    [400, "", "too many tokens: total number of tokens in the prompt cannot exceed 4081"],
    [400, "", "Prompt has too many tokens"],
    [401, "", "This model supports only 256K context"],
  ],
  "bad_request no": [
    [404, "", "Previous response with id 'resp_1' not found."],
    [400, "", "tools.0.input_schema.properties.rate_limit_per_minute: should be a dictionary"],
    [400, "tool_use_failed", "failed_generation: the daily limit is overloaded"],
    [400, "", "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens for this model"],
    [400, "", "max_tokens is too large: 50000. This model supports at most 16384 completion tokens."],
    [400, "ValidationException", "The maximum tokens you requested exceeds the model limit of 4096"],
    [400, "", "Unknown parameter: 'timeout'."],
    [400, "", "Invalid schema for function 'check_daily_quota_limit': required is missing"],
    [400, "", "thinking.budget_tokens: the budget exceeds max_tokens"],
    [400, "", "Unsupported parameter: 'max_tokens' is not supported with this model."],
    [400, "", "Range of max_tokens should be [1, 8192]"],
    [400, "", "max_tokens must be at least 1, got -1"],
    [400, "", "max_tokens must be at least 1, got 0"],
    [413, "request_too_large", "Request exceeds the maximum allowed number of bytes."],
  ],
  "content_filter no": [
    [400, "ResponsibleAIPolicyViolation", ""],
    [400, "", "Output blocked by content filtering policy"],
    [400, "", "Your request was rejected as a result of our safety system."],
  ],
  "auth no": [
    [401, "invalid_request_error", "Access denied due to invalid subscription key or wrong API endpoint."],
    [400, "INVALID_ARGUMENT", "API key expired. Please renew the API key."],
    [null, "UnrecognizedClientException", "The security token included in the request is invalid."],
  ],
  "model_not_found no": [
    [400, "", "The requested model is not supported."],
    [400, "model_decommissioned", "The model `old-70b` has been decommissioned and is no longer supported."],
    [400, "", "example/none is not a valid model ID"],
    [400, "invalid_request_error", "Model Not Exist"],
    [400, "", "Invalid model name passed in model=nope"],
    [404, "", "models/gemini-0 is not found for API version v1beta"],
  ],
};

test.each(Object.entries(REWORDED))("other wordings are read by their meaning: %s", (expected, reports) => {
  const got = reports.map(([status, type, message]) => {
    const { class: name, retryable } = classifyError({ status, type, message });
    return `${name} ${retryable ? "yes" : "no"}: ${type} ${message}`;
  });
  expect(got).toEqual(reports.map(([, type, message]) => `${expected}: ${type} ${message}`));
});

test("a 402 that names a wait is temporary", () => {
  const report = { status: 402, type: "", message: "This request requires more credits", retryAfterMs: 5000 };
  expect(classifyError(report)).toEqual({ class: "quota_exhausted", retryable: true });
});

test("a failure that says nothing is unknown, even with 429 in a count", () => {
  const report = { status: null, type: "Error", message: "stopped after 429 tokens" };
  expect(classifyError(report)).toEqual({ class: "unknown", retryable: null });
});
