import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import type { Session } from "../collector/api/schemas/session.ts";
import { WARNING_HEADER } from "../collector/health/warning-header.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { PROGRESS_TYPE, readProgressLines } from "../src/input/progress-lines.ts";
import { DEFAULT_PROJECT, PROJECT_HEADER } from "../src/input/project.ts";
import { parseJson } from "../src/otlp/attributes.ts";
import type { SqlResult } from "../src/store/read-only-sql.ts";
import { chosenProject } from "./project-flag.ts";

export const DEFAULT_URL = "http://127.0.0.1:4318";

/** The collector responded with an error status. */
export class ResponseError extends UserError {
  readonly status: number;
  /** The wait that the collector asks for before a retry. */
  readonly retrySeconds: number | undefined;

  constructor(status: number, message: string, retrySeconds?: number) {
    super(
      status === 401 || status === 403 ? `${message} (this command reads its API key from RUNLIGHT_API_KEY)` : message,
    );
    this.status = status;
    this.retrySeconds = retrySeconds;
  }
}

/** Follows a long request, and can stop it. */
interface Watcher<Result> {
  onProgress(soFar: Result): void;
  signal: AbortSignal;
}

function withQuery(path: string, query: object): string {
  const given = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => [name, String(value)]),
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/**
 * An HTTP client for the collector's API. It does not use `fetch`, which stops waiting for a response after 5 minutes.
 */
export class Client {
  /** Why the collector's data may be incomplete, according to its latest reply to any client of this process. */
  static warning: string | undefined;
  readonly url: string;
  /** Without it, a request goes to the project of its key. */
  readonly project = chosenProject();
  readonly #key: string | undefined;

  constructor(url = process.env.RUNLIGHT_URL || DEFAULT_URL, key = process.env.RUNLIGHT_API_KEY) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new UserError(`RUNLIGHT_URL must be an http or https URL, such as ${DEFAULT_URL}`);
    this.url = url.replace(/\/+$/, "");
    this.#key = key?.trim();
  }

  get<Result>(path: string, query: object = {}): Promise<Result> {
    return this.#send("GET", withQuery(path, query));
  }

  getWithProgress<Result>(path: string, query: object, watcher: Watcher<Result>): Promise<Result> {
    return this.#send("GET", withQuery(path, query), undefined, { accept: PROGRESS_TYPE }, watcher);
  }

  post<Result>(path: string, body: object): Promise<Result> {
    return this.postText(path, JSON.stringify(body));
  }

  postWithProgress<Result>(path: string, body: object, watcher: Watcher<Result>): Promise<Result> {
    const headers = { "content-type": "application/json", accept: PROGRESS_TYPE };
    return this.#send("POST", path, JSON.stringify(body), headers, watcher);
  }

  patch<Result>(path: string, body: object): Promise<Result> {
    return this.#send("PATCH", path, JSON.stringify(body), { "content-type": "application/json" });
  }

  delete<Result>(path: string, query: object = {}): Promise<Result> {
    return this.#send("DELETE", withQuery(path, query));
  }

  postText<Result>(path: string, json: string, headers: Record<string, string> = {}): Promise<Result> {
    return this.#send("POST", path, json, { "content-type": "application/json", ...headers });
  }

  /** The project that the requests go to. Unless one was chosen, only the collector knows whose the key is. */
  async findProject(): Promise<string> {
    return this.project ?? (await this.get<Session>("/api/v1/session")).projects[0]?.name ?? DEFAULT_PROJECT;
  }

  /** With `exactNumbers`, a number that a float would round is a string in the result. */
  sql(sql: string, { exactNumbers = true } = {}): Promise<SqlResult> {
    return this.post("/api/v1/sql", { sql, exact_numbers: exactNumbers });
  }

  async #send<Result>(
    method: string,
    path: string,
    body?: string,
    headers: Record<string, string> = {},
    watcher?: Watcher<Result>,
  ): Promise<Result> {
    if (this.#key) headers.authorization = `Bearer ${this.#key}`;
    if (this.project) headers[PROJECT_HEADER] = this.project;
    const request = this.url.startsWith("https") ? httpsRequest : httpRequest;
    let status: number;
    let reply: unknown;
    let retrySeconds: number | undefined;
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) =>
        request(this.url + path, { method, headers, signal: watcher?.signal }, resolve)
          .on("error", reject)
          .end(body),
      );
      status = response.statusCode ?? 0;
      retrySeconds = Number(response.headers["retry-after"]) || undefined;
      Client.warning = response.headersDistinct[WARNING_HEADER]?.[0];
      if (watcher && response.headers["content-type"] === PROGRESS_TYPE) {
        const last = await readProgressLines(response.setEncoding("utf8"), watcher.onProgress);
        if (!last) throw new Error("its reply ended early");
        [status, reply] = "result" in last ? [200, last.result] : [503, last.error];
      } else {
        reply = parseJson(await text(response));
      }
    } catch (error) {
      throw new UserError(
        `no collector answers at ${new URL(this.url).origin} (${errorMessage(error)}): start one with "runlight serve", or set RUNLIGHT_URL`,
      );
    }
    if (status === 200 && reply !== undefined) return reply as Result;
    const { message } = (reply ?? {}) as { message?: string };
    throw new ResponseError(
      status,
      message ??
        `${new URL(this.url).origin} responded with HTTP ${status} and does not look like a Runlight collector: check RUNLIGHT_URL`,
      retrySeconds,
    );
  }
}
