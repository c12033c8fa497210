/** Reads the arguments of a `fetch` without changing them or using them up. */
import { apiByShape, type Body, mayBeChat } from "../apis/recognise.ts";
import { registerCredential } from "../privacy/error-text.ts";
import { type FollowUp, followUpAt } from "./background.ts";
import type { Attempt } from "./call.ts";
import { type HeaderReader, headerReaderOf } from "./headers.ts";
import { type ParsedUrl, parseUrl } from "./url-cache.ts";

export type FetchArguments = Parameters<typeof fetch>;

const CREDENTIAL_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/** The model call that these arguments make, if they make one. Only a body that cannot be read at once gives a promise. */
export function attemptIn([input, init]: FetchArguments): Attempt | Promise<Attempt | undefined> | undefined {
  const request = typeof input === "object" && "method" in input ? input : undefined;
  const isPost = (init?.method ?? request?.method)?.toUpperCase() === "POST";
  const parsed = isPost ? parseUrl(request?.url ?? String(input)) : undefined;
  if (!parsed) return undefined;

  const header = headerReaderOf(init?.headers ?? request?.headers);
  const body = init?.body;
  if (typeof body === "string") return recognise(parsed, header, body);
  if (!parsed.endpoint) return undefined;
  if (body instanceof Uint8Array || body instanceof ArrayBuffer) {
    return recognise(parsed, header, new TextDecoder().decode(body));
  }
  const copy = body instanceof Blob ? body : !body && !request?.bodyUsed ? request?.clone() : undefined;
  if (!copy) return attemptWithoutBody(parsed, header);
  return copy.text().then(
    (text) => recognise(parsed, header, text),
    () => undefined,
  );
}

export function followUpIn([input, init]: FetchArguments): FollowUp | undefined {
  const request = typeof input === "object" && "method" in input ? input : undefined;
  const parsed = parseUrl(request?.url ?? String(input));
  return parsed && followUpAt((init?.method ?? request?.method ?? "GET").toUpperCase(), parsed.url);
}

export const signalIn = ([input, init]: FetchArguments): AbortSignal | undefined =>
  init?.signal ?? (input as Partial<Request>).signal;

function recognise({ url, endpoint }: ParsedUrl, header: HeaderReader, text: string): Attempt | undefined {
  const body = endpoint || mayBeChat(url.pathname, text) ? objectIn(text) : undefined;
  if (!body) return undefined;
  if (endpoint)
    return endpoint.matchesBody(body) ? { api: endpoint.api, url, header, body, retryIdentity: text } : undefined;
  const api = apiByShape(body, Boolean(header("anthropic-version")));
  return api && { api, url, header, body, retryIdentity: text, isGuess: true };
}

/** For a body that is a stream, as in a proxy. Reading it would consume it, so only the response is recorded. */
function attemptWithoutBody({ url, endpoint }: ParsedUrl, header: HeaderReader): Attempt | undefined {
  return endpoint && { api: endpoint.api, url, header, body: {}, retryIdentity: String(Math.random()), isGuess: true };
}

function objectIn(text: string): Body | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Called when a request fails, since only then can its key come back in a message. */
export function registerCredentials({ url, header }: Attempt): void {
  for (const name of CREDENTIAL_HEADERS) registerCredential(header(name)?.replace(/^\w+ /, "") ?? "");
  for (const [name, value] of url.searchParams) if (/key|token|sig|secret|code/i.test(name)) registerCredential(value);
  registerCredential(url.password);
}
