import "../../../sdk/src/register.ts";
import { createOpenAI } from "@ai-sdk/openai";
import * as ai from "ai";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { aiSdkTelemetry, tool } from "../../../sdk/src/index.ts";
import { user, useSdk } from "../support/recording.ts";
import { call, say, turns } from "../support/script.ts";
import { MCP_FAILURE, outline, QUERY, testCommonUses } from "./common.ts";

const sdk = useSdk();
const IS_VERSION_7 = "registerTelemetry" in ai;

/** Whether the AI SDK's own spans are on. */
let isEnabled: boolean | undefined;

const model = () => createOpenAI(sdk.options)("gpt-4o");
const toolOf = (execute, more) => ai.tool({ inputSchema: QUERY, execute, ...more });
const nothing = () => "nothing";

async function generate({ name, thread, stream, maxSteps = 9, signal, ...more }) {
  const identity = thread && { sessionId: thread };
  const telemetry = { isEnabled, functionId: name, metadata: identity, includeRuntimeContext: { sessionId: true } };
  const request = {
    ...{ model: model(), stopWhen: ai.stepCountIs(maxSteps), abortSignal: signal },
    ...{ experimental_telemetry: telemetry, runtimeContext: identity },
    // The application's own listeners run before the SDK's.
    ...{ experimental_onStart: nothing, experimental_onStepStart: nothing, experimental_onToolCallStart: nothing },
    ...more,
  };
  if (!stream) return ai.generateText(request);
  const result = ai.streamText({ ...request, onError() {} });
  for await (const _ of result.textStream);
  return result;
}

async function ask(prompt, { tools, ...options }) {
  const definitions = Object.entries(tools).map(([name, execute]) => [name, toolOf(execute)]);
  return (await generate({ prompt, tools: Object.fromEntries(definitions), ...options })).text;
}

const messagesOf = async (result) => (await result.responseMessages) ?? (await result.response).messages;

async function pause(prompt, options) {
  const request = { name: "support", tools: { refund: toolOf(() => "done", { needsApproval: true }) }, ...options };
  const result = await generate({ ...request, prompt });
  const { approvalId } = (await result.content).find(({ type }) => type === "tool-approval-request");
  const history = [...user(prompt), ...(await messagesOf(result))];
  return (approved) => {
    const answer = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] };
    return generate({ ...request, messages: [...history, answer] });
  };
}

describe.concurrent("common uses", () => testCommonUses(sdk, { ask, pause }));

describe.concurrent("other uses", () => {
  test.each([
    ["the framework's tool", () => MCP_FAILURE],
    ["a wrapped tool", tool("lookup", () => MCP_FAILURE)],
  ])("an MCP result with isError from %s is a tool error", async (_, lookup) => {
    const { tools } = await sdk.record(() => ask("lookup", { tools: { lookup } }));
    expect(tools).toMatchObject([{ error_type: "tool_error", error_message: "The shelf is empty" }]);
  });

  test.each([
    ["the default of one step", { stopWhen: undefined }],
    ["a final tool", { stopWhen: [ai.stepCountIs(2), ai.hasToolCall("submit")] }],
  ])("a stop at %s is no limit", async (_, options) => {
    const tools = { lookup: nothing, submit: nothing };
    const { runs } = await sdk.record(() => ask(turns(call("lookup"), call("submit")), { tools, ...options }));
    expect(runs).toMatchObject([{ ending: "normal", labels: [] }]);
  });

  test.skipIf(IS_VERSION_7)("a step limit beside a final tool that was not called ends the run", async () => {
    const tools = { lookup: nothing, read: nothing, submit: nothing };
    const stopWhen = [ai.stepCountIs(2), ai.hasToolCall("submit")];
    const { runs } = await sdk.record(() => ask(turns(call("lookup"), call("read")), { tools, stopWhen }));
    expect(runs).toMatchObject([{ ending: "limit" }]);
  });

  test("an agent's default limit ends the run, also at a tool that is new", async () => {
    const lookups = Array.from({ length: 19 }, (_, index) => call("lookup", { query: `q${index}` }));
    const agent = new ai.ToolLoopAgent({ model: model(), tools: { lookup: toolOf(nothing), read: toolOf(nothing) } });
    const { runs } = await sdk.record(() => agent.generate({ prompt: turns(...lookups, call("read")) }));
    expect(runs).toMatchObject([{ ending: "limit", model_calls: 20 }]);
  });

  test("a loop that the application runs itself is one run", async () => {
    const { runs } = await sdk.record(async () => {
      const request = { tools: { lookup: toolOf(nothing) }, maxSteps: 1 };
      const first = await generate({ ...request, prompt: "lookup" });
      await generate({ ...request, messages: [...user("lookup"), ...(await messagesOf(first))] });
    });
    expect(runs).toMatchObject([{ ending: "normal", labels: [], model_calls: 2, tool_calls: 1 }]);
  });

  test.each([
    ["normal", '{"query":"a"}'],
    ["error", '{"query":7}'],
  ])("structured output ends as %s for %s", async (ending, text) => {
    const output = ai.Output.object({ schema: QUERY });
    const { runs } = await sdk.record(() => generate({ prompt: say({ text }), output }), { close: false });
    expect(runs).toMatchObject([{ ending, model_calls: 1 }]);
  });

  test("a call with no name and no tools is only its model call", async () => {
    const { spans } = await sdk.record(() => generate({ prompt: "hello" }));
    expect(spans).toMatchObject([{ name: "chat gpt-4o" }]);
  });

  test.runIf(IS_VERSION_7)("a call that lists its own integrations can list the SDK's", async () => {
    const telemetry = { functionId: "finder", integrations: [aiSdkTelemetry()] };
    const result = await sdk.record(() => ask("lookup", { tools: { lookup: nothing }, telemetry }));
    expect(outline(result)).toEqual(["agent finder", "model by finder", "tool lookup", "model by finder"]);
  });
});

test("a stream that the application stops reading is cancelled once it has been idle", async () => {
  const { runs } = await sdk.record(
    async () => {
      const timers = vi.spyOn(globalThis, "setTimeout");
      const tools = { lookup: toolOf(nothing) };
      const result = ai.streamText({
        model: model(),
        prompt: "hello",
        tools,
        experimental_transform: () => new TransformStream({ transform: () => new Promise(() => {}) }),
      });
      void result.textStream.getReader().read();
      const idleTimer = () => timers.mock.calls.find(([, delay]) => delay === 240_000)[0];
      (await vi.waitFor(idleTimer, 30_000))();
      timers.mockRestore();
    },
    { close: false },
  );
  expect(runs).toMatchObject([{ ending: "cancelled", model_calls: 1 }]);
});

describe("with the AI SDK's own telemetry on", () => {
  beforeAll(async () => {
    isEnabled = true;
    const name = "@ai-sdk/otel";
    if (IS_VERSION_7) ai.registerTelemetry(new (await import(name)).OpenTelemetry());
  });

  describe.concurrent("common uses", () => testCommonUses(sdk, { ask, pause }));
});
