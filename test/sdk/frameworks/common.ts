/** What must hold under every framework. Each framework's test file supplies the few lines that drive it. */
import { trace } from "@opentelemetry/api";
import { expect, test } from "vitest";
import { z } from "zod";
import { run, tool } from "../../../sdk/src/index.ts";
import { call, turns } from "../support/script.ts";

export const QUERY = z.object({ query: z.string() });

const found = ({ query }) => `found ${query}`;
const broken = () => {
  throw new RangeError("the index is corrupt");
};
const LOOKUPS = turns(...["a", "b", "c", "d", "e"].map((query) => call("lookup", { query })));
export const REFUND = turns(call("refund"));

/** Each step as `kind name`, and for a model call its agent. */
export const outline = ({ steps }) =>
  steps.map((step) => (step.kind === "model" ? `model by ${step.step_agent}` : `${step.kind} ${step.name}`));

/**
 * `ask(prompt, { name, tools, thread, stream, maxSteps, signal })` runs an agent and gives its answer. `tools` maps names
 * to functions. `pause(prompt, options)` runs one whose tool `refund` needs approval, and gives a function that decides.
 */
export function testCommonUses(sdk, { ask, pause, redactsErrors = false, endsStreamsSilently = false }) {
  const finder = (prompt, options) => ask(prompt, { name: "finder", tools: { lookup: found }, ...options });

  for (const stream of [false, true]) {
    const how = stream ? "streamed" : "plain";

    test(`${how}: an agent is one run with its name, thread and tool spans`, async () => {
      const result = await sdk.record(() => finder(turns(call("lookup")), { stream, thread: "thread-7" }));
      expect(result.value).toBe("Hello.");
      expect(result.runs).toMatchObject([
        { agent: "finder", conversation_id: "thread-7", ending: "normal", labels: [], input_tokens: 200 },
      ]);
      expect(outline(result)).toEqual(["agent finder", "model by finder", "tool lookup", "model by finder"]);
      const span = result.spans.find(
        ({ attributes }) => attributes["runlight.framework"] && attributes["gen_ai.tool.name"],
      );
      expect(span.attributes).toMatchObject({
        "gen_ai.tool.call.arguments": '{"query":"a"}',
        "gen_ai.tool.call.result": "found a",
      });
      expect(result.tools).toMatchObject([{ duration_ms: expect.any(Number) }]);
    });

    test(`${how}: the step limit ends the run`, async () => {
      const { runs } = await sdk.record(() => finder(LOOKUPS, { stream, maxSteps: 3 }));
      expect(runs).toMatchObject([{ ending: "limit", labels: ["step_limit"], model_calls: 3 }]);
    });

    test(`${how}: parallel calls of an agent as a tool stay apart`, async () => {
      const calls = ["lookup 300", "lookup 500"].map((query) => ({ name: "delegate", args: { query } }));
      const tools = { delegate: ({ query }) => finder(query, { stream }) };
      const result = await sdk.record(() => ask(turns({ calls }), { name: "planner", tools, stream }));
      expect(result.runs).toMatchObject([{ agent: "planner", labels: [], model_calls: 6, tool_calls: 4 }]);
      const below = (step) => result.steps.filter((other) => other.parent_step_id === step.step_id);
      const tokens = result.tools
        .filter(({ name }) => name === "delegate")
        .map((step) => below(below(step)[0]).flatMap((inner) => inner.input_tokens ?? []));
      expect(tokens.map(String).sort()).toEqual(["300,300", "500,500"]);
    });

    test(`${how}: a provider that fails after a tool fails the run`, async () => {
      const rejected = { status: 400, body: { error: { message: "Bad value" } } };
      const { runs } = await sdk.record(() => finder(turns(call("lookup"), rejected), { stream }));
      expect(runs).toMatchObject([{ agent: "finder", ending: "error", model_calls: 2, tool_calls: 1 }]);
    });

    test.each([
      ["cancelled", undefined],
      ["cancelled", "the user left"],
      ["error", new DOMException("The operation was aborted due to timeout", "TimeoutError")],
    ])(`${how}: an abort during a tool ends the run as %s (%s)`, async (ending, reason) => {
      const controller = new AbortController();
      const tools = { lookup: () => controller.abort(reason) ?? "too late" };
      const { runs } = await sdk.record(() => finder(LOOKUPS, { stream, tools, signal: controller.signal }));
      // OpenAI Agents ends a stream without an error, whatever the reason.
      const isSilent = stream && endsStreamsSilently;
      expect(runs).toMatchObject([{ ending: isSilent ? "cancelled" : ending, model_calls: 1 }]);
    });

    test(`${how}: a run that needs approval waits`, async () => {
      const result = await sdk.record(() => pause(REFUND, { stream }).then(() => {}));
      expect(result.runs).toMatchObject([{ agent: "support", ending: "waiting", labels: [], tool_calls: 1 }]);
      expect(result.ofKind("approval")).toMatchObject([{ name: "refund", outcome: "pending" }]);
    });

    test.each(["approved", "refused"])(`${how}: a call that was %s continues the same run`, async (decision) => {
      const result = await sdk.record(async () => (await pause(REFUND, { stream }))(decision === "approved"));
      expect(result.error).toBeUndefined();
      expect(result.runs).toMatchObject([{ ending: "normal", labels: [], model_calls: 2, tool_calls: 1 }]);
      expect(result.ofKind("approval")).toMatchObject([{ outcome: decision }]);
    });
  }

  test("concurrent runs stay apart, even if the server repeats call ids", async () => {
    const inputs = [110, 120, 130];
    const { runs } = await sdk.record(() =>
      Promise.all(inputs.map((input) => finder(`samecallid ${input}`, { thread: `t${input}` }))),
    );
    expect(runs).toMatchObject(
      inputs.map((input) => ({ conversation_id: `t${input}`, input_tokens: input * 2, tool_calls: 1 })),
    );
  });

  test("a call after the agent has ended is a run of its own", async () => {
    const { runs } = await sdk.record(() => finder("lookup").then(() => sdk.ask("hello 70")));
    expect(runs.map((row) => row.input_tokens).sort()).toEqual([200, 70]);
  });

  test("a retried call is two attempts in one run", async () => {
    const { runs } = await sdk.record(() => finder("busymidway"));
    expect(runs).toMatchObject([{ ending: "normal", labels: ["capacity_error"], model_calls: 3, tool_calls: 1 }]);
  });

  test("a tool's exception is on its step, also if the model is told of it", async () => {
    const { runs, tools } = await sdk.record(() => finder("lookup", { tools: { lookup: broken } }));
    expect(runs).toMatchObject([{ ending: "normal", labels: ["tool_error"] }]);
    const thrown = { error_type: "RangeError", error_message: "the index is corrupt" };
    expect(tools).toMatchObject([redactsErrors ? { error_message: expect.stringContaining("redacted") } : thrown]);
  });

  test.each([
    ["invalid_arguments", call("lookup", { query: 7 })],
    ["unknown_tool", call("teleport")],
  ])("a call with the fault %s counts once", async (label, reply) => {
    const { runs } = await sdk.record(() => finder(turns(reply)));
    expect(runs).toMatchObject([{ tool_calls: 1, labels: [label] }]);
  });

  test("inside run(), an agent of the same name and a wrapped tool count once", async () => {
    const tools = { lookup: tool("lookup", { approve: () => true }, found) };
    const result = await sdk.record(() => run({ agent: "finder" }, () => finder("lookup", { tools, thread: "t" })));
    expect(result.runs).toMatchObject([{ conversation_id: "t", ending: "normal", labels: [] }]);
    expect(outline(result).sort().join()).toBe(
      "agent finder,approval lookup,model by finder,model by finder,tool lookup",
    );
  });

  test("inside run(), another agent is a sub-agent and keeps the run's limits", async () => {
    const options = { agent: "desk", limits: { steps: 1 }, enforce: true };
    const result = await sdk.record(() => run(options, () => finder(LOOKUPS)));
    expect(result.error).toMatchObject({ name: "LimitError" });
    expect(result.runs).toMatchObject([{ agent: "desk", ending: "limit", input_tokens: 100 }]);
    expect(result.calls[0]).toMatchObject({ step_agent: "finder" });
  });

  test("inside tool(), an agent is a sub-agent", async () => {
    const delegate = tool("lookup", () => finder("lookup"));
    const result = await sdk.record(() => run({ agent: "desk" }, () => sdk.agent("lookup", delegate)));
    expect(result.runs).toMatchObject([{ agent: "desk", labels: [], model_calls: 4, tool_calls: 2 }]);
    expect(result.calls.map((step) => step.step_agent)).toEqual(["desk", "finder", "finder", "desk"]);
  });

  test("under a server's spans, each agent is a run, and a resumption joins the run of an earlier request", async () => {
    const inRequest = (work) =>
      trace.getTracer("server").startActiveSpan("POST /chat", (span) => work().finally(() => span.end()));
    const { runs } = await sdk.record(async () => {
      const [decide] = await inRequest(() => Promise.all([pause(REFUND, {}), finder("lookup")]));
      await inRequest(() => decide(true));
    });
    const whole = { ending: "normal", model_calls: 2, tool_calls: 1 };
    expect(runs).toMatchObject(["finder", "support"].map((agent) => ({ agent, ...whole })));
  });
}

/** A result in the shape of MCP, whose text does not look like an error. */
export const MCP_FAILURE = { isError: true, content: [{ type: "text", text: "The shelf is empty" }] };
