import { beforeAll, describe, expect, it } from "vitest";
import { SPAN_KIND } from "../../src/otlp/record.ts";
import { Database } from "../../src/store/database.ts";
import { loadSenderEvidence, SENDER_LIMITS } from "../../src/store/senders.ts";
import { runlight, startCollector, useCollector } from "../support/collector.ts";
import { agentSpan, chatSpan, log, newSpanId, newTraceId, span } from "../support/records.ts";
import { recordings } from "../support/runs.ts";

const CONTENT = { "gen_ai.input.messages": [{ role: "user", parts: [{ type: "text", content: "Hello" }] }] };
const NO_USAGE = { "gen_ai.usage.input_tokens": undefined, "gen_ai.usage.output_tokens": undefined };
const ACME = { "acme.model": "gpt-4o", "acme.tokens_in": 900, "acme.turn.0.text": "Hi", "acme.turn.1.text": "Ho" };

const call = (service, attributes = {}, fields = {}) =>
  chatSpan({ service, attributes: { ...CONTENT, ...attributes }, ...fields });
const finish = (reason) => ({ "gen_ai.response.finish_reasons": [reason] });
const request = (service, url) => span({ service, kind: SPAN_KIND.client, attributes: { "url.full": url } });
const under = (parent) => ({ traceId: parent.traceId, parent: parent.spanId });
const times = (count, make) => Array.from({ length: count }, make);

const wrapper = span({ service: "wrapped", scope: "app", attributes: ACME });
const unreadInAgent = agentSpan({ service: "unread-in-agent", scope: "agent" });
const outer = call("twice", NO_USAGE, { scope: "outer" });
const repeated = times(3, () => span({ service: "checkout", name: "ask", attributes: ACME }));

/** For each service: its records, and the kinds that must be missing from it. */
const SERVICES = {
  complete: [[call("complete")], []],
  checkout: [[...repeated, ...repeated], ["run"]],
  prompted: [[span({ service: "prompted", attributes: { model: "m", prompt: "Hi" } })], ["run"]],
  logging: [[log({ service: "logging", attributes: { prompt_tokens: 5 } })], ["run"]],
  "logs-only": [
    [log({ service: "logs-only", eventName: "gen_ai.user.message", traceId: newTraceId(), body: { content: "Hi" } })],
    ["run"],
  ],
  "http-only": [[request("http-only", "https://api.openai.com/v1/responses")], ["run"]],
  "http-beside": [[call("http-beside"), request("http-beside", "https://api.openai.com/v1/responses")], []],
  shop: [
    [
      request("shop", "https://sms.example.com/v1/messages"),
      span({ service: "shop", attributes: { model: "User", "auth.token_id": "1", "messaging.system": "kafka" } }),
    ],
    [],
  ],
  wrapped: [[wrapper, call("wrapped", {}, under(wrapper))], []],
  "unread-in-agent": [
    [unreadInAgent, span({ service: "unread-in-agent", scope: "agent", attributes: ACME, ...under(unreadInAgent) })],
    ["model_calls"],
  ],
  "agent-only": [[agentSpan({ service: "agent-only" })], ["model_calls"]],
  unmetered: [[call("unmetered", NO_USAGE)], ["usage"]],
  failing: [[call("failing", NO_USAGE, { error: "429" })], []],
  twice: [[outer, call("twice", {}, { scope: "inner", ...under(outer) })], []],
  "odd-cache": [[call("odd-cache", { "acme.cache_hit_tokens": 64 })], ["cached_tokens"]],
  silent: [[chatSpan({ service: "silent" })], ["content"]],
  orphaned: [[call("orphaned", finish("stop"), { parent: newSpanId() })], ["root"]],
  split: [[call("split", finish("tool_calls")), call("split", finish("stop"))], ["root"]],
  unpriced: [[call("unpriced", { "gen_ai.request.model": "house-7b" })], ["price"]],
  dropping: [[call("dropping", {}, { droppedAttributes: 4 })], ["attributes"]],
  "'\u001b[2J": [[call("'\u001b[2J")], []],
};

