import { describe, expect, it } from "vitest";
import { runOf, stepsOf } from "../support/runs.ts";
import { agent, assistant, chat, failedChat, plainSpan, root, tool, toolCalls } from "../support/trace-builder.ts";

const endingOf = (records, quiet = true) => runOf(records, { quiet }).ending;
const thrown = (type) => ({ error: "", events: [{ name: "exception", attributes: { "exception.type": type } }] });
const answer = (fields = {}) => chat("answer", { output: assistant("Done"), ...fields });
const REMOTE = { parent: "elsewhere", flags: 0x300 };

describe("without a root", () => {
  it("is a run all the same, open until it goes quiet", () => {
    expect(runOf([answer()], { quiet: false })).toMatchObject({ ending: "open", hasRoot: false, durationMs: null });
    expect(runOf([answer()])).toMatchObject({ ending: "normal", answer: "Done", durationMs: 100 });
  });

  it("is abandoned if it went quiet with no final answer", () => {
    expect(endingOf([chat("ask", { output: toolCalls(["1", "get"]) }), tool("use", "get", { at: 150 })])).toBe(
      "abandoned",
    );
  });

  it("is an error only once no retry has come", () => {
    expect([endingOf([failedChat("a")], false), endingOf([failedChat("a")])]).toEqual(["open", "error"]);
  });

  it("is not closed by the span of a server that it called", () => {
    const server = tool("server", "get", { ...REMOTE, at: 150, service: "tools" });
    expect(endingOf([failedChat("a"), server], false)).toBe("open");
  });

  it("is open again when work follows a root that has ended", () => {
    const first = [root({ ms: 100, error: "429" }), failedChat("a")];
    expect(endingOf([...first, chat("retry", { parent: "second", at: 5000 })], false)).toBe("open");
  });
});

describe("with a root", () => {
  it("takes a span whose parent is in another service for one", () => {
    expect(endingOf([root(REMOTE), answer()], false)).toBe("normal");
    expect(endingOf([plainSpan("loop", REMOTE), answer({ parent: "elsewhere", at: 1 })], false)).toBe("normal");
  });

  it("is an error when the last call failed, though the root records none", () => {
    expect(runOf([plainSpan("root", { parent: "" }), failedChat("a")])).toMatchObject({
      ending: "error",
      answer: null,
    });
  });

  it("is normal when a retry worked, or when only a tool or a sub-agent failed", () => {
    expect(endingOf([root(), failedChat("a"), answer({ at: 200 })])).toBe("normal");
    expect(endingOf([root(), agent("sub", { agent: "helper", error: "boom" }), answer({ at: 200 })])).toBe("normal");
    const run = runOf([root(), tool("use", "get", { error: "boom" })]);
    expect(run).toMatchObject({ ending: "normal", error: { message: "boom" } });
  });

  it("is an error when the agent failed below a request that succeeded", () => {
    expect(endingOf([plainSpan("root", { parent: "" }), agent("agent", { error: "boom" })])).toBe("error");
  });

  it("is an error when the last agent of a nameless workflow failed", () => {
    const member = [agent("member", { error: "Max turns exceeded" }), chat("call", { parent: "member" })];
    expect(runOf([root({ agent: "Agent workflow" }), ...member])).toMatchObject({ agent: "support", ending: "error" });
  });

  it("is what the sender declares", () => {
    expect(endingOf([root({ error: "stop", attributes: { "runlight.run.ending": "limit" } })])).toBe("limit");
    expect(endingOf([root({ attributes: { "runlight.limit.reached": "steps" } })])).toBe("limit");
    const sub = agent("sub", { agent: "helper", attributes: { "runlight.limit.reached": "steps" } });
    expect(endingOf([root(), sub])).toBe("normal");
  });

  it.each(["AbortError", "asyncio.exceptions.CancelledError"])("is cancelled by %s, which is no error", (type) => {
    const run = runOf([root(thrown(type)), chat("a", thrown(type))]);
    expect(run).toMatchObject({ ending: "cancelled", error: null });
    expect(run.steps[1]).toMatchObject({ error: null, finishReason: "cancelled" });
  });

  it("is an error when a deadline aborted the call", () => {
    const call = chat("a", { ...thrown("AbortError"), error: "The operation was aborted due to timeout" });
    expect(endingOf([root(), call])).toBe("error");
  });

  it("waits at an interrupt, until the agent goes on", () => {
    const paused = [root(), tool("use", "pay", thrown("langgraph.errors.GraphInterrupt"))];
    expect(runOf(paused)).toMatchObject({ ending: "waiting", error: null });
    expect(endingOf([...paused, answer({ at: 500 })])).toBe("normal");
  });
});

describe("an approval", () => {
  const approval = (spanId, decision, fields = {}, id = "a1") =>
    plainSpan(spanId, {
      at: 200,
      ms: 0,
      ...fields,
      attributes: {
        "runlight.kind": "approval",
        "runlight.approval.id": id,
        "runlight.approval.decision": decision,
        "runlight.approval.decider": "lead",
        "gen_ai.tool.name": "refund",
      },
    });
  const request = chat("ask", { output: toolCalls(["c1", "refund"]) });

  it("keeps the run waiting while it is pending, however quiet", () => {
    const run = runOf([request, approval("pending", "pending")]);
    expect(run).toMatchObject({ ending: "waiting", durationMs: null });
    expect(stepsOf(run, "approval")).toMatchObject([{ decision: "pending", durationMs: null, toolStepId: "ask.0" }]);
  });

  it("is one step with its decision, and gates the use that follows", () => {
    const decided = [approval("pending", "pending"), approval("decided", "approved", { ms: 3000 })];
    const run = runOf([root(), request, ...decided, tool("use", "refund", { at: 3200 })]);
    expect(run).toMatchObject({ ending: "normal", waitingMs: 3000 });
    expect(stepsOf(run, "approval")).toMatchObject([
      { name: "refund", decision: "approved", decider: "lead", byPerson: true, durationMs: 3000, toolStepId: "use" },
    ]);
  });

  it("counts waits that overlap once", () => {
    const waits = [approval("a", "approved", { ms: 3000 }), approval("b", "refused", { at: 1200, ms: 3000 }, "a2")];
    expect(runOf([root(), ...waits]).waitingMs).toBe(4000);
  });
});
