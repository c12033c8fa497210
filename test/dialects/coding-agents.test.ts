import { describe, expect, it } from "vitest";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";
import { assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { log } from "../support/records.ts";
import { runOf, runsOf, stepsOf } from "../support/runs.ts";
import { plainSpan, T0, TRACE } from "../support/trace-builder.ts";
import { CLAUDE_CALL, claude, codex, codexCall, geminiCli } from "./written-cases.ts";

const findingsOf = (run) => evaluateRun(run, { policy: policySchema.parse({}) }).findings;
const labelsOf = (run) => findingsOf(run).map(({ label }) => label);
const times = (count, build) => Array.from({ length: count }, (_, i) => build(100 + 1000 * i, i)).flat();

describe("Claude Code", () => {
  const edit = { tool_name: "Edit", tool_use_id: "t1" };

  it("makes a run of each prompt, within one conversation", () => {
    const turns = ["p1", "p2"].flatMap((id) => claude([[100, "api_request", { ...CLAUDE_CALL, "prompt.id": id }]]));
    expect(runsOf(turns).map((run) => run.conversationId)).toEqual(["s1", "s1"]);
  });

  it("works out when a call began from its duration", () => {
    const [call] = stepsOf(runOf(claude([[100, "api_request", CLAUDE_CALL]])), "model");
    expect(call).toMatchObject({ durationMs: 90, spanId: "", provider: "anthropic" });
  });

  it("takes a rejected edit for a person's decision, and not for a failure", () => {
    const run = runOf(
      claude([
        [0, "user_prompt", {}],
        [100, "api_request", CLAUDE_CALL],
        [900, "tool_decision", { ...edit, decision: "reject", source: "user_reject" }],
        [901, "tool_result", { ...edit, success: "false", decision_type: "reject" }],
      ]),
    );
    const [use] = stepsOf(run, "tool");
    expect(use.error).toBeNull();
    expect(stepsOf(run, "approval")).toMatchObject([{ decision: "refused", byPerson: true, toolStepId: use.id }]);
    expect(run.ending).toBe("cancelled");
  });

  it("counts a call that a setting denied, which has no result event", () => {
    const run = runOf(
      claude([
        [0, "user_prompt", {}],
        [100, "api_request", CLAUDE_CALL],
        [110, "tool_decision", { ...edit, decision: "reject", source: "config" }],
        [300, "api_request", CLAUDE_CALL],
      ]),
    );
    expect(stepsOf(run, "tool")).toMatchObject([{ name: "Edit", answered: false }]);
    expect([run.ending, labelsOf(run)]).toEqual(["normal", []]);
  });

  it("finds a loop by the size of the results, but only in calls that follow each other", () => {
    const bash = (at, command, bytes) => [
      at,
      "tool_result",
      { tool_name: "Bash", success: "true", tool_input: { command }, tool_result_size_bytes: bytes },
    ];
    const labels = (build) => labelsOf(runOf(claude([...times(5, build), [9000, "api_request", CLAUDE_CALL]])));
    expect(labels((at) => [bash(at, "cat log", 28)])).toEqual(["loop"]);
    expect(labels((at, i) => [bash(at, "cat log", 28 + i)])).toEqual([]);
    expect(labels((at, i) => [bash(at, "make", 28), bash(at + 10, `touch ${i}`, 0)])).toEqual([]);
  });

  it("makes a step of each attempt that a call's span lists, and does not claim to know why one failed", () => {
    const events = [10, 1200].map((at) => ({ name: "gen_ai.request.attempt", time: T0 + at }));
    const call = (attributes) =>
      runOf([plainSpan("call", { name: "claude_code.llm_request", parent: "", ms: 1500, events, attributes })]);
    const recovered = call({ ...CLAUDE_CALL, attempt: 2 });
    expect(stepsOf(recovered, "model")).toMatchObject([
      { attempt: 1, model: CLAUDE_CALL.model, error: { class: "unknown" }, usage: { input: null } },
      { attempt: 2, durationMs: 300, error: null, usage: { input: 1500 } },
    ]);
    expect(findingsOf(recovered)).toMatchObject([{ label: "capacity_error", basis: "inference", severity: "warning" }]);
    const failed = call({ model: CLAUDE_CALL.model, success: false, status_code: 529, error: "Overloaded" });
    expect(stepsOf(failed, "model").map(({ error }) => error.class)).toEqual(["unknown", "overloaded"]);
  });

  it("marks a refusal on the call that it reports", () => {
    const request = { model: CLAUDE_CALL.model, request_id: "req_1" };
    const run = runOf(
      claude([
        [100, "api_request", { ...CLAUDE_CALL, ...request }],
        [101, "api_refusal", request],
      ]),
    );
    expect(stepsOf(run, "model")).toMatchObject([{ finishReason: "refusal", usage: { input: 1500 } }]);
  });

  it("counts once what it reports as both a span and an event", () => {
    const accepted = { decision: "accept", source: "user_temporary" };
    const spans = [
      plainSpan("root", { parent: "", name: "claude_code.interaction", ms: 5000 }),
      plainSpan("call", {
        name: "claude_code.llm_request",
        at: 10,
        ms: 90,
        attributes: { ...CLAUDE_CALL, request_id: "r" },
      }),
      plainSpan("tool", { name: "claude_code.tool", at: 110, ms: 2100, attributes: edit }),
      plainSpan("wait", {
        name: "claude_code.tool.blocked_on_user",
        parent: "tool",
        at: 110,
        ms: 2000,
        attributes: accepted,
      }),
      plainSpan("work", {
        name: "claude_code.tool.execution",
        parent: "tool",
        at: 2110,
        attributes: { success: false },
      }),
    ];
    const logs = claude([
      [0, "user_prompt", {}],
      [100, "api_request", { ...CLAUDE_CALL, request_id: "r" }],
      [2110, "tool_decision", { ...edit, ...accepted }],
      [2210, "tool_result", { ...edit, success: "false", error: "ENOENT", duration_ms: 100 }],
    ]);
    const run = runOf([...spans, ...logs.map((record) => ({ ...record, traceId: TRACE, spanId: "root" }))]);
    expect(run.steps.map((step) => step.kind)).toEqual(["agent", "model", "tool", "approval"]);
    expect(run).toMatchObject({ waitingMs: 2000, usage: { input: 1500 } });
    expect(run.steps[2].error.message).toBe("ENOENT");
  });
});

describe("Codex", () => {
  const prompt = (at) => [at, "codex.user_prompt", { prompt: `asked at ${at}` }];

  it("starts a run at each prompt, and closes the one before", () => {
    const records = codex([prompt(0), ...codexCall(30), prompt(1000), ...codexCall(1030), ...codexCall(1200)]);
    const runs = runsOf(records, { quiet: false });
    expect(runs.map((run) => [stepsOf(run, "model").length, run.ending])).toEqual([
      [1, "normal"],
      [2, "open"],
    ]);
    expect(runs[1].steps[0].input).toBe("asked at 1000");
    expect(runs[0].id).not.toBe(runs[1].id);
  });

  it("takes a stream that breaks for one failed call, however often it says so", () => {
    const broke = (at) => [at, "codex.sse_event", { "error.message": "stream disconnected before completion" }];
    const run = runOf(codex([prompt(0), codexCall(30)[0], broke(60), broke(61), ...codexCall(200)]));
    expect(stepsOf(run, "model").map((call) => call.error !== null)).toEqual([true, false]);
  });

  it("reads the event's name from its attribute, and keeps a conversation together whatever its trace ids", () => {
    const records = codex([prompt(0), ...codexCall(30)]).map((record, index) => {
      record.attributes.set("event.name", record.eventName || record.attributes.text("event.name"));
      return { ...record, eventName: "event otel/src/events.rs:12", traceId: String(index).repeat(32) };
    });
    expect(runOf(records)).toMatchObject({ agent: "codex", usage: { input: 1500 } });
  });

  const command = (at, output) => [
    at,
    "codex.tool_result",
    { tool_name: "exec_command", call_id: `c${at}`, arguments: { cmd: "cat notes" }, success: "true", output },
  ];

  it.each([
    [
      "Chunk ID: 4be1\nWall time: 0.2 seconds\nProcess exited with code 2\nOriginal token count: 3\nOutput:\nno",
      "Process exited with code 2\nno",
    ],
    ["Exit code: 127\nWall time: 0 seconds\nOutput:\nno", "Exit code: 127\nno"],
    ['{"output":"no","metadata":{"exit_code":1,"duration_seconds":0.1}}', "Exit code: 1\nno"],
    ["Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n", undefined],
    [
      "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\nError: in a log\nProcess exited with code 1",
      undefined,
    ],
  ])("reads the exit code in %j", (output, message) => {
    const run = runOf(codex([prompt(0), command(100, output), ...codexCall(200)]));
    expect([stepsOf(run, "tool")[0].error?.message, labelsOf(run)]).toEqual([message, message ? ["tool_error"] : []]);
  });

  it("finds a loop whose results differ only in their chunk id and time", () => {
    const labels = (text) => {
      const output = (i) =>
        `Chunk ID: a${i}\nWall time: 0.${i} seconds\nProcess exited with code 0\nOutput:\n${text(i)}`;
      return labelsOf(runOf(codex([prompt(0), ...times(5, (at, i) => [command(at, output(i))]), ...codexCall(9000)])));
    };
    expect([labels(() => "same"), labels((i) => `line ${i}`)]).toEqual([["loop"], []]);
  });

  it("keeps the chunks of a stream out of the trace", () => {
    expect(codex(codexCall(0)).map((record) => assignTraceId(record) !== "")).toEqual([true, false, false, true]);
  });

  it("tells a person's approval from a setting's", () => {
    const decided = (at, decision, source) => [at, "codex.tool_decision", { tool_name: "shell", decision, source }];
    const run = runOf(codex([prompt(0), decided(1, "approved", "Config"), decided(2, "denied", "User")]));
    expect(stepsOf(run, "approval")).toMatchObject([
      { decision: "approved", byPerson: false },
      { decision: "refused", byPerson: true },
    ]);
  });
});

describe("Gemini CLI", () => {
  const MAIN = { prompt_id: "s1########0", role: "main" };
  const usage = { duration_ms: 90, input_token_count: 10, output_token_count: 1, finish_reasons: ["stop"] };
  /** Each request is logged inside a span that is a trace of its own. A streamed response is logged outside it. */
  function call(at, { closing = "api_response", shared = MAIN, ...attributes } = {}) {
    const traceId = String(at).padStart(32, "0");
    const [request, response] = geminiCli([
      [at, "gemini_cli.api_request", shared],
      [at + 90, `gemini_cli.${closing}`, { ...shared, ...(closing === "api_response" && usage), ...attributes }],
    ]);
    const span = plainSpan(`span${at}`, {
      traceId,
      parent: "",
      scope: "gemini-cli",
      attributes: { "gen_ai.operation.name": "llm_call", "gen_ai.request.model": "gemini-2.5-pro" },
    });
    return [span, { ...request, traceId }, { ...response, traceId: closing === "api_error" ? traceId : "" }];
  }
  const prompt = (at, shared = MAIN) => geminiCli([[at, "gemini_cli.user_prompt", shared]]);

  it("makes one run of a turn's many traces, which a 429 that was retried does not fail", () => {
    const limited = { closing: "api_error", duration_ms: 90, status_code: 429, error: "Resource has been exhausted" };
    const run = runOf([...prompt(0), ...call(100, limited), ...call(2000)]);
    expect(stepsOf(run, "model").map(({ error }) => error?.status)).toEqual([429, undefined]);
    expect(evaluateRun(run, { policy: policySchema.parse({}) })).toMatchObject({ ending: "normal", failed: false });
  });

  it("puts the calls of sub-agents into the turn that started them", () => {
    const [second, subAgent] = [{ prompt_id: "s1########1" }, { prompt_id: "investigator-x1#0", role: "subagent" }];
    const runs = runsOf(
      [
        prompt(0),
        call(100),
        call(300, { shared: subAgent }),
        prompt(1000, second),
        call(1100, { shared: second }),
      ].flat(),
    );
    expect(runs.map((run) => stepsOf(run, "model").map(({ agent }) => agent))).toEqual([
      ["gemini-cli", "subagent"],
      ["gemini-cli"],
    ]);
  });

  it("counts a call once whose response names another model than its request", () => {
    expect(stepsOf(runOf([...prompt(0), ...call(100, { model: "gemini-2.5-pro-002" })]), "model")).toHaveLength(1);
  });

  it("labels a loop that it found itself, even without content", () => {
    const [detected] = geminiCli([
      [500, "loop_detected", { prompt_id: "", loop_type: "consecutive_identical_tool_calls" }],
    ]);
    const run = runOf([...prompt(0), ...call(100), { ...detected, scope: { name: "gemini-cli", version: "" } }]);
    expect(findingsOf(run)).toMatchObject([{ label: "loop", severity: "error" }]);
  });

  it("reads the decision that a tool call reports", () => {
    const call = { function_name: "replace", decision: "reject", success: false };
    expect(runOf(geminiCli([[0, "gemini_cli.tool_call", call]])).steps).toMatchObject([
      { kind: "approval", name: "replace", decision: "refused", byPerson: true },
      { kind: "tool", error: null },
    ]);
  });

  it("does not count the conventions' copy of a response", () => {
    const [response] = geminiCli([[0, "gemini_cli.api_response", { input_token_count: 10, output_token_count: 1 }]]);
    const copy = log({
      service: "gemini-cli",
      eventName: "gen_ai.client.inference.operation.details",
      attributes: { "gen_ai.usage.input_tokens": 10 },
    });
    expect(runOf([response, copy].map((record) => ({ ...record, traceId: TRACE }))).usage.input).toBe(10);
  });
});