describe("the senders of a store", () => {
  const collector = useCollector();
  let senders;
  const of = (service) => senders.filter((sender) => sender.service === service);

  beforeAll(async () => {
    await collector.send(Object.values(SERVICES).flatMap(([records]) => records));
    await collector.flush();
    ({ senders } = await collector.get("/api/v1/senders"));
  });

  it.each(Object.entries(SERVICES))("names what %j lacks, and nothing else", (service, [, kinds]) => {
    expect(of(service)).not.toEqual([]);
    expect(of(service).flatMap(({ missing }) => missing.map(({ kind }) => kind))).toEqual(kinds);
  });

  it("counts a span that was sent twice once, and gives the keys that it did not understand", () => {
    expect(of("checkout")).toMatchObject([
      {
        status: "not_understood",
        arrived: { spans: 3, logs: 0 },
        missing: [{ message: "3 spans from `checkout` look like model calls, but made no run. They are named `ask`." }],
        attribute_keys: ["acme.model", "acme.tokens_in", "acme.turn.N.text"],
      },
    ]);
  });

  it("gives the same answer on another collector", async () => {
    const other = await startCollector({ address: collector.address });
    expect((await other.get("/api/v1/senders")).senders).toEqual(senders);
    await other.stop("SIGKILL");
  });

  it("prints the report, and exits with 1 only if something is missing", async () => {
    const all = await collector.cli("doctor");
    expect(all.code).toBe(1);
    expect(all.stdout).toMatch(/^checkout, test: not understood\n(?: {2}.*\n)* {2}Attributes +acme\.model/m);
    expect(all.stdout).not.toContain("\u001b");
    const one = await collector.cli("doctor", "--service", "complete", "--json");
    expect([one.code, JSON.parse(one.stdout).senders]).toEqual([0, of("complete")]);
  });

  it("reports a refused request", async () => {
    await collector.post("/v1/traces", "hello", { "content-type": "text/plain" });
    expect((await collector.get("/api/v1/senders")).notes).toEqual([expect.stringContaining("status 415")]);
  });

  it("reads only the latest records of a busy store, but looks further back for one service", async () => {
    const database = new Database(collector.address);
    await database.command(`
      INSERT INTO stored_records (trace_id, record_id, received_at, signal, observed_kind, resource)
      SELECT hex(number), 'a', toDateTime('2100-01-01', 'UTC') - number * 100, 'span', 'frame',
        map('service.name', if(number < 50, 'busy', 'rare'))
      FROM numbers(52)`);
    const to = Date.UTC(2100, 0);
    const load = (service, limits) =>
      loadSenderEvidence(database, { from: to - 86_400_000, to, now: to, service }, { ...SENDER_LIMITS, ...limits });
    expect(await load(undefined, { records: 10 })).toMatchObject({
      isShortened: true,
      from: to - 999_000,
      senders: [{ service: "busy", spans: 10 }],
    });
    expect(await load("rare", { records: 10 })).toMatchObject({ isShortened: false, senders: [{ spans: 2 }] });
    expect(await load(undefined, { senders: 1 })).toMatchObject({ hasMoreSenders: true, senders: [{ spans: 50 }] });
    await database.close();
  });
});

describe("recordings of real instrumentations", () => {
  const collector = useCollector();

  it("are first reported as absent", async () => {
    const { code, stdout } = await collector.cli("doctor");
    expect([code, stdout]).toEqual([1, expect.stringContaining("No span or log record has arrived")]);
  });

  it("lack cached tokens only if the instrumentation never sends them, and are all understood", async () => {
    const all = recordings();
    for (const { instrumentation, records } of all)
      for (const { resource } of records) resource.set("service.name", instrumentation);
    for (const { records } of all) await collector.send(records);
    await collector.flush();
    const { senders } = await collector.get("/api/v1/senders");
    const gaps = senders.flatMap(({ service, missing }) => missing.map(({ kind }) => `${service}: ${kind}`));
    expect(senders.flatMap(({ notes }) => notes).join()).not.toContain("not been analysed");
    expect(gaps).toEqual(
      ["otel-openai", "otel-openai-responses", "traceloop-openai"].map((name) => `${name}: cached_tokens`),
    );
  });
});

it("says so if no collector answers", async () => {
  const stopped = await startCollector();
  await stopped.stop("SIGKILL");
  const { code, stderr } = await runlight(["doctor"], { env: { RUNLIGHT_URL: stopped.url } });
  expect([code, stderr]).toEqual([2, expect.stringContaining(`no collector answers at ${stopped.url}`)]);
});
