import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { read } from "../../src/dialects/read.ts";
import { annotationTargetOf, assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import { log } from "../support/records.ts";
import { recordings, runOf, runsOf, stepsOf } from "../support/runs.ts";
import {
  assistant,
  chat,
  event,
  plainSpan,
  root,
  system,
  T0,
  toolCalls,
  toolResult,
  user,
} from "../support/trace-builder.ts";
import { writtenCases } from "./written-cases.ts";

const usageOf = (counts, fields = {}) => {
  const attributes = Object.fromEntries(Object.entries(counts).map(([key, count]) => [`gen_ai.usage.${key}`, count]));
  return read(chat("call", { attributes, ...fields }), "recent").usage;
};

describe("token counts", () => {
  it.each(["cache_write.input_tokens", "cache_creation.input_tokens", "cache_creation_input_tokens"])(
    "finds cache writes under %s and does not add them to an input that holds them",
    (name) => expect(usageOf({ input_tokens: 100, [name]: 40 })).toMatchObject({ input: 100, cacheWrite: 40 }),
  );

  it("does not add reasoning to an output that holds it", () => {
    expect(usageOf({ output_tokens: 50, "reasoning.output_tokens": 30 })).toMatchObject({ output: 50, reasoning: 30 });
  });

  it("adds a part that is larger than its whole", () => {
    const counts = { input_tokens: 10, "cache_read.input_tokens": 900, output_tokens: 5, reasoning_tokens: 30 };
    expect(usageOf(counts)).toMatchObject({ input: 910, output: 35 });
  });

  it("adds the parts that the total shows were left out", () => {
    const counts = { input_tokens: 100, "cache_read.input_tokens": 40, output_tokens: 50, reasoning_tokens: 30 };
    expect(usageOf({ ...counts, total_tokens: 180 })).toMatchObject({ input: 100, output: 80 });
    expect(usageOf({ ...counts, total_tokens: 190 })).toMatchObject({ input: 140, output: 50 });
  });

  it.each(["@traceloop/instrumentation-anthropic", "@openlit/instrumentation-anthropic"])(
    "adds even a small cache to the input that %s reports",
    (scope) => {
      const attributes = { "gen_ai.provider.name": "anthropic", "gen_ai.usage.cache_read.input_tokens": 40 };
      expect(read(chat("call", { scope, attributes }), "recent").usage.input).toBe(140);
    },
  );

  it("takes counts of zero for unknown", () => {
    expect(usageOf({ input_tokens: 0, output_tokens: 0 })).toBeUndefined();
  });

  it.each([-5, 1e15, 2.5])("drops a count of %d and flags the run", (count) => {
    const run = runOf([root(), chat("call", { attributes: { "gen_ai.usage.input_tokens": count } })]);
    expect(run).toMatchObject({
      usage: { input: null, output: 10 },
      costUsd: null,
      unmeteredCalls: 1,
      flaws: ["bad_usage"],
    });
  });
});

describe("content", () => {
  const long = "x".repeat(2000);
  const tools = [{ type: "function", name: "search", description: long }];
  const later = [system(long), user("Hi"), toolCalls(["1", "search"]), toolResult("1", "found")];

  it("keeps only the last turn and a hash of the tools from a later call", () => {
    const attributes = { "gen_ai.tool.definitions": tools, "gen_ai.system_instructions": long };
    const observation = read(chat("call", { input: later, attributes }), "recent");
    expect(observation.input.map(({ role }) => role)).toEqual(["assistant", "tool"]);
    expect(JSON.stringify(observation).length).toBeLessThan(700);
  });

  it("flags messages that their sender cut short, and still reads the usage", () => {
    const run = runOf([root(), chat("call", { input: JSON.stringify(later).slice(0, 1500) })]);
    expect(run).toMatchObject({ flaws: ["cut_content"], usage: { input: 100 } });
    expect(stepsOf(run, "model")[0].input).toBeNull();
  });

  it("keeps what came of a span whose sender dropped attributes, and says so", () => {
    const attributes = {
      "openinference.span.kind": "LLM",
      "llm.input_messages.0.message.role": "user",
      "input.value": { messages: [user("first"), user("second")] },
      "output.value": { choices: [{ message: assistant("Done") }], usage: { prompt_tokens: 9, completion_tokens: 2 } },
    };
    const run = runOf([plainSpan("call", { parent: "", attributes, droppedAttributes: 40 })]);
    expect(run).toMatchObject({ flaws: ["dropped_attributes"], answer: "Done", usage: { input: 9, output: 2 } });
    expect(run.steps[0].input).toHaveLength(2);
  });

  it("takes the first of several choices", () => {
    const choices = ["A", "B"].map((text) => ({ ...assistant(text), finish_reason: "stop" }));
    expect(read(chat("call", { attributes: { "gen_ai.output.messages": choices } }), "recent").output.text).toBe("A");
  });

  it("keeps a model's own JSON answer as its text", () => {
    const { output, model } = read(chat("call", { attributes: { "gen_ai.completion": '{"model":"T"}' } }), "recent");
    expect([output.text, model]).toEqual(['{"model":"T"}', undefined]);
  });

  it("reads the details event of a span's own events", () => {
    const details = { "gen_ai.output.messages": [assistant("Hello")] };
    const events = [{ name: "gen_ai.client.inference.operation.details", attributes: details }];
    expect(read(chat("call", { events }), "recent").output.text).toBe("Hello");
  });

  it("makes one call of a request event and a response event that have no span", () => {
    const details = (at, attributes) =>
      event("gen_ai.client.inference.operation.details", {
        at,
        traceId: "",
        attributes: { "session.id": "s", ...attributes },
      });
    const events = [
      details(0, { "gen_ai.input.messages": [user("Hi")] }),
      details(80, { "gen_ai.output.messages": [assistant("Hello")] }),
    ];
    expect(runOf(events).steps).toMatchObject([{ input: [{ text: "Hi" }], output: { text: "Hello" }, durationMs: 80 }]);
  });

  it("reads the events array of Pydantic AI's first format", () => {
    const events = [
      { "event.name": "gen_ai.user.message", role: "user", content: "Hi" },
      { "event.name": "gen_ai.choice", index: 0, message: { role: "assistant", content: "Hello" } },
    ];
    const call = read(chat("call", { scope: "pydantic-ai", attributes: { events } }), "recent");
    expect(call).toMatchObject({ input: [{ text: "Hi" }], output: { text: "Hello" } });
  });
});

describe("a span that is no call", () => {
  it("stays none when baggage has copied the model's name to it", () => {
    const attributes = { "gen_ai.request.model": "gpt-4o", "gen_ai.system": "openai" };
    expect(read(plainSpan("db", { name: "SELECT orders", attributes }), "recent").kind).toBe("frame");
  });

  it("stays none when it only prepares a request", () => {
    const attributes = { "openinference.span.kind": "LLM", "llm.model_name": "gpt-4o" };
    expect(read(plainSpan("work", { name: "OpenAI._prepare_chat_with_tools", attributes }), "recent").kind).toBe(
      "frame",
    );
  });

  it("has not failed for an exception that it handled", () => {
    const events = [{ name: "exception", attributes: { "exception.type": "KeyError" } }];
    expect(read(plainSpan("work", { events }), "recent").error).toBeUndefined();
  });
});

describe("trace assignment", () => {
  const score = { "gen_ai.evaluation.name": "tone", "gen_ai.response.id": "r1" };

  it("gives a stray log no trace", () => expect(assignTraceId(log({ body: "started" }))).toBe(""));

  it("looks for the run of an annotation that is outside its trace", () => {
    const check = log({ attributes: { "runlight.kind": "check", "runlight.target.run_id": "run-7" } });
    expect(annotationTargetOf(check)).toEqual({ runId: "run-7" });
    expect(annotationTargetOf(log({ attributes: score }))).toEqual({ responseId: "r1" });
  });

  it("leaves every other record where it is", () => {
    expect(annotationTargetOf(event("gen_ai.evaluation.result", { spanId: "call", attributes: score }))).toBeNull();
    expect(annotationTargetOf(chat("call", { attributes: { "runlight.target.run_id": "run-7" } }))).toBeNull();
  });
});

describe("bad input", () => {
  const traces = [...recordings(), ...writtenCases()].map(({ records }) => records);
  const KEYS = ["role", "parts", "content", "type", "messages", "tool_calls", "function", "name", "id", "__proto__"];
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, -1, 1e308, "", "assistant", "tool", "tool_call", "text"),
      fc.array(tie("json"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...KEYS), tie("json"), { maxKeys: 4 }),
    ),
  }));
  const value = fc.oneof(
    json.map((one) => JSON.stringify(one)),
    fc.string(),
    fc.uint8Array().map(Buffer.from),
  );

  it("gives steps with sound numbers whatever the attributes of real records are replaced by", () => {
    const property = fc.property(
      fc.constantFrom(...traces),
      fc.infiniteStream(fc.option(value, { freq: 2 })),
      (records, values) => {
        const spoilt = records.map((record) => ({
          ...record,
          attributes: new Attributes([...record.attributes].map(([key, old]) => [key, values.next().value ?? old])),
        }));
        for (const step of runsOf(spoilt).flatMap((run) => run.steps)) {
          expect(typeof step.name).toBe("string");
          expect(step.startedAt).toBeGreaterThan(T0 - 1e11);
          for (const count of Object.values(step.usage ?? {})) expect(count === null || count >= 0).toBe(true);
        }
      },
    );
    fc.assert(property, { seed: 7, numRuns: 200 });
  });

  it("survives JSON nested deeper than the stack", () => {
    const deep = `[{"role":"tool","content":${"[".repeat(50_000)}${"]".repeat(50_000)}}]`;
    const run = runOf([root(), chat("call", { input: deep })]);
    expect(run).toMatchObject({ flaws: ["cut_content"], usage: { input: 100 } });
  });

  it("keeps a tool whose schema is nested deeper than the stack, without that schema", () => {
    const deep = `[{"name":"get","parameters":${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}}]`;
    expect(runOf([chat("call", { attributes: { "gen_ai.tool.definitions": deep } })]).steps[0].tools).toEqual([
      { name: "get" },
    ]);
  });
});
