import pLimit from "p-limit";
import type { ErrorBody } from "../collector/api/schemas/common.ts";
import type { Session, SignedOut } from "../collector/api/schemas/session.ts";
import type { SqlResult } from "../collector/api/schemas/sql.ts";
import { PROGRESS_TYPE, readProgressLines } from "../src/input/progress-lines.ts";
import { PROJECT_HEADER } from "../src/input/project.ts";
import { parseJson } from "../src/otlp/attributes.ts";
import { placeSuffix } from "../src/output/place.ts";
import { Liveness } from "./liveness.ts";
import { chosenProject } from "./state/project.ts";
import { access, isRefused } from "./state/session.ts";

/**
 * The address of the page without its credentials, which `fetch` rejects. It keeps the path, so that a proxy can serve
 * the collector under a prefix.
 */
export const BASE_URL = new URL(".", location.origin + location.pathname).href;

/** The console's address in the project that is open, for a link that leaves this tab. A fragment may follow it. */
export const consoleUrl = (): string => BASE_URL + placeSuffix({ project: chosenProject() });

/** Its message says what happened and what to do. */
export class RequestError extends Error {
  /** Absent if no complete response came from the collector. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "The console cannot reach the collector. Check your network, and that the collector is running.";
const NOT_ANSWERING = "The collector is not answering. Check whether it is paused, overloaded or cut off from you.";
const TIMED_OUT = "The collector took too long to answer. Try again, or ask for less, such as a shorter time range.";
const CUT_OFF = "The connection to the collector ended before the reply was complete. Try again.";
const WRONG_KEY = "The collector does not accept your key. Reload the page, and sign in with a key as the password.";
const SESSION_ENDED = "Your session has ended. Sign in again to go on.";

/** A report can run several queries in turn, each for up to 30 seconds. */
const TIMEOUT_MS = 120_000;
const STATUS_TIMEOUT_MS = 30_000;

const liveness = new Liveness(`${BASE_URL}healthz`);
/** A browser opens six connections to a host. Slow queries must leave some for the pings and the collector's status. */
const queued = pLimit(4);

interface Options<Reply> extends RequestInit {
  headers?: Record<string, string>;
  /** The longest wait for the reply, or for its next report of progress. */
  timeoutMs?: number;
  /** The request does not wait behind the page's queries. */
  isUrgent?: boolean;
  onProgress?(soFar: Reply): void;
  /** Where the path starts, if not in the API. */
  base?: string;
}

async function request<Reply>(path: string, options: Options<Reply>): Promise<Reply> {
  const { timeoutMs = TIMEOUT_MS, isUrgent, onProgress, base = `${BASE_URL}api/v1/`, ...init } = options;
  const headers = { ...init.headers };
  if (access.value?.session.has_projects) headers[PROJECT_HEADER] = access.value.project.name;
  const failure = new AbortController();
  const fail = (message: string) => () => failure.abort(new RequestError(message));
  const signal = AbortSignal.any([failure.signal, ...(init.signal ? [init.signal] : [])]);
  const stopWatching = liveness.watch(fail(NOT_ANSWERING));
  let timer: number | undefined;
  const restartTimer = () => {
    clearTimeout(timer);
    timer = window.setTimeout(fail(TIMED_OUT), timeoutMs);
  };

  async function send(): Promise<Reply> {
    restartTimer();
    const response = await fetch(base + path, { ...init, headers, signal }).catch(() => {
      throw new RequestError(UNREACHABLE);
    });
    liveness.noteAnswer();
    // A sign-in in another tab ends the refusals in this one too.
    if (response.ok || response.status === 401) isRefused.set(!response.ok);
    if (response.headers.get("content-type") !== PROGRESS_TYPE || !response.body) return replyOf(response);
    return lastLineOf<Reply>(response.body, (soFar) => {
      restartTimer();
      onProgress?.(soFar);
    });
  }

  try {
    return await (isUrgent ? send() : queued(send));
  } catch (error) {
    throw failure.signal.aborted ? failure.signal.reason : error;
  } finally {
    clearTimeout(timer);
    stopWatching();
  }
}

async function replyOf<Reply>(response: Response): Promise<Reply> {
  const { ok, status } = response;
  const text = await response.text().catch(() => {
    throw new RequestError(CUT_OFF);
  });
  const body = parseJson(text);
  if (ok && body) return body as Reply;
  if (status === 401)
    throw new RequestError(access.value?.session.kind === "person" ? SESSION_ENDED : WRONG_KEY, status);
  const { message } = (body ?? {}) as Partial<ErrorBody>;
  if (typeof message === "string") throw new RequestError(message, status);
  throw new RequestError(
    `Something other than the collector answered, with the HTTP status ${status}. Check the proxy in front of the collector, and that the collector is running.`,
  );
}

async function lastLineOf<Reply>(body: NonNullable<Response["body"]>, onProgress: (soFar: Reply) => void) {
  const last = await readProgressLines(chunksOf(body), onProgress).catch(() => undefined);
  if (last && "result" in last) return last.result;
  throw new RequestError(last?.error.message ?? CUT_OFF);
}

/** Safari cannot iterate over a stream by itself. */
async function* chunksOf(body: NonNullable<Response["body"]>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) yield chunk.value;
}

const withJson = (body: object) => ({ headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export const get = <Reply>(path: string, signal: AbortSignal): Promise<Reply> => request(path, { signal });

/** For what the collector knows without a query, such as its health. */
export const getStatus = <Reply>(path: string, signal: AbortSignal): Promise<Reply> =>
  request(path, { signal, timeoutMs: STATUS_TIMEOUT_MS, isUrgent: true });

/** It is asked before a project is open, so it names none. */
export const getSession = (signal: AbortSignal): Promise<Session> => getStatus("session", signal);

export const signOut = (everywhere: boolean): Promise<SignedOut> =>
  request(`sign-out?everywhere=${everywhere}`, { method: "POST", base: BASE_URL, isUrgent: true });

export const getWithProgress = <Reply>(
  path: string,
  signal: AbortSignal,
  onProgress: (soFar: Reply) => void,
): Promise<Reply> => request(path, { signal, headers: { accept: PROGRESS_TYPE }, onProgress });

export const post = <Reply>(path: string, body: object, signal: AbortSignal): Promise<Reply> =>
  request(path, { method: "POST", ...withJson(body), signal });

/** Leaving the page does not abort a change, because nobody could then tell whether it was made. */
const change = <Reply>(path: string, init: Options<Reply>): Promise<Reply> =>
  request<Reply>(path, { ...init, isUrgent: true }).catch((error: RequestError) => {
    if (error.status !== undefined) throw error;
    throw new RequestError(`${error.message} The change may still have been made, so look before you repeat it.`);
  });

export const create = <Reply>(path: string, body: object): Promise<Reply> =>
  change(path, { method: "POST", ...withJson(body) });

export const patch = <Reply>(path: string, body: object): Promise<Reply> =>
  change(path, { method: "PATCH", ...withJson(body) });

export const remove = <Reply>(path: string): Promise<Reply> => change(path, { method: "DELETE" });

/** Runs a read-only query. `Row` is the caller's statement of the columns that its SQL selects. */
export const select = <Row = SqlResult["rows"][number]>(sql: string, params: object, signal: AbortSignal) =>
  post<Omit<SqlResult, "rows"> & { rows: Row[] }>("sql", { sql, params }, signal);
