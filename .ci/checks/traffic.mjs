import assert from "node:assert/strict";
import { encodeJson } from "../../src/otlp/encode-json.ts";
import { chatSpan } from "../../test/support/records.ts";
import { BIN, run } from "./processes.mjs";

export async function post(url, key, body) {
  const reply = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: body.constructor === Object ? JSON.stringify(body) : body,
  });
  assert.equal(reply.status, 200, `${url} answered ${reply.status}: ${await reply.clone().text()}`);
  return reply.json();
}

/** Sends one model call, and returns the id of the run that it makes. */
export async function sendRun(url, key) {
  const span = chatSpan();
  await post(`${url}/v1/traces`, key, encodeJson("span", [span]));
  return span.traceId;
}

export async function expectRun(url, keys, runId) {
  await post(`${url}/api/v1/flush`, keys.admin, { close: true });
  const { rows } = await post(`${url}/api/v1/sql`, keys.read, {
    sql: "SELECT model_calls FROM runs WHERE run_id = {runId:String}",
    params: { runId },
  });
  assert.deepEqual(rows, [{ model_calls: 1 }]);
}

/** The service made one model call through an SDK. */
export async function expectPricedRun(url, service) {
  await post(`${url}/api/v1/flush`, undefined, {});
  const { rows } = await post(`${url}/api/v1/sql`, undefined, {
    sql: "SELECT model_calls, ending, cost_usd > 0 AS priced FROM runs WHERE service = {service:String}",
    params: { service },
  });
  assert.deepEqual(rows, [{ model_calls: 1, ending: "normal", priced: 1 }]);
}

/** A misspelt variable would be ignored in silence. */
export async function expectKnownVariables(names) {
  const known = (await run("node", [BIN, "serve", "--help"])).match(/RUNLIGHT_\w+/g);
  assert.notEqual(names.length, 0);
  assert.deepEqual(
    names.filter((name) => !known.includes(name)),
    [],
  );
}
