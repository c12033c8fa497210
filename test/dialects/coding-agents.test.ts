import { describe, expect, it } from "vitest";
import { assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { log } from "../support/records.ts";
import { runOf, runsOf, stepsOf } from "../support/runs.ts";
import { plainSpan, TRACE } from "../support/trace-builder.ts";
import { CLAUDE_CALL, claude, codex, codexCall, geminiCli } from "./written-cases.ts";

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
