import { once } from "node:events";
import { request } from "node:http";
import { describe, expect, it } from "vitest";
import { Keys } from "../../../collector/auth/keys.ts";
import { runlight, useCollector } from "../../support/collector.ts";

async function status(collector, method, path, headers = {}, body = "{}") {
  const sent = request(collector.url + path, { method, headers: { "content-type": "application/json", ...headers } });
  const [reply] = await once(sent.end(["POST", "PATCH"].includes(method) ? body : undefined), "response");
  return reply.resume().statusCode;
}

describe("the caller", () => {
  it("is named by the kind of its key and a fingerprint, and has the permissions of every list that holds the key", () => {
    const keys = new Keys({ ingest: [{ key: "abc" }], read: [], write: [{ key: "abc" }], admin: [] });
    expect(keys.identify("Bearer abc")).toEqual({
      name: "write key ba7816",
      project: "default",
      permissions: new Set(["ingest", "read", "write"]),
      seesContent: true,
    });
  });

  it("is anonymous when there are no keys", () => {
    const keys = new Keys({ ingest: [], read: [], write: [], admin: [] });
    expect(keys.identify(undefined).name).toBe("anonymous");
  });
});

describe("with keys", () => {
  const collector = useCollector({
    env: {
      RUNLIGHT_INGEST_KEYS: "old, ingest",
      RUNLIGHT_READ_KEYS: "read",
      RUNLIGHT_WRITE_KEYS: "write",
      RUNLIGHT_ADMIN_KEYS: "admin",
    },
  });
  const as = (key) => ({ authorization: `Bearer ${key}` });

  it("lets only an admin close open runs", async () => {
    const close = (key) => status(collector, "POST", "/api/v1/flush", as(key), '{"close":true}');
    expect([await close("ingest"), await close("admin")]).toEqual([403, 200]);
  });

  it("takes a key as the password of Basic credentials, as browsers and Langfuse clients send it", async () => {
    const authorization = `Basic ${Buffer.from("pk-lf-1:old").toString("base64")}`;
    expect(await status(collector, "POST", "/api/public/otel/v1/traces", { authorization })).toBe(200);
  });

  it("needs none for the health routes", async () => {
    expect([await status(collector, "GET", "/healthz"), await status(collector, "GET", "/readyz")]).toEqual([200, 200]);
  });

  it("tells a user of the CLI where the key goes", async () => {
    const { code, stderr } = await runlight(["sql", "SELECT 1"], { env: { RUNLIGHT_URL: collector.url } });
    expect([code, stderr]).toEqual([2, expect.stringContaining("RUNLIGHT_API_KEY")]);
  });
});

describe("without keys, a page in the operator's browser", () => {
  const collector = useCollector({ args: ["--allow-hosts", "runlight.example"] });
  const query = (headers) => status(collector, "POST", "/api/v1/sql", headers, '{"sql":"SELECT 1"}');

  it.each([
    ["by its own host name", { host: "page.example" }, 403],
    ["by a name that only begins like ours", { host: "localhost.page.example" }, 403],
    ["from another origin", { origin: "https://page.example" }, 403],
    ["from another port of this machine", { origin: "http://127.0.0.1:1" }, 403],
    ["from a sandboxed frame", { origin: "null" }, 403],
    ["with a form's content type", { "content-type": "text/plain" }, 415],
  ])("cannot get in %s", async (_, headers, code) => {
    expect([await query(headers), await status(collector, "POST", "/v1/traces", headers)]).toEqual([code, code]);
  });

  it.each(["PATCH", "DELETE"])("cannot send a %s from another origin", async (method) => {
    const send = (headers) => status(collector, method, "/api/v1/runs/any", headers);
    expect([await send({ origin: "https://page.example" }), await send()]).toEqual([403, 405]);
  });

  it("gets in when it is the console, by any of the collector's own names", async () => {
    for (const host of ["localhost:4318", "[::1]:4318", "runlight:4318", "runlight.example"]) {
      expect(await query({ host, origin: `http://${host}` })).toBe(200);
    }
  });

  it("can read a description of every route", async () => {
    const { paths } = await collector.get("/api/v1/openapi.json");
    expect(Object.keys(paths)).toEqual(expect.arrayContaining(["/v1/traces", "/api/v1/runs/{id}", "/readyz"]));
    expect(paths["/api/v1/sql"].post.requestBody.content["application/json"].schema.required).toEqual(["sql"]);
  });
});
