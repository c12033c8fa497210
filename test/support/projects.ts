import { encodeJson } from "../../src/otlp/encode-json.ts";

/** The helpers of a test's collector, with other request headers: a project's key, or the header that chooses one. */
export function clientOf(collector, headers) {
  const json = async (reply) =>
    reply.ok ? reply.json() : Promise.reject(new Error(`${reply.status}: ${await reply.text()}`));
  const request = (path) => collector.request(path, { headers });
  const post = (path, body) => collector.post(path, body, headers);
  const api = (path, body) => post(path, body).then(json);
  return {
    request,
    post,
    api,
    get: (path) => request(path).then(json),
    text: async (path) => (await request(path)).text(),
    send: (spans) => api("/v1/traces", encodeJson("span", spans)),
    flush: (close = true) => api("/api/v1/flush", { close }),
    sql: async (sql) => (await api("/api/v1/sql", { sql })).rows,
  };
}

export const inProject = (collector, project) => clientOf(collector, { "runlight-project": project });
