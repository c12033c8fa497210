import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { NEW_SUPPORT, SUPPORT } from "../../../cli/demo/agents/support.ts";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { promptHashOf } from "../../../src/runs/excerpt.ts";
import { idOf, TRACES } from "../../console/scenario.ts";
import { END, START, scenario } from "../../reports/postmortem/scenarios.ts";
import { approval, check, model, route, runOf, tool } from "../../reports/traffic.ts";
import { useCollector } from "../../support/collector.ts";
import { startProvider } from "../../support/provider.ts";
import { startReceiver } from "../../support/receiver.ts";

const hook = await startReceiver();
const rules = [{ name: "always", sql: "SELECT 'any' AS agent, 1 AS value" }];
const provider = await startProvider(() => ({ text: "no answer" }));
afterAll(() => provider.stop());
const judge = { url: provider.url, model: "gpt-5-mini", interval: "5m" };
const collector = useCollector({
  config: { alerting: { receivers: { hook: { type: "webhook", url: hook.url } }, rules }, judge },
});
const silence = {};
const iso = (ms) => new Date(ms).toISOString();
const incidentRange = { from: iso(START), to: iso(END) };
const lastHours = { from: Date.now() - 3 * 3_600_000, to: Date.now() };
const everyKindOfStep = runOf({
  steps: [route(["large"], "small"), model({ status: 429 }), approval("pay", "ops"), tool("pay"), check(true)],
});
const toDelete = runOf();

function trialsOf(release, passes) {
  const trial = (task, trial) =>
    runOf({ release, task: `t${task}`, trial, source: "trial", steps: [model(), check(passes(task, trial))] });
  return Array.from({ length: 24 }, (_, i) => trial(i % 8, i >> 3)).flat();
}

/** The requests to make for each operation of the document. Path parameters are taken from the same object. */
const CASES = {
  "post /v1/traces": [JSON.parse(encodeJson("span", runOf())), { resourceSpans: [{ scopeSpans: [{ spans: [{}] }] }] }],
  "post /v1/logs": [{}],
  "post /v1/metrics": [{}],
  "post /api/public/otel/v1/traces": [{}],
  "post /api/v1/sql": [{ sql: "SELECT * FROM runs LIMIT 2" }],
  "get /api/v1/views": [{}],
  "post /api/v1/flush": [{}],
  "get /api/v1/runs": [{ limit: 200 }, { label: "lop" }, { text: "refund" }],
  "get /api/v1/runs/{id}": [
    ...["looping", "falseSuccess", "hostile", "fallback"].map(idOf),
    everyKindOfStep[0].traceId,
  ].map((id) => ({ id })),
  "get /api/v1/runs/{id}/spans": [{ id: idOf("looping") }],
  "get /api/v1/runs/{id}/export": [{ id: idOf("falseSuccess") }],
  "get /api/v1/problems": [{ all: true }, { ...incidentRange, label: "lop" }],
  "get /api/v1/problems/{id}": [{ ...incidentRange }],
  "patch /api/v1/problems/{id}": [{ status: "resolved", comment: "Fixed" }],
  "patch /api/v1/problems": [{ ids: [], comment: "Seen" }],
  "get /api/v1/attributes": [{}],
  "get /api/v1/attributes/values": [{ key: "tenant.id" }],
  "get /api/v1/conversations": [{}],
  "get /api/v1/conversations/{id}": [{ id: "chat-1" }],
  "get /api/v1/breakdown": [{ by: "model", format: "csv" }, { agent: "nobody" }],
  "get /api/v1/prompts": [{}],
  "get /api/v1/prompts/{hash}": [{ hash: promptHashOf(NEW_SUPPORT.prompt), baseline: promptHashOf(SUPPORT.prompt) }],
  "post /api/v1/checks": [{ run_id: idOf("healthy"), name: "paid", before: {}, after: {}, expected: { paid: 1 } }],
  "post /api/v1/feedback": [{ run_id: idOf("healthy"), rating: 0.5 }],
  "post /api/v1/reviews": [{ run_id: idOf("looping"), label: "loop", correct: true, comment: "It is stuck." }],
  "delete /api/v1/reviews": [{ run_id: idOf("falseSuccess"), label: "wrong_value" }],
  "get /api/v1/reviews": [{}],
  "get /api/v1/reviews/queue": [{}],
  "get /api/v1/reviews/export": [{}],
  "get /api/v1/labels": [{}, { label: "lop" }],
  "get /api/v1/dashboards": [{}],
  "post /api/v1/dashboards/{dashboard}/{part}/{id}": [
    { dashboard: "overview", part: "panels", id: "runs", ...lastHours },
    { dashboard: "overview", part: "variables", id: "agent", ...lastHours },
  ],
  "get /api/v1/alerts": [{}, { at: END }],
  "get /api/v1/alerts/history": [{}],
  "post /api/v1/alerts/check": [{ name: "success-burn-fast", step: "4d" }],
  "get /api/v1/receivers": [{}],
  "post /api/v1/receivers/{name}/test": [{ name: "hook" }],
  "post /api/v1/silences": [{ match: { agent: "any" }, ends_at: iso(Date.now() + 3_600_000), comment: "known" }],
  "get /api/v1/silences": [{}],
  "delete /api/v1/silences/{id}": [silence],
  "get /api/v1/health": [{}],
  "get /api/v1/session": [{}],
  "get /api/v1/senders": [{}, { service: "nobody" }],
  "get /api/v1/arrivals": [{}],
  "get /api/v1/judge": [{}],
  "post /api/v1/judge/try": [{ run_id: idOf("looping") }],
  "post /api/v1/relabel": [{ from: "10m" }],
  "post /api/v1/delete": [{ run: toDelete[0].traceId, dry_run: true }],
  "post /api/v1/backup": [{ name: "described" }],
  "get /api/v1/audit": [{}],
  "get /api/v1/queries": [{}],
  "post /api/v1/queries/{name}": [{ name: "first-causes", params: {} }],
  "get /api/v1/incidents": [{ ...incidentRange, environment: "outage" }],
  "get /api/v1/incidents/markers": [{ ...incidentRange, environment: "outage" }],
  "get /api/v1/postmortem": [
    { ...incidentRange, environment: "release", format: "markdown" },
    { ...incidentRange, environment: "outage" },
    { agent: "nobody" },
  ],
  "get /api/v1/consistency": [{ release: "next", format: "html" }, { release: "none" }],
  "post /api/v1/gate": [{ release: "next", baseline: "last", format: "junit" }],
  "get /api/v1/coverage": [{ format: "markdown" }],
  "post /api/v1/trials/numbers": [{ release: "other", count: 2 }],
  "post /api/v1/trials/endings": [
    { release: "other", trials: [{ task_id: "t", trial: 0, started_at: START, ended_at: END }] },
  ],
  "get /api/v1/openapi.json": [{}],
  "get /healthz": [{}],
  "get /readyz": [{}],
  "get /metrics": [{}],
};

