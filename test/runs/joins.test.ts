import { describe, expect, it } from "vitest";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";
import { joinedRunsOf, recordings, runOf, stepsOf } from "../support/runs.ts";
import { assistant, chat, plainSpan, root, tool, toolCalls, toolResult, user } from "../support/trace-builder.ts";

const CALL = "call_7f3a9c21d4";
const ASKED = user("Refund order A17.");
const REQUEST = toolCalls([CALL, "refund", { order: "A17" }]);
const HOUR = 3_600_000;
const WAITING = { "runlight.run.ending": "waiting" };
const labelsOf = (run, policy = {}) =>
  evaluateRun(run, { policy: policySchema.parse(policy) }).findings.map(({ label }) => label);

/** Puts spans into the trace with this number, `hours` after the first one. */
function trace(number, hours, spans) {
  const [traceId, later] = [String(number).repeat(32), BigInt(hours * HOUR) * 1_000_000n];
  return spans.map((span) => ({
    ...span,
    traceId,
    spanId: `${span.spanId}${number}`,
    parentSpanId: span.parentSpanId && `${span.parentSpanId}${number}`,
    startNs: span.startNs + later,
    endNs: span.endNs + later,
  }));
}

const asking = (top = {}, ...spans) =>
  trace(1, 0, [root({ ms: 1000, ...top }), chat("ask", { at: 10, input: [ASKED], output: REQUEST }), ...spans]);
const answer = (result = "refunded") =>
  chat("answer", { at: 500, input: [ASKED, REQUEST, toolResult(CALL, result)], output: assistant("It is done.") });
const refund = (fields = {}) => tool("refund", "refund", { at: 200, args: { order: "A17" }, ...fields });
const resuming = (top = {}, spans = [refund({ callId: CALL, result: "refunded" }), answer()]) =>
  trace(2, 1, [root({ ms: 1000, ...top }), ...spans]);

function onlyRun(records, options = {}) {
  const runs = joinedRunsOf(records, options);
  expect(runs).toHaveLength(1);
  expect(joinedRunsOf(records.toReversed(), options)).toEqual(runs);
  return runs[0];
}

