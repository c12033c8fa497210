import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { writtenCases } from "../dialects/written-cases.ts";
import { recordings, runOf, runsOf, stepsOf } from "../support/runs.ts";
import {
  agent,
  chat,
  plainSpan,
  root,
  system,
  T0,
  TRACE,
  tool,
  toolCalls,
  toolResult,
} from "../support/trace-builder.ts";

describe("any order, batching and duplication of a trace's records", () => {
  const traces = [...recordings(), ...writtenCases()].map(({ records }) => records);
  const byId = (runs) => runs.toSorted((a, b) => a.id.localeCompare(b.id));

  it("gives the same runs", () => {
    const deliveries = fc.constantFrom(...traces).chain((records) => {
      const batches = fc.array(fc.shuffledSubarray(records), { maxLength: 3 });
      return fc.tuple(fc.constant(records), batches, fc.shuffledSubarray(records, { minLength: records.length }));
    });
    const property = fc.property(deliveries, ([records, batches, all]) => {
      // The collector analyses what it has after each batch, which must leave no mark on the end result.
      for (const batch of batches) runsOf(batch, { quiet: false });
      expect(byId(runsOf([...batches.flat(), ...all]))).toEqual(byId(runsOf(records)));
    });
    fc.assert(property, { seed: 11, numRuns: 200 });
  });

  it("gives the same runs, with unique steps and known parents, for any arrangement of spans", () => {
    const ids = fc.integer({ min: 0, max: 11 }).map(String);
    const builders = [
      (id, fields) => chat(id, { ...fields, output: toolCalls(["c", "get"]), input: [toolResult("c", id)] }),
      (id, fields) => tool(id, "get", { ...fields, callId: "c" }),
      (id, fields) => agent(id, { ...fields, attributes: { "runlight.run.id": id < "3" ? `run-${id}` : undefined } }),
      plainSpan,
    ];
    const fields = fc.record({
      parent: fc.oneof(ids, fc.constant("")),
      at: fc.nat(3),
      ms: fc.nat(3),
      scope: fc.constantFrom("a", "b"),
      error: fc.constantFrom(undefined, undefined, "boom"),
    });
    const record = fc.tuple(fc.constantFrom(...builders), ids, fields).map(([build, id, given]) => build(id, given));
    const property = fc.property(fc.array(record, { minLength: 1, maxLength: 14, size: "max" }), (records) => {
      const runs = runsOf(records);
      expect(runsOf([...records.toReversed(), ...records])).toEqual(runs);
      for (const { steps } of runs) {
        const known = new Set(steps.map((step) => step.id));
        expect(known.size).toBe(steps.length);
        expect(steps.filter((step) => step.parentId !== "" && !known.has(step.parentId))).toEqual([]);
      }
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });
});

describe("a trace", () => {
  it("is no run without an agent, a model or a tool", () => {
    expect(runsOf([plainSpan("root", { parent: "" }), plainSpan("query")])).toEqual([]);
  });

  it("holds a run for each declared id, kept as given, and closes each by itself", () => {
    const job = (id, at) => [
      agent(id, { at, attributes: { "runlight.run.id": id } }),
      chat(`call-${id}`, { parent: id, at }),
    ];
    const runs = runsOf([...job("Order #1", 0), ...job("Order #2", 500)], { quiet: false });
    expect(runs).toMatchObject([
      { id: "Order #1", traceId: TRACE, ending: "normal", usage: { input: 100 }, durationMs: 100 },
      { id: "Order #2", startedAt: T0 + 500 },
    ]);
  });

  it("does not close a run for an id that is only on the resource", () => {
    const resource = { "runlight.run.id": "job" };
    expect(
      runOf([plainSpan("node", { resource }), chat("call", { parent: "node", resource })], { quiet: false }),
    ).toMatchObject({
      id: "job",
      ending: "open",
    });
  });

  it("takes its metadata from the resource and the spans, and a span's over the resource's", () => {
    const resource = {
      "service.version": "1.0",
      "deployment.environment.name": "staging",
      "runlight.source": "replay",
      "runlight.trial": "3",
      "runlight.task.id": "from the resource",
      "runlight.allowed_tools": "get, put",
      "runlight.content": "fingerprints",
    };
    const attributes = {
      "runlight.release": "r7",
      "runlight.task.id": "t1",
      "runlight.limit.steps": 20,
      "user.id": "u",
    };
    const call = chat("call", { resource, input: [system("hash")], attributes: { "gen_ai.conversation.id": "c" } });
    const run = runOf([root({ resource, attributes, traceState: "vendor=1,ot=rv:1;th:c" }), call]);
    expect(run).toMatchObject({ agent: "support", environment: "staging", release: "r7", source: "replay", trial: 3 });
    expect(run).toMatchObject({
      taskId: "t1",
      userId: "u",
      conversationId: "c",
      sampleWeight: 4,
      content: "fingerprints",
    });
    expect(run.steps[0]).toMatchObject({ limits: { steps: 20 }, allowedTools: ["get", "put"] });
  });

  it("lets a trial's resource name its task and release, whatever the agent calls them", () => {
    const resource = {
      "runlight.source": "trial",
      "runlight.trial": 0,
      "runlight.task.id": "given",
      "service.version": "1.0",
    };
    const attributes = { "runlight.release": "own", "runlight.task.id": "own" };
    expect(runOf([root({ resource, attributes })])).toMatchObject({ taskId: "given", release: "own" });
    expect(runOf([root({ resource: { ...resource, "runlight.release": "given" }, attributes })]).release).toBe("given");
  });

  it("has a prompt hash only for fingerprints that other processes would share", () => {
    const hashOf = (text) => runOf([chat("call", { input: [system(text)] })]).promptHash;
    expect([hashOf("fp:0123456789abcdef").length, hashOf("fps:0123456789abcdef").length]).toEqual([0, 12]);
  });

  it("does not take the failure of one try, below a route, for its own", () => {
    const route = plainSpan("route", { attributes: { "runlight.kind": "route" } });
    const tries = [{ error: "503" }, {}].map((outcome, i) => agent(`try ${i}`, { parent: "route", ...outcome }));
    expect(runOf([root(), route, ...tries]).steps[0].error).toBeNull();
  });

  it("keeps a sub-agent's limits to the sub-agent", () => {
    const sub = agent("sub", { agent: "helper", attributes: { "runlight.limit.tokens": 5 } });
    expect(runOf([root(), sub]).steps.map((step) => step.limits)).toEqual([{}, { tokens: 5 }]);
  });

  it("makes one step of the layers around one agent", () => {
    const run = runOf([root(), agent("layer", { scope: "other" }), chat("call", { parent: "layer" })]);
    expect(run.steps).toMatchObject([{ id: "root" }, { parentId: "root", agent: "support" }]);
  });

  it("puts the calls that a route tried below it", () => {
    const attributes = {
      "runlight.kind": "route",
      "runlight.route.candidates": ["a", "b"],
      "runlight.route.failed": ["a"],
      "runlight.route.chosen": "b",
    };
    expect(
      runOf([root(), plainSpan("route", { attributes }), chat("call", { parent: "route" })]).steps.slice(1),
    ).toMatchObject([{ kind: "route", candidates: ["a", "b"], failed: ["a"], chosen: "b" }, { parentId: "route" }]);
  });

  it("reads a call's first token, attempt and headroom", () => {
    const attributes = {
      "gen_ai.response.time_to_first_chunk": 0.25,
      "runlight.attempt": 2,
      "runlight.rate_limit.tokens.limit": 1000,
      "runlight.rate_limit.tokens.remaining": 100,
    };
    expect(runOf([chat("call", { attributes })]).steps).toMatchObject([
      { timeToFirstTokenMs: 250, attempt: 2, tokensHeadroom: 0.1, requestsHeadroom: null, contextWindow: 128_000 },
    ]);
  });

  it("changes the hash of its prompt when the prompt changes", () => {
    const hashOf = (prompt) => runOf([chat("call", { input: [system(prompt)] })]).promptHash;
    expect(hashOf("Be brief")).toBe(hashOf("Be brief"));
    expect(hashOf("Be brief")).not.toBe(hashOf("Be kind"));
  });
});

describe("bad times", () => {
  it.each([
    ["zero", { startNs: 0n, endNs: 0n }],
    ["reversed", { ms: -50 }],
    ["centuries ahead", { at: 1e13 }],
    ["a month ahead of its arrival", { at: 30 * 86_400_000 }],
  ])("give a call that is %s no duration, and leave the run's alone", (_, fields) => {
    const run = runOf([root(), chat("call", fields)], { arrivedAt: T0 + 20_000 });
    expect(run).toMatchObject({ startedAt: T0, durationMs: 10_000, flaws: ["bad_time"] });
    expect(run.steps[1]).toMatchObject({ startedAt: T0, durationMs: null });
  });

  it("start a run that has no time at all at its arrival", () => {
    expect(runOf([root({ startNs: 0n, endNs: 0n })], { arrivedAt: T0 })).toMatchObject({
      startedAt: T0,
      durationMs: null,
    });
  });
});

describe("a very large trace", () => {
  const many = (count, build) => Array.from({ length: count }, (_, n) => build(n));

  it("may be a chain deeper than the stack, even one that closes on itself", () => {
    const chain = many(20_000, (n) => plainSpan(`n${n}`, { parent: `n${(n + 1) % 20_000}` }));
    expect(stepsOf(runOf([...chain, chat("call", { parent: "n7" })]), "model")).toHaveLength(1);
  });

  it("may have 10,000 steps that reuse one call id", () => {
    const turns = many(5000, (n) => [
      chat(`ask${n}`, { at: 200 * n, output: toolCalls(["c", "get"]) }),
      tool(`use${n}`, "get", { at: 200 * n + 150, callId: "c" }),
    ]);
    const run = runOf(turns.flat());
    expect(run.steps).toHaveLength(10_000);
    expect(run.steps.at(-1).requestedBy).toBe("ask4999");
  });
});