let document;
const ajv = addFormats(new Ajv({ allErrors: true, allowUnionTypes: true, keywords: ["components"] }));

/** The document allows fields that a later release adds. Here they are errors, so that none goes undocumented. */
const closeObjects = (_, value) =>
  value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value;

function errorsIn(value, schema) {
  const validate = schema.$ref ? ajv.getSchema(`api${schema.$ref}`) : ajv.compile(schema);
  return validate(value) ? [] : validate.errors.map((error) => JSON.stringify(error));
}

/** Makes the request, expects the response to be as the document describes it, and returns its status and body. */
async function call(operation, input) {
  const [method, template] = operation.split(" ");
  const path = template.replace(/\{(\w+)\}/g, (_, name) => input[name]);
  const rest = Object.fromEntries(Object.entries(input).filter(([name]) => !template.includes(`{${name}}`)));
  const response = await (["get", "delete"].includes(method)
    ? collector.request(`${path}?${new URLSearchParams(rest)}`, { method: method.toUpperCase() })
    : collector.request(path, {
        method: method.toUpperCase(),
        headers: { "content-type": "application/json" },
        body: JSON.stringify(rest),
      }));

  const { responses } = document.paths[template][method];
  const described =
    responses[response.status] ?? document.components.responses[responses.default.$ref.split("/").pop()];
  const type = response.headers.get("content-type").split(";")[0];
  const body = type === "application/json" ? await response.json() : await response.text();
  expect(described.description).toMatch(/\w/);
  expect(errorsIn(body, described.content[type].schema)).toEqual([]);
  return { status: response.status, body };
}

describe("the OpenAPI document", () => {
  beforeAll(async () => {
    const { long: _, ...traces } = TRACES;
    await collector.send([
      ...Object.values(traces).flat(),
      ...everyKindOfStep,
      ...toDelete,
      ...["release", "outage"].flatMap((kind) => scenario(kind, { seed: 1, runs: 300, environment: kind }).records),
      ...trialsOf("last", () => true),
      ...trialsOf("next", (task, trial) => task < 3 || trial === 0),
    ]);
    await collector.flush();
    const [{ problem_id: id }] = (await collector.get(`/api/v1/problems?${new URLSearchParams(incidentRange)}`))
      .problems;
    for (const method of ["get", "patch"]) CASES[`${method} /api/v1/problems/{id}`][0].id = id;
    CASES["patch /api/v1/problems"][0].ids.push(id);
    silence.id = (await collector.api("/api/v1/silences", CASES["post /api/v1/silences"][0])).id;
    document = await collector.get("/api/v1/openapi.json");
    ajv.addSchema({ components: JSON.parse(JSON.stringify(document.components), closeObjects) }, "api");
  });

  it("has no operation that is not tested here", () => {
    const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method} ${path}`),
    );
    expect(operations.sort()).toEqual(Object.keys(CASES).sort());
  });

  it.each(Object.keys(CASES))("describes every field of the response to %s", async (operation) => {
    for (const input of CASES[operation]) expect(await call(operation, input)).toMatchObject({ status: 200 });
  });

  it("is tested on reports that have something in them", async () => {
    const first = async (operation) => (await call(operation, CASES[operation][0])).body;
    expect((await first("get /api/v1/postmortem")).incident.cause.change).toMatchObject({ kind: "release" });
    expect((await first("get /api/v1/consistency")).flaky).toHaveLength(5);
    expect((await first("post /api/v1/gate")).worse_tasks).not.toEqual([]);
    expect((await first("get /api/v1/coverage")).untested_tools).not.toEqual([]);
  });

  it("describes the body of an error", async () => {
    expect((await call("get /api/v1/runs/{id}", { id: "nothing" })).status).toBe(404);
    expect((await call("post /api/v1/sql", {})).status).toBe(400);
  });

  it("is applied strictly enough to find an undocumented field inside a response", async () => {
    const { body } = await call("get /api/v1/runs", { limit: 1 });
    body.runs[0].surprise = 1;
    expect(errorsIn(body, { $ref: "#/components/schemas/RunList" })).toEqual([expect.stringContaining("surprise")]);
  });

  it("lists a path parameter once, and not in the request body", () => {
    const { parameters, requestBody } = document.paths["/api/v1/queries/{name}"].post;
    expect(parameters).toMatchObject([{ name: "name", in: "path", required: true }]);
    expect(Object.keys(requestBody.content["application/json"].schema.properties)).toEqual([
      "params",
      "zone",
      "sql",
      "exact_numbers",
    ]);
  });
});
