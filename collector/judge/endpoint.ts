/** Makes one request to a server with OpenAI's chat API. It never throws, and never retries. */
import { STATUS_CODES } from "node:http";
import { z } from "zod";
import type { TokenUsage } from "../../src/contract/usage.ts";
import type { JudgeSettings } from "../../src/judge/settings.ts";
import { parseJson } from "../../src/otlp/attributes.ts";
import { retryAfterMs } from "../alerting/post.ts";

/** An `error` quotes neither the URL nor the reply's message, which can hold the key or a part of the run. */
export type Completion =
  | { outcome: "completed"; text: string; usage: TokenUsage | undefined }
  /** The model replied, but with nothing to read. */
  | { outcome: "invalid"; error: string; usage: TokenUsage | undefined }
  /** The same request would be refused again. */
  | { outcome: "rejected"; error: string }
  | { outcome: "failed"; error: string; mayBeBilled: boolean; retryAfterMs?: number };

const MAX_REPLY_BYTES = 2 ** 20;
/** These blame the request, as when a run exceeds the context window. Any other status is the same for every run. */
const REJECTIONS = [400, 413, 422];
const GATEWAY_TIMEOUT = 504;
/** After these, the request may have reached the model. */
const BROKEN_CONNECTION = /^(?:ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(?!CONNECT).*)$/;

const tokens = z
  .int()
  .min(0)
  .max(2 ** 31);
const usageSchema = z.object({
  usage: z.object({
    // Some servers report zeros in the place of counts that they do not have.
    prompt_tokens: tokens.min(1),
    completion_tokens: tokens,
    total_tokens: tokens.nullish(),
    prompt_tokens_details: z.object({ cached_tokens: tokens.nullish() }).nullish(),
  }),
});
const choiceSchema = z.object({
  message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
  finish_reason: z.string().nullish(),
});
const completionSchema = z.object({ choices: z.tuple([choiceSchema], z.unknown()) });
const errorName = z
  .string()
  .regex(/^[a-z][a-z_.]{0,50}$/)
  .optional()
  .catch(undefined);
const errorSchema = z.object({ error: z.object({ code: errorName, type: errorName, param: errorName }) });

export async function complete(settings: JudgeSettings, body: string, stop?: AbortSignal): Promise<Completion> {
  const timeout = AbortSignal.timeout(settings.timeout);
  const url = new URL(settings.url);
  url.pathname = `${url.pathname.replace(/(?:\/chat\/completions)?\/*$/, "")}/chat/completions`;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(settings.api_key && { authorization: `Bearer ${settings.api_key}` }),
      },
      body,
      // Following a redirect would send the run to a host that nobody chose.
      redirect: "manual",
      signal: stop ? AbortSignal.any([stop, timeout]) : timeout,
    });
    const reply = await readJson(response);
    return response.ok ? completionOf(reply) : refusalOf(response, reply);
  } catch (error) {
    if (stop?.aborted) return { outcome: "failed", error: "the collector stopped", mayBeBilled: true };
    if (timeout.aborted)
      return { outcome: "failed", error: `no reply in ${settings.timeout / 1000} s`, mayBeBilled: true };
    const code = /^[A-Z_\d]+$/.exec((error as { cause?: { code?: string } }).cause?.code ?? "")?.[0] ?? "";
    const message = `the connection failed${code && ` (${code})`}`;
    return { outcome: "failed", error: message, mayBeBilled: BROKEN_CONNECTION.test(code) };
  }
}

/** Returns `undefined` for a reply that is not JSON, or is too long to be an answer. */
async function readJson({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return parseJson(Buffer.concat(chunks).toString());
}

function completionOf(reply: unknown): Completion {
  const choice = completionSchema.safeParse(reply).data?.choices[0];
  if (!choice) return { outcome: "failed", error: "the reply is not a chat completion", mayBeBilled: true };
  const { message, finish_reason } = choice;
  const usage = usageOf(reply);
  if (finish_reason === "length")
    return { outcome: "invalid", error: "the answer was cut off at max_output_tokens", usage };
  if (message.refusal || finish_reason === "content_filter")
    return { outcome: "invalid", error: "the model refused to answer", usage };
  return { outcome: "completed", text: message.content ?? "", usage };
}

function usageOf(reply: unknown): TokenUsage | undefined {
  const usage = usageSchema.safeParse(reply).data?.usage;
  if (!usage) return undefined;
  const { prompt_tokens: input, completion_tokens, total_tokens, prompt_tokens_details } = usage;
  return {
    input,
    cacheRead: Math.min(input, prompt_tokens_details?.cached_tokens ?? 0),
    // Some servers count reasoning only in the total.
    output: Math.max(completion_tokens, (total_tokens ?? 0) - input),
  };
}

function refusalOf({ status, headers }: Response, reply: unknown): Completion {
  const { code, type, param } = errorSchema.safeParse(reply).data?.error ?? {};
  const error = `HTTP ${status} (${[code ?? type ?? STATUS_CODES[status] ?? "unknown", param].filter(Boolean).join(": ")})`;
  if (REJECTIONS.includes(status)) return { outcome: "rejected", error };
  const wait = retryAfterMs(headers.get("retry-after") ?? "");
  return { outcome: "failed", error, mayBeBilled: status === GATEWAY_TIMEOUT, retryAfterMs: wait };
}
