import { setTimeout as sleep } from "node:timers/promises";
import { trace } from "@opentelemetry/api";
import { generateText, stepCountIs } from "ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import * as runlight from "../../sdk/src/index.ts";
import { CLIENTS, vercelChat } from "./support/clients.ts";
import { useSdk } from "./support/recording.ts";

const { feedback, route, run, tool, verify } = runlight;
const sdk = useSdk();
const query = z.object({ query: z.string() });

describe.concurrent("run", () => {
  test("records what it is told, and gives its function the run's id", async () => {
    const options = { agent: "support", taskId: "t-1", trial: 2, userId: "u-1", conversationId: "c-1", release: "v9" };
    const { value, runs } = await sdk.record(() => run(options, async ({ id }) => (await sdk.agent("lookup")) && id));
    expect(runs).toMatchObject([
      {
        ...{ run_id: value, trace_id: value, agent: "support", task_id: "t-1", trial: 2, release: "v9" },
        ...{ user_id: "u-1", conversation_id: "c-1", model_calls: 2, tool_calls: 1, ending: "normal" },
      },
    ]);
  });

  test("gives the run its attributes, and leaves out those that it must not send", async () => {
    const good = { "tenant.id": "acme", seats: 12, beta: false, "crm.api_key": "hunter2-hunter2" };
    const bad = { nested: { a: 1 }, missing: undefined, long: "x".repeat(257), "runlight.source": "trial" };
    const { runs } = await sdk.record(() =>
      run({ agent: "lead", attributes: { ...good, ...bad } as never }, () =>
        run({ agent: "helper", attributes: { "tenant.id": "other", inner: 1 } }, () => sdk.ask("work")),
      ),
    );
    const attributes = { "tenant.id": "acme", seats: "12", beta: "false", "crm.api_key": "[masked:key]" };
    expect(runs).toMatchObject([{ attributes, source: "live", flaws: [] }]);
    for (const key of [...Object.keys(bad), "inner"]) expect(runs[0].attributes).not.toHaveProperty([key]);
    expect(() => run({ agent: "a", attributes: new Map() as never }, () => 1)).toThrow("attributes must be an object");
  });

  test("returns and throws what its function does, without a promise if it makes none", async () => {
    const thrown = new RangeError("no such order");
    const { runs } = await sdk.record(async () => {
      expect(run({ agent: "a" }, () => 7)).toBe(7);
      await expect(run({ agent: "b" }, () => Promise.reject(thrown))).rejects.toBe(thrown);
    });
    expect(runs.map(({ ending }) => ending)).toEqual(["normal", "error"]);
  });

  test("sends the stack of what its function throws, with the cause", async () => {
    const readOrder = () => JSON.parse("{");
    const { runs } = await sdk.record(() =>
      run({ agent: "crasher" }, async () => {
        try {
          readOrder();
        } catch (cause) {
          throw new RangeError("no order", { cause });
        }
      }),
    );
    const [{ label, exception }] = (await sdk.collector.get(`/api/v1/runs/${runs[0].run_id}`)).findings;
    expect([label, exception.type, exception.frames[0].function]).toEqual([
      "unexplained_failure",
      "RangeError",
      "readOrder",
    ]);
    expect(exception.stack).toMatch(/^RangeError: no order\n.*\nCaused by: SyntaxError/s);
    const { stdout } = await sdk.collector.cli("show", runs[0].run_id);
    expect(stdout).toMatch(/! unexplained_failure .*\n +at readOrder \(.*helpers\.test\.ts:\d+\)/);
  });

  test("inside another is a sub-agent of the same run", async () => {
    const { value, runs, calls } = await sdk.record(() =>
      run({ agent: "lead" }, async (outer) => {
        await sdk.ask("plan");
        return run({ agent: "helper" }, async (inner) => (await sdk.ask("work")) && [outer.id, inner.id]);
      }),
    );
    expect(runs).toMatchObject([{ agent: "lead", run_id: value[0] }]);
    expect(value[1]).toBe(value[0]);
    expect(calls.map((call) => call.step_agent)).toEqual(["lead", "helper"]);
  });

  test("keeps concurrent runs apart under one span of the application, each with its own id", async () => {
    const one = (agent) =>
      run({ agent }, async ({ id }) => {
        await run({ agent: "helper" }, () =>
          CLIENTS["Vercel AI SDK with its own spans"].agent(sdk.provider.url, "lookup"),
        );
        return id;
      });
    const { value, runs } = await sdk.record(() =>
      trace
        .getTracer("app")
        .startActiveSpan("batch", (span) => Promise.all([one("a"), one("b")]).finally(() => span.end())),
    );
    expect(runs.map((row) => [row.run_id, row.model_calls, row.tool_calls])).toEqual(value.map((id) => [id, 2, 1]));
    expect(runs[0].trace_id).toBe(runs[1].trace_id);
  });

  test("only labels a limit or a tool outside the list, unless it is told to enforce them", async () => {
    const options = { agent: "loose", limits: { tokens: 150 }, allowedTools: ["search"] };
    const { value, runs } = await sdk.record(() => run(options, () => sdk.agent("lookup")));
    expect(value).toBe("Hello.");
    expect(runs[0].labels).toEqual(expect.arrayContaining(["budget_exceeded", "forbidden_tool"]));
  });

  test.each([
    ["steps", { steps: 2 }],
    ["tokens", { tokens: 200 }],
    ["cost", { costUsd: 0.0005 }],
  ])("stops at its limit on %s, also inside a sub-agent", async (limit, limits) => {
    const prompt = `loop until the limit on ${limit}`;
    const { error, runs } = await sdk.record(() =>
      run({ agent: "strict", limits, enforce: true }, () => run({ agent: "helper" }, () => sdk.agent(prompt))),
    );
    expect(error).toBeInstanceOf(runlight.LimitError);
    expect(error.limit).toBe(limit);
    expect(sdk.provider.requests.filter(({ body }) => body.messages?.[0].content === prompt)).toHaveLength(2);
    expect(runs).toMatchObject([{ ending: "limit", failed: true, model_calls: 2 }]);
  });

  test("stops at its limit on time, and aborts its signal", async () => {
    const options = { agent: "hasty", limits: { durationMs: 50 }, enforce: true };
    const { error, runs } = await sdk.record(() => run(options, ({ signal }) => sdk.ask("slow", {}, { signal })));
    expect(error).toMatchObject({ name: "LimitError", limit: "duration" });
    expect(runs).toMatchObject([{ ending: "limit", model_calls: 1 }]);
  });

  test("lets no tool outside its list run, wrapped or not", async () => {
    const work = vi.fn();
    const options = { agent: "fenced", allowedTools: ["search"], enforce: true };
    const { value, runs } = await sdk.record(() =>
      Promise.allSettled([
        run(options, () => sdk.agent("lookup", work)),
        run(options, async () => tool("wipe", work)()),
      ]),
    );
    expect(value.map(({ reason }) => [reason instanceof runlight.ToolNotAllowedError, reason.tool])).toEqual([
      [true, "lookup"],
      [true, "wipe"],
    ]);
    expect(work).not.toHaveBeenCalled();
    for (const { labels, failed } of runs) expect([labels.includes("forbidden_tool"), failed]).toEqual([true, true]);
  });
});