describe("a run that pauses and resumes", () => {
  it("is one run with each call once, and with the pause as waiting time", () => {
    const run = onlyRun([...asking({ attributes: WAITING }), ...resuming()]);
    expect(run).toMatchObject({ id: "1".repeat(32), ending: "normal", answer: "It is done.", usage: { input: 200 } });
    expect([run.durationMs, run.waitingMs]).toEqual([HOUR + 1000, HOUR - 1000]);
    expect(stepsOf(run, "tool")).toMatchObject([{ spanId: "refund2", requestedBy: "ask1", result: "refunded" }]);
    expect(stepsOf(run, "model")[1].input).toMatchObject([{ role: "tool" }]);
    expect(run.links.joined).toEqual([{ traceId: "2".repeat(32), runId: "2".repeat(32) }]);
    expect(labelsOf(run)).toEqual([]);
  });

  it.each([
    ["its run id", { "runlight.run.id": "ticket-7" }],
    ["its conversation", { "gen_ai.conversation.id": "thread-1" }],
  ])("is found by %s alone", (_, shared) => {
    const paused = trace(1, 0, [root({ attributes: { ...WAITING, ...shared } }), chat("ask")]);
    const run = onlyRun([...paused, ...resuming({ attributes: shared }, [chat("answer")])]);
    expect([run.ending, stepsOf(run, "model").length]).toEqual(["normal", 2]);
  });

  it("is open until the resumption's root arrives, and fails if the resumption fails", () => {
    const [top, ...rest] = resuming({ error: "boom" });
    const paused = asking({ attributes: WAITING });
    expect(onlyRun([...paused, ...rest], { quiet: false }).ending).toBe("open");
    expect(onlyRun([...paused, ...rest, top]).ending).toBe("error");
  });

  it("counts a tool once that was interrupted and then ran again", () => {
    const interrupted = refund({ error: "GraphInterrupt: may I?" });
    expect(stepsOf(runOf(asking({}, interrupted)), "tool")).toMatchObject([{ answered: false, error: null }]);
    const run = onlyRun([...asking({}, interrupted), ...resuming()]);
    expect([run.ending, stepsOf(run, "tool").map(({ spanId }) => spanId)]).toEqual(["normal", ["refund2"]]);
  });

  it("pairs a pending approval with its decision in the later trace", () => {
    const approval = (decision) =>
      plainSpan("approval", {
        at: 150,
        ms: 0,
        attributes: {
          "runlight.kind": "approval",
          "runlight.approval.id": "appr-91b2c7de",
          "runlight.approval.decision": decision,
          "gen_ai.tool.name": "refund",
        },
      });
    const run = onlyRun([...asking({}, approval("pending")), ...resuming({}, [approval("approved"), refund()])]);
    expect(stepsOf(run, "approval")).toMatchObject([{ decision: "approved", durationMs: HOUR }]);
    expect([run.ending, labelsOf(run, { tools: { approval: ["refund"] } })]).toEqual(["normal", []]);
  });

  it("gives a decision that names nothing to the pending approval, whatever the first process says later", () => {
    const approval = (id, at, decision, named) =>
      plainSpan(id, {
        name: "approve",
        at,
        ms: 0,
        attributes: { "runlight.kind": "approval", "runlight.approval.decision": decision, ...named },
      });
    const named = { "runlight.approval.id": "appr-91b2c7de", "gen_ai.tool.name": "refund" };
    const paused = asking(
      { attributes: WAITING },
      approval("asked", 150, "pending", named),
      approval("stale", 2 * HOUR, "refused", named),
    );
    const run = onlyRun([
      ...paused,
      ...resuming({}, [approval("approve", 150, "approved"), refund({ callId: CALL }), answer()]),
    ]);
    expect(stepsOf(run, "approval")).toMatchObject([{ name: "refund", decision: "approved", durationMs: HOUR }]);
  });

  it("takes only the next run of its conversation, even if a later one arrived first", () => {
    const thread = { "gen_ai.conversation.id": "thread-1" };
    const turn = (number, attributes = {}) =>
      trace(number, number, [root({ attributes: { ...thread, ...attributes } }), chat("call")]);
    const traces = (runs) =>
      runs.map(({ traceId, links }) =>
        [traceId, ...(links?.joined ?? []).map((one) => one.traceId)].map((id) => id[0]).join(""),
      );
    expect(traces(joinedRunsOf([turn(1, WAITING), turn(3)].flat()))).toEqual(["13"]);
    expect(traces(joinedRunsOf([turn(1, WAITING), turn(3), turn(2)].flat()))).toEqual(["12", "3"]);
    expect(traces(joinedRunsOf([turn(1, WAITING), turn(2, WAITING), turn(3), turn(4)].flat()))).toEqual(["123", "4"]);
  });

  it("keeps waiting beside runs that only look like its resumption", () => {
    const thread = { "gen_ai.conversation.id": "thread-1" };
    const paused = asking({ attributes: { ...WAITING, ...thread } });
    const others = {
      "a fresh start of the thread": resuming({ attributes: thread }, [chat("again", { input: [ASKED] })]),
      "another conversation": resuming({ attributes: { "gen_ai.conversation.id": "thread-2" } }),
      "a replay": resuming({ attributes: { "runlight.source": "replay" } }),
      "a run 40 days later": trace(2, 40 * 24, [root(), refund({ callId: CALL })]),
    };
    for (const [name, other] of Object.entries(others))
      expect(
        joinedRunsOf([...paused, ...other]).map(({ ending }) => ending),
        name,
      ).toEqual(["waiting", "normal"]);
  });

  it("stays apart from runs that only reuse its id", () => {
    const id = { "runlight.run.id": "42" };
    const paused = asking(
      { attributes: { ...WAITING, ...id, "session.id": "a" } },
      chat("later", { at: 5000, output: REQUEST }),
    );
    const others = {
      "the same job again": resuming({ attributes: id }, [chat("again", { input: [ASKED] })]),
      "another conversation": resuming({ attributes: { ...id, "session.id": "b" } }, [chat("call")]),
      "another application": resuming({ attributes: id, service: "mail", agent: "sorter" }, [chat("call")]),
      "a run beside it": trace(2, 0, [root({ at: 1, attributes: id }), chat("call")]),
    };
    for (const [name, other] of Object.entries(others))
      expect(joinedRunsOf([...paused, ...other]), name).toHaveLength(2);
  });

  it("needs more than an id if it gave no sign of a pause", () => {
    const id = { attributes: { "runlight.run.id": "extract" } };
    const extraction = [chat("call", { attributes: { "gen_ai.response.finish_reasons": ["tool_calls"] } })];
    const first = trace(1, 0, [root(id), ...extraction]);
    expect(joinedRunsOf([...first, ...resuming(id, extraction)])).toHaveLength(2);
    expect(onlyRun([...first, ...resuming(id, [refund(), chat("answer", { at: 500 })])]).id).toBe("extract");
  });

  it("is not linked by a call id that is only a counter", () => {
    const paused = trace(1, 0, [
      root({ attributes: WAITING }),
      chat("ask", { output: toolCalls(["call_1", "refund"]) }),
    ]);
    expect(joinedRunsOf([...paused, ...resuming({}, [refund({ callId: "call_1" })])])).toHaveLength(2);
  });
});

