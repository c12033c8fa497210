import type { SqlResult } from "../src/store/read-only-sql.ts";

/** Relative, so that a proxy may serve the collector under a path. `fetch` refuses a URL that holds credentials. */
export const BASE_URL = new URL(".", location.origin + location.pathname).href;

async function request<Reply>(path: string, init: RequestInit): Promise<Reply> {
  const response = await fetch(`${BASE_URL}api/v1/${path}`, init).catch(() => {
    throw new Error("The collector does not answer.");
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  throw new Error(body?.message ?? `The collector's answer cannot be read (status ${response.status}).`);
}

export const get = <Reply>(path: string, signal: AbortSignal): Promise<Reply> => request(path, { signal });

export const post = <Reply>(path: string, body: object, signal: AbortSignal): Promise<Reply> =>
  request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

export const select = <Row>(sql: string, params: object, signal: AbortSignal): Promise<SqlResult<Row>> =>
  post("sql", { sql, params }, signal);