describe.concurrent("tool", () => {
  test("joins the bare loop that asked for it, as one step with its arguments and result", async () => {
    const lookup = tool("lookup", { parameters: query, effect: "read" }, async (args) =>
      sleep(5, { found: args.query }),
    );
    const { runs, tools, spans } = await sdk.record(() =>
      Promise.all([1, 2].map((n) => sdk.agent(`lookup ${n}00`, lookup))),
    );
    expect(runs.map((row) => [row.input_tokens, row.tool_calls])).toEqual([
      [200, 1],
      [400, 1],
    ]);
    expect(tools.map((step) => [step.effect, step.duration_ms > 0])).toEqual(Array(2).fill(["read", true]));
    const { attributes } = spans.find(
      (span) => span.trace_id === runs[1].trace_id && span.name === "execute_tool lookup",
    );
    expect(attributes["gen_ai.tool.call.arguments"]).toBe('{"query":"lookup 200"}');
    expect(attributes["gen_ai.tool.call.result"]).toBe('{"found":"lookup 200"}');
  });

  test("is one step, not two, inside the Vercel AI SDK's own tool span", async () => {
    const tools = { lookup: { inputSchema: query, execute: tool("lookup", { effect: "write" }, () => "done") } };
    const request = { prompt: "lookup", tools, stopWhen: stepCountIs(3), experimental_telemetry: { isEnabled: true } };
    const recorded = await sdk.record(() => generateText({ model: vercelChat(sdk.options), ...request }));
    expect(recorded.tools).toMatchObject([{ name: "lookup", effect: "write" }]);
  });

  test("passes on `this`, further arguments, parsed defaults and errors", async () => {
    const thrown = new Error("the warehouse is down");
    const shop = {
      stock: 3,
      count: tool("count", { parameters: z.object({ by: z.number().default(2) }) }, function ({ by }, extra) {
        return this.stock * by + extra;
      }),
    };
    const { runs } = await sdk.record(() =>
      run({ agent: "shop" }, async () => {
        expect(shop.count({}, 1)).toBe(7);
        await expect(tool("fetch_stock", () => Promise.reject(thrown))()).rejects.toBe(thrown);
      }),
    );
    expect(runs[0].labels).toEqual(["tool_error"]);
  });

  test("records the fields that break its schemas, and stops the call only if told to", async () => {
    const options = {
      parameters: z.object({ order: z.object({ id: z.string() }) }),
      returns: z.object({ ok: z.boolean() }),
    };
    const work = vi.fn(() => ({ ok: "yes" }));
    const { spans, runs } = await sdk.record(() =>
      run({ agent: "checked" }, () => {
        expect(tool("lenient", options, work)({ order: { id: 5 } })).toEqual({ ok: "yes" });
        expect(() => tool("strict", { ...options, enforce: true }, work)({ order: {} })).toThrow(runlight.SchemaError);
      }),
    );
    expect(work).toHaveBeenCalledOnce();
    expect(spans.find((span) => span.name === "execute_tool lenient").attributes).toMatchObject({
      "runlight.tool.invalid_arguments": '["order.id"]',
      "runlight.tool.invalid_result": '["ok"]',
    });
    expect(runs[0].labels).toContain("invalid_arguments");
  });

  test("takes any Standard Schema, also one that answers later", async () => {
    const issues = [{ message: "too large", path: [{ key: "amount" }] }];
    const parameters = { "~standard": { version: 1, vendor: "test", validate: async () => ({ issues }) } };
    const { error } = await sdk.record(() => tool("pay", { parameters, enforce: true }, () => {})({ amount: 9 }));
    expect(error).toMatchObject({ paths: ["amount"], message: 'Invalid arguments for "pay": amount: too large' });
  });

  test("records values that JSON cannot hold, and leaves bytes out", async () => {
    const result = { big: 1n, bytes: Buffer.alloc(9), set: new Set([1]), twice: [query.def.type, query.def.type] };
    result.self = result;
    const { value, spans } = await sdk.record(() => tool("odd", () => result)());
    expect(value).toBe(result);
    expect(
      JSON.parse(spans.find((span) => span.name === "execute_tool odd").attributes["gen_ai.tool.call.result"]),
    ).toEqual({
      ...{ big: "1", bytes: "[9 bytes omitted]", set: [1], twice: ["object", "object"], self: "[circular]" },
    });
  });
});

