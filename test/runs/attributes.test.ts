import { describe, expect, it } from "vitest";
import { MAX_RUN_ATTRIBUTES } from "../../src/contract/run-attributes.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import { groupWhere, whereSchema } from "../../src/runs/attribute-filter.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";
import { writtenCases } from "../dialects/written-cases.ts";
import { agentSpan, chatSpan, log, newTraceId, span } from "../support/records.ts";
import { recordings, runOf, runsOf } from "../support/runs.ts";

/** A gateway's span, a server's span, an agent and its model call, each with the given attributes. */
function served({ gateway = {}, server = {}, agent = {}, call = {}, resource = {} }) {
  const shared = { traceId: newTraceId(), resource, start: 1_800_000_000_000 };
  const top = span({ ...shared, attributes: gateway, service: "gateway", resource: { "k8s.pod.name": "gateway-1" } });
  const above = span({ ...shared, parent: top.spanId, attributes: server });
  const own = agentSpan({ ...shared, parent: above.spanId, attributes: agent });
  return [chatSpan({ ...shared, parent: own.spanId, attributes: call }), own, above, top];
}
const numbered = (prefix, count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`${prefix}${i}`, i]));

describe("a run's attributes", () => {
  it("come from its agent, the spans above and its own resource, and the nearest wins", () => {
    const records = served({
      gateway: { a: "gateway", b: "gateway", c: "gateway" },
      server: { a: "server", b: "server", seats: 12, trial: false },
      agent: { a: "agent", b: "" },
      call: { a: "call", e: "call" },
      resource: { c: "resource", d: "resource" },
    });
    const expected = { a: "agent", b: "server", c: "gateway", d: "resource", seats: "12", trial: "false" };
    expect(runOf(records).attributes).toEqual(expected);
    expect(runOf(records.toReversed()).attributes).toEqual(expected);
  });

  it("reach a declared run from above, as do the user and the conversation", () => {
    const server = { "tenant.id": "acme", "user.id": "user-1", "session.id": "chat-1" };
    const run = runOf(served({ server, agent: { "runlight.run.id": "job", "session.id": "own" } }));
    expect([run.attributes, run.userId, run.conversationId]).toEqual([{ "tenant.id": "acme" }, "user-1", "own"]);
  });

  it("come from the first step of a run without an agent, but not those that describe the call", () => {
    const call = chatSpan({ attributes: { "tenant.id": "acme", "server.address": "api" }, resource: { zone: "a" } });
    expect(runOf([call]).attributes).toEqual({ "tenant.id": "acme", zone: "a" });
  });

  it("come from the prompt's event in a coding agent's turn", () => {
    const event = (name, more) =>
      log({
        eventName: `claude_code.${name}`,
        resource: { "team.id": "platform" },
        attributes: { "session.id": "s", "prompt.id": "p", ...more },
      });
    const prompt = event("user_prompt", { prompt: "Fix the build", "organization.id": "org-1" });
    const run = runOf([prompt, event("api_request", { model: "claude-sonnet-4-5", cost_usd: 1 })]);
    expect(run.attributes).toEqual({ "organization.id": "org-1", "prompt.id": "p", "team.id": "platform" });
  });

  it("come from an imported transcript, which stays the same run", () => {
    const messages = [{ role: "assistant", content: "Hello" }];
    const imported = (attributes) =>
      runOf(recordsOfTranscript(transcriptSchema.parse({ id: "t", messages, attributes }), 1.8e12));
    const { id, attributes, source } = imported({ "tenant.id": "acme", "runlight.source": "live" });
    expect([id, attributes, source]).toEqual([imported("something else").id, { "tenant.id": "acme" }, "import"]);
  });

  it("leave out columns, free text, query strings and what is not a scalar", () => {
    const server = {
      ...{ "enduser.id": "u", "runlight.task.id": "t", "error.message": "m", "input.value": "q", user_query: "q" },
      ...{ "url.query": "q=1", "url.full": "https://shop/ask?q=secret", list: ["a"], map: { a: 1 }, "a=b": "c" },
      ...{ masked: "[masked:key]", request_id: "r", ["__proto__"]: "kept" },
    };
    const run = runOf(served({ server, resource: { "service.version": "1", "deployment.environment.name": "prod" } }));
    expect(Object.entries(run.attributes)).toEqual([
      ["__proto__", "kept"],
      ["masked", "[masked:key]"],
      ["request_id", "r"],
      ["url.full", "https://shop/ask"],
    ]);
    expect(run.flaws).toEqual([]);
  });

  it("leave out free text however its key is spelt, and keep a flag that only names such text", () => {
    const texts = ["userMessage", "app.userQuery", "user-message", "request_body", "message_content", "stackTrace"];
    const flags = { "feature_flag.new_prompt": "true", "flags.reasoning": "on" };
    const server = { ...Object.fromEntries(texts.map((key) => [key, "Where is my parcel?"])), ...flags };
    expect(runOf(served({ server })).attributes).toEqual(flags);
  });

  it("quote no prompt, reply or error in any dialect", () => {
    const runs = [...recordings(), ...writtenCases()].flatMap(({ records }) => runsOf(records));
    const attributes = runs.flatMap((run) => Object.entries(run.attributes));
    expect(attributes.length).toBeGreaterThan(300);
    expect(
      attributes.filter(([, value]) => /lisbon|paris|sunny|weather in|rate limit reached/i.test(`${value}`)),
    ).toEqual([]);
  });
});

