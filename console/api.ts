import type { ErrorBody } from "../collector/api/schemas/common.ts";
import type { SqlResult } from "../collector/api/schemas/sql.ts";

/**
 * The address of the page without its credentials, which `fetch` rejects. It keeps the path, so that a proxy can serve
 * the collector under a prefix.
 */
export const BASE_URL = new URL(".", location.origin + location.pathname).href;

async function request<Reply>(path: string, init: RequestInit): Promise<Reply> {
  const response = await fetch(`${BASE_URL}api/v1/${path}`, init).catch(() => {
    throw new Error("The console cannot reach the collector. Check that the collector is running.");
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const error: Partial<ErrorBody> | undefined = body;
  throw new Error(error?.message ?? `The collector's response is not valid JSON (HTTP status ${response.status}).`);
}

export const get = <Reply>(path: string, signal: AbortSignal): Promise<Reply> => request(path, { signal });

export const post = <Reply>(path: string, body: object, signal: AbortSignal): Promise<Reply> =>
  request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

/** Runs a read-only query. `Row` is the caller's statement of the columns that its SQL selects. */
export const select = <Row = SqlResult["rows"][number]>(sql: string, params: object, signal: AbortSignal) =>
  post<Omit<SqlResult, "rows"> & { rows: Row[] }>("sql", { sql, params }, signal);