describe.concurrent("an approval", () => {
  test("shows the run as waiting without a flush, then records who decided and how long it took", async () => {
    let decide;
    const approve = () => new Promise((resolve) => (decide = resolve));
    const lookup = tool("lookup", { approve, effect: "write" }, () => "done");
    const { value, runs, ofKind, tools } = await sdk.record(() => {
      const running = run({ agent: "gated", userId: "u-7" }, () => sdk.agent("lookup", lookup));
      const shown = async () => (await sdk.stored("attributes['user.id'] = 'u-7'")).runs;
      return vi
        .waitFor(async () => expect(await shown()).toMatchObject([{ agent: "gated", ending: "waiting" }]), 20_000)
        .then(() => decide({ approved: true, decider: "on-call" }) ?? running);
    });
    expect(value).toBe("Hello.");
    expect(runs).toMatchObject([{ ending: "normal", labels: [] }]);
    expect(ofKind("approval")).toMatchObject([
      { name: "lookup", outcome: "approved", detail: expect.stringContaining("on-call") },
    ]);
    expect(runs[0].waiting_ms).toBeGreaterThan(tools[0].duration_ms);
  });

  test.each([false, { approved: false, decider: "on-call" }, "yes", undefined])(
    "of %j stops the call",
    async (decision) => {
      const work = vi.fn();
      const lookup = tool("lookup", { approve: () => decision }, work);
      const { error, runs, ofKind } = await sdk.record(() =>
        run({ agent: "gated" }, () => sdk.agent("lookup", lookup)),
      );
      expect(error).toBeInstanceOf(runlight.ApprovalRefusedError);
      expect(work).not.toHaveBeenCalled();
      expect(ofKind("approval")).toMatchObject([{ outcome: "refused" }]);
      expect(runs).toMatchObject([{ ending: "cancelled", failed: false }]);
    },
  );

  test("does not count toward the limit on time", async () => {
    const approve = async () => (await vi.advanceTimersByTimeAsync(3_600_000)) && true;
    const options = { agent: "patient", limits: { durationMs: 60_000 }, enforce: true };
    const recorded = await sdk.record(() => {
      vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
      return run(options, () => tool("pay", { approve }, () => "paid")()).finally(() => vi.useRealTimers());
    });
    expect(recorded).toMatchObject({ value: "paid", runs: [{ ending: "normal" }] });
  });
});