const adk = (result, fields = {}) => refund({ scope: "gcp.vertex.agent", callId: "adk-5d1e77aa", result, ...fields });
const agents = (attributes, fields = {}) =>
  plainSpan("refund", {
    at: 200,
    scope: "openinference.instrumentation.openai_agents",
    attributes: {
      "openinference.span.kind": "TOOL",
      "tool.name": "refund",
      "input.value": '{"order":"A17"}',
      ...attributes,
    },
    ...fields,
  });
const approvalRequest = { type: "tool_approval_request", approval_id: "a1", tool_call_id: CALL };
const aiSdkOutput = (...parts) => ({
  attributes: { "gen_ai.output.messages": [{ role: "assistant", parts: [...REQUEST.parts, ...parts] }] },
});

describe.each([
  {
    name: "ADK",
    paused: asking({}, adk({ error: "This tool call requires confirmation, please approve or reject." })),
    approved: [adk({ result: "refunded" }), answer()],
    refused: [
      adk({ error: "This tool call is rejected." }, { error: "TOOL_ERROR" }),
      answer({ error: "This tool call is rejected." }),
    ],
  },
  {
    name: "OpenAI Agents",
    paused: asking({}, agents({})),
    approved: [agents({ "output.value": "refunded" }), answer()],
    refused: [
      agents({}, { error: `No: {'error': 'Tool execution for ${CALL} was manually rejected by user.'}` }),
      answer("No"),
    ],
  },
  {
    name: "LangChain",
    paused: asking(
      {},
      plainSpan("review", {
        name: "HumanInTheLoopMiddleware.after_model",
        at: 200,
        attributes: { "openinference.span.kind": "CHAIN" },
        events: [
          {
            name: "exception",
            attributes: {
              "exception.type": "langgraph.errors.GraphInterrupt",
              "exception.message": "(Interrupt(value={'action_requests': [{'name': 'refund', 'args': {}}]}),)",
            },
          },
        ],
      }),
    ),
    approved: [refund({ callId: CALL, result: "refunded" }), answer()],
    refused: [answer("User rejected the tool call")],
  },
  {
    name: "the AI SDK",
    paused: asking(aiSdkOutput(approvalRequest)),
    approved: [refund({ callId: CALL, result: "refunded" }), answer()],
    refused: [answer({ denied: true })],
  },
])("an approval in $name", ({ paused, approved, refused }) => {
  const summary = (run) => ({
    ending: run.ending,
    tools: stepsOf(run, "tool").length,
    approvals: stepsOf(run, "approval").map(({ name, decision, toolStepId }) => [name, decision, toolStepId]),
    labels: labelsOf(run, { tools: { approval: ["refund"] } }),
  });
  const expected = (ending, decision, toolStepId) => ({
    ending,
    tools: 1,
    approvals: [["refund", decision, toolStepId]],
    labels: [],
  });

  it("makes the run wait, and is no tool error", () => {
    expect(summary(runOf(paused))).toEqual(expected("waiting", "pending", "ask1.0"));
  });

  it("is approved if the tool then runs", () => {
    expect(summary(onlyRun([...paused, ...resuming({}, approved)]))).toEqual(expected("normal", "approved", "refund2"));
  });

  it("is refused if the model is told so", () => {
    const run = onlyRun([...paused, ...resuming({}, refused)]);
    expect(summary(run)).toEqual(expected("normal", "refused", "ask1.0"));
    expect(stepsOf(run, "tool")[0].answered).toBe(false);
  });

  it("is read the same way when the run resumes within its trace", () => {
    const sameTrace = resuming({}, approved).map((span) => ({ ...span, traceId: paused[0].traceId }));
    expect(summary(onlyRun([...paused, ...sameTrace]))).toEqual(expected("normal", "approved", "refund2"));
  });
});