describe("the limits on attributes", () => {
  it("keep a value of 256 characters, and drop a longer one without showing the one that it hides", () => {
    const fits = runOf(served({ agent: { a: "返".repeat(256), ["k".repeat(128)]: 1 } }));
    expect([Object.keys(fits.attributes).length, fits.flaws]).toEqual([2, []]);
    for (const agent of [{ a: "x".repeat(257) }, { a: "x".repeat(9000) }]) {
      const run = runOf(served({ agent, resource: { a: "farther" } }));
      expect([run.attributes, run.flaws]).toEqual([{}, ["cut_attributes"]]);
    }
    expect(runOf(served({ agent: { ["k".repeat(129)]: 1 } })).flaws).toEqual(["cut_attributes"]);
  });

  it("mark only a run that has too many", () => {
    const flawsWith = (count) => runOf(served({ agent: numbered("a", 30), server: numbered("b", count - 30) })).flaws;
    expect([flawsWith(MAX_RUN_ATTRIBUTES), flawsWith(MAX_RUN_ATTRIBUTES + 1)]).toEqual([[], ["cut_attributes"]]);
  });

  it("keep the tenant, the region and every namespace among hundreds of keys, in any order", () => {
    const records = served({
      agent: { ...numbered("a.", 500), ...numbered("k", 500), "shop.currency": "EUR" },
      server: { ...numbered("feature.flag", 200), "tenant.id": "acme", "zz.customerId": "c" },
      resource: { ...numbered("b.", 200), "cloud.region": "eu" },
    });
    const { attributes } = runOf(records);
    expect(Object.keys(attributes)).toHaveLength(MAX_RUN_ATTRIBUTES);
    expect(attributes).toMatchObject({
      "tenant.id": "acme",
      "cloud.region": "eu",
      "zz.customerId": "c",
      "shop.currency": "EUR",
    });
    const reversed = records.map((one) => ({ ...one, attributes: new Attributes([...one.attributes].reverse()) }));
    expect(runOf(reversed.reverse()).attributes).toEqual(attributes);
  });
});

describe("where", () => {
  it("splits at the first = and gathers the values of a key", () => {
    expect([...groupWhere(["a=b=c", "d=", "a= e"])]).toEqual([
      ["a", ["b=c", " e"]],
      ["d", [""]],
    ]);
  });

  it.each([
    ["tenant.id", "KEY=VALUE"],
    ["=acme", "KEY=VALUE"],
    [`a=${"x".repeat(257)}`, "256 characters"],
    [Array(51).fill("a=b"), "at most 50"],
  ])("refuses what could match no run, case %#", (where, reason) => {
    expect(whereSchema.safeParse(where).error?.issues[0]?.message).toContain(reason);
  });
});