describe.concurrent("route", () => {
  const MODELS = ["gpt-4o", "gpt-4o-mini"];
  const asking = (prompt) => (model) => sdk.ask(prompt, { model }, { maxRetries: 0 });

  test("falls back when the provider is at fault, and records the choice and why", async () => {
    const { value, runs, calls, spans } = await sdk.record(() =>
      route(MODELS, asking("outage"), { reason: "best first" }),
    );
    expect(value.model).toBe("gpt-4o-mini");
    expect(runs).toMatchObject([{ ending: "normal", model_calls: 2 }]);
    expect(calls.map((call) => call.error_class)).toEqual(["overloaded", ""]);
    expect(spans.find((span) => span.name === "route").attributes).toMatchObject({
      "runlight.route.chosen": "gpt-4o-mini",
      "runlight.route.failed": '["gpt-4o"]',
      "runlight.route.reason": "best first; gpt-4o: overloaded",
    });
  });

  test("does not fall back on a bad request or on a fault in the caller's code, unless told to", async () => {
    const broken = vi.fn(() => JSON.parse("{"));
    const { value, calls } = await sdk.record(() =>
      Promise.allSettled([
        route(MODELS, asking("invalid")),
        route(MODELS, broken),
        route(MODELS, asking("invalid again"), { fallbackOn: ["bad_request"] }),
      ]),
    );
    expect(value.map(({ reason }) => reason.status ?? reason.name)).toEqual([400, "SyntaxError", 400]);
    expect(broken).toHaveBeenCalledOnce();
    expect(calls.map((call) => call.model).sort()).toEqual(["gpt-4o", "gpt-4o", "gpt-4o-mini"]);
  });

  test("around each call of a bare loop leaves it one run", async () => {
    const { runs, ofKind } = await sdk.record(async () => {
      const { message } = (await route(MODELS, asking("lookup"))).choices[0];
      const messages = [message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "nothing" }];
      await route([{ model: "gpt-4o" }], ({ model }) => sdk.ask("", { model, messages }));
    });
    expect(runs).toMatchObject([{ model_calls: 2, ending: "normal" }]);
    expect(ofKind("route")).toHaveLength(2);
  });
});

describe.concurrent("verify and feedback", () => {
  const before = { status: "open", credit: 0, updatedAt: new Date(0) };
  const expected = { ...before, status: "closed" };

  test("each kind of difference gets its label, and an ignored field none", async () => {
    const ends = { a: expected, b: before, c: { ...before, status: "lost" }, d: { ...expected, credit: 5 } };
    const check = (after) => ({ before, expected, after: { ...after, updatedAt: new Date() }, ignore: ["updatedAt"] });
    const { value, runs } = await sdk.record(() =>
      Promise.all(
        Object.entries(ends).map(([agent, after]) =>
          run({ agent }, async () => (await sdk.ask("hi")) && verify("closed", check(after))),
        ),
      ),
    );
    expect(value.map(({ passed }) => passed)).toEqual([true, false, false, false]);
    expect(value[3].differences).toEqual([{ path: "credit", kind: "extra_effect", before: 0, expected: 0, after: 5 }]);
    expect(runs.map((row) => [row.verdict, ...row.labels.sort()])).toEqual([
      ["pass"],
      ["fail", "false_success", "missing_effect"],
      ["fail", "false_success", "wrong_value"],
      ["fail", "extra_effect", "false_success"],
    ]);
  });

  test("a broken constraint and feedback reach a run later, by its id", async () => {
    const { runs } = await sdk.record(async () => {
      const id = await run({ agent: "judged" }, async (context) => (await sdk.ask("hi")) && context.id);
      verify("under the limit", false, { constraint: true, runId: id });
      feedback(id, { rating: 0.25, overridden: true, reviewMs: 1000, fixMs: 2000, switchMs: 3000 });
    });
    expect(runs).toMatchObject([
      { verdict: "fail", rating: 0.25, overridden: true, review_ms: 1000, fix_ms: 2000, switch_ms: 3000 },
    ]);
    expect(runs[0].labels).toContain("constraint_violation");
  });
});

test.concurrent.each([
  [() => run({}, () => {}), "run needs an agent's name"],
  [() => run({ agent: "a", limits: { cost: 1 } }, () => {}), "limits.cost is not one of steps, tokens, costUsd"],
  [() => run({ agent: "a", limits: { steps: -1 } }, () => {}), "limits.steps must be a number"],
  [() => tool("t", { parameters: { type: "object" } }, () => {}), "parameters must be a Standard Schema"],
  [() => tool("t", { effect: "delete" }, () => {}), 'effect must be "read" or "write"'],
  [() => route([], () => {}), "at least one candidate"],
  [() => verify("done", Promise.resolve(true)), "a boolean or { before, after, expected }"],
  [() => feedback("id", { rating: 5 }), "rating must be a number from 0 to 1"],
  [() => feedback(undefined, { rating: 1 }), "needs the id"],
  [() => runlight.configure({ redact: /x/ }), "redact must be a function"],
])("a wrong argument is named: %#", async (call, message) => {
  await expect(async () => call()).rejects.toThrow(message);
});
