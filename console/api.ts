import type { ErrorBody } from "../collector/api/schemas/common.ts";
import type { SqlResult } from "../collector/api/schemas/sql.ts";
import { PROGRESS_TYPE, readProgressLines } from "../src/input/progress-lines.ts";

/**
 * The address of the page without its credentials, which `fetch` rejects. It keeps the path, so that a proxy can serve
 * the collector under a prefix.
 */
export const BASE_URL = new URL(".", location.origin + location.pathname).href;

const send = (path: string, init: RequestInit): Promise<Response> =>
  fetch(`${BASE_URL}api/v1/${path}`, init).catch(() => {
    throw new Error("The console cannot reach the collector. Check that the collector is running.");
  });

const request = async <Reply>(path: string, init: RequestInit): Promise<Reply> => replyOf(await send(path, init));

async function replyOf<Reply>(response: Response): Promise<Reply> {
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const error: Partial<ErrorBody> | undefined = body;
  throw new Error(error?.message ?? `The collector's response is not valid JSON (HTTP status ${response.status}).`);
}

export const get = <Reply>(path: string, signal: AbortSignal): Promise<Reply> => request(path, { signal });

export async function getWithProgress<Reply>(
  path: string,
  signal: AbortSignal,
  onProgress: (soFar: Reply) => void,
): Promise<Reply> {
  const response = await send(path, { signal, headers: { accept: PROGRESS_TYPE } });
  if (response.headers.get("content-type") !== PROGRESS_TYPE || !response.body) return replyOf(response);
  const last = await readProgressLines(chunksOf(response.body), onProgress).catch(() => undefined);
  if (last && "result" in last) return last.result;
  throw new Error(last?.error.message ?? "The connection to the collector ended before the reply was complete.");
}

/** Safari cannot iterate over a stream by itself. */
async function* chunksOf(body: NonNullable<Response["body"]>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) yield chunk.value;
}

export const post = <Reply>(path: string, body: object, signal: AbortSignal): Promise<Reply> =>
  request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

/** A change is never aborted, because the page could then not tell whether it was made. */
export const patch = <Reply>(path: string, body: object): Promise<Reply> =>
  request(path, { method: "PATCH", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export const remove = <Reply>(path: string): Promise<Reply> => request(path, { method: "DELETE" });

/** Runs a read-only query. `Row` is the caller's statement of the columns that its SQL selects. */
export const select = <Row = SqlResult["rows"][number]>(sql: string, params: object, signal: AbortSignal) =>
  post<Omit<SqlResult, "rows"> & { rows: Row[] }>("sql", { sql, params }, signal);