it("does not take a tool of OpenAI Agents that returns nothing for a pause", () => {
  const run = runOf(asking({}, agents({}), answer("None")));
  expect([run.ending, stepsOf(run, "approval"), stepsOf(run, "tool")[0].spanId]).toEqual(["normal", [], "refund1"]);
});

it("does not wait for an approval that a rule of the AI SDK has decided", () => {
  const response = { type: "tool_approval_response", approval_id: "a1", approved: true };
  expect(runOf(asking(aiSdkOutput(approvalRequest, response))).ending).toBe("normal");
});

it("joins a pause of ADK without content once the same call runs again", () => {
  const silent = adk(undefined, { args: undefined });
  const paused = trace(1, 0, [root(), chat("ask"), silent]);
  expect(runOf(paused).ending).toBe("normal");
  expect(stepsOf(onlyRun([...paused, ...resuming({}, [silent, chat("answer", { at: 500 })])]), "tool")).toHaveLength(1);
});

it("ends the pause of a graph that resumes and takes no further step", () => {
  const graph = (input, fields = {}) =>
    plainSpan("graph", {
      name: "drafts",
      parent: "",
      scope: "openinference.instrumentation.langchain",
      attributes: { "openinference.span.kind": "CHAIN", "session.id": "thread-1", "input.value": input },
      ...fields,
    });
  const paused = trace(1, 0, [
    graph("{}", { ms: 1000 }),
    chat("draft", { parent: "graph" }),
    plainSpan("review", { parent: "graph", at: 200, error: "GraphInterrupt: is this right?" }),
  ]);
  const resumed = trace(2, 1, [graph('{"graph": null, "update": null, "resume": true, "goto": []}')]);
  expect(onlyRun([...paused, ...resumed]).ending).toBe("normal");
});

describe.each(["litellm", "litellm-v2"])("a %s proxy that gets no trace context", (version) => {
  const recorded = new Map(recordings().map(({ name, records }) => [name, records]));
  /** A client's report of each answer that the proxy gave, in a trace of its own. */
  function withClient(scenario, skewMs = 0) {
    const proxy = recorded.get(`${version}-alone/${scenario}`);
    const answered = proxy.filter((span) => span.attributes.text("gen_ai.response.id")?.startsWith("chatcmpl"));
    const calls = answered.map((span, index) =>
      chat(`client${index}`, {
        start: Number(span.startNs / 1_000_000n) + skewMs,
        attributes: {
          "gen_ai.request.model": "smart",
          "gen_ai.response.id": span.attributes.text("gen_ai.response.id"),
        },
      }),
    );
    return { proxy, client: [root({ service: "app", start: Number(calls[0].startNs / 1_000_000n) - 1000 }), ...calls] };
  }

  it.each(["ok", "fallback"])("adds its attempts and prices to the caller's run in the case %s", (scenario) => {
    const { proxy, client } = withClient(scenario);
    const run = onlyRun([...proxy, ...client]);
    const alone = joinedRunsOf(proxy).flatMap((one) => stepsOf(one, "model"));
    const facts = (calls) =>
      calls
        .map(({ id, model, cost, gateway }) => ({ id, model, cost, gateway }))
        .sort((a, b) => (a.id < b.id ? -1 : 1));
    expect(facts(stepsOf(run, "model"))).toEqual(facts(alone));
    expect(run).toMatchObject({ service: "app", ending: "normal", waitingMs: 0 });
  });

  it("allows for clocks that differ, but not for a cached response an hour later", () => {
    const count = (skewMs) => joinedRunsOf(Object.values(withClient("ok", skewMs)).flat()).length;
    expect([count(-60_000), count(HOUR)]).toEqual([1, 3]);
  });
});

it("joins by a response id that can repeat only if the request came during the call", () => {
  const response = { "gen_ai.response.id": "chatcmpl-123" };
  const app = trace(1, 0, [root(), chat("call", { attributes: response })]);
  const proxy = (at) =>
    trace(2, 0, [
      chat("request", { at, parent: "", scope: "litellm", attributes: { ...response, "http.route": "/v1" } }),
    ]);
  expect([5, 60_000].map((at) => joinedRunsOf([...app, ...proxy(at)]).length)).toEqual([1, 2]);
});
