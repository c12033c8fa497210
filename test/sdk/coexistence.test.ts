import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { ASK, installation, runApp, tool } from "./support/app.ts";
import { useRig } from "./support/rig.ts";

const rig = useRig();

const SETUPS = {
  "the API that the SDK uses": () => ({ folder: installation(["@opentelemetry"]) }),
  "the newest API on a current Node": (skip) => ({
    folder: installation([], { "@opentelemetry": join(tool("NEWEST_OTEL", skip), "node_modules/@opentelemetry") }),
    node: tool("CURRENT_NODE", skip),
  }),
};

const REGISTER = `await import("@runlight/sdk/register");`;

/** An application that samples only the spans named "kept", and keeps what it exports. */
const startProvider = (more = "") => `
  const exported = [];
  const keeper = { onStart() {}, onEnd: (span) => exported.push(span), async forceFlush() {}, async shutdown() {} };
  const sampler = { shouldSample: (_context, _traceId, name) => ({ decision: name.startsWith("kept") ? 2 : 0 }) };
  new NodeSDK({ sampler, spanProcessors: [keeper, ${more}], metricReaders: [], logRecordProcessors: [] }).start();`;

const application = (...start) => `
  import { trace } from "@opentelemetry/api";
  import { NodeSDK } from "@opentelemetry/sdk-node";
  ${ASK}
  ${start.join("\n")}
  const { run } = await import("@runlight/sdk");
  const ids = {};
  const under = (name, work) => tracer.startActiveSpan(name, async (span) => {
    ids[name] = span.spanContext();
    await work();
    span.end();
  });
  await under("kept", () => ask("confidential 100"));
  await under("dropped", () => ask("confidential 200"));
  await under("kept outer", () => run({ agent: "z" }, () => under("kept inner", () => ask("confidential 300"))));
  const own = exported.map((span) => [span.name, span.parentSpanContext?.spanId ?? null, span.attributes]);
  console.log(JSON.stringify({ ids, own }));`;

const TRACER = `const tracer = trace.getTracer("app");`;
const ORDERS = {
  before: application(startProvider(), REGISTER, TRACER),
  after: application(REGISTER, TRACER, startProvider()),
  "after and uses spanProcessor()": application(
    REGISTER,
    startProvider(`(await import("@runlight/sdk")).spanProcessor()`),
    TRACER,
  ),
};

let count = 0;
const launch = (setup, source, more) =>
  runApp(rig, { ...setup, service: `app-${++count}`, source, close: false, ...more });

describe.concurrent.each(Object.entries(SETUPS))("with %s", (_name, setUp) => {
  test.for(Object.keys(ORDERS))(
    "a provider that starts %s works as ever, and our spans keep their parents",
    async (order, { skip }) => {
      const { stdout, stderr, runs, spans, wire } = await launch(setUp(skip), ORDERS[order]);
      expect(stderr).toBe("");
      const { ids, own } = JSON.parse(stdout);
      expect(own).toEqual([
        ["kept", null, {}],
        ["kept inner", ids["kept outer"].spanId, {}],
        ["kept outer", null, {}],
      ]);
      expect(runs.map((run) => [run.trace_id, run.input_tokens, run.ending])).toEqual([
        [ids.kept.traceId, 100, "normal"],
        [ids.dropped.traceId, 200, "normal"],
        [ids["kept outer"].traceId, 300, "normal"],
      ]);
      const parents = spans.filter((span) => span.scope_name === "@runlight/sdk").map((span) => span.parent_span_id);
      expect(parents.slice(0, 3)).toEqual([ids.kept.spanId, ids.dropped.spanId, ids["kept outer"].spanId]);
      expect(spans.filter((span) => span.scope_name === "app")).toHaveLength(order.includes("spanProcessor") ? 3 : 0);
      expect(wire).not.toContain("process.command");
    },
  );

  test("where the application has no provider, a library's spans reach us", async ({ skip }) => {
    const source = `import "@runlight/sdk/register"; import { trace } from "@opentelemetry/api"; ${ASK}
      await trace.getTracer("library").startActiveSpan("left open", () => Promise.all([ask("a"), ask("b")]));`;
    const { runs, spans, stderr } = await launch(setUp(skip), source);
    expect(stderr).toBe("");
    expect(runs).toMatchObject([{ model_calls: 2, has_root: true }]);
    expect(spans.map((span) => span.name)).toContain("left open");
  });
});

test.concurrent("in a bundle with another version of the API, a provider that starts too late gets one warning", async ({
  skip,
}) => {
  const { folder, node } = SETUPS["the newest API on a current Node"](skip);
  const contents = `require("@runlight/sdk/register"); const { NodeSDK } = require("@opentelemetry/sdk-node"); ${startProvider()}`;
  buildSync({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    platform: "node",
    outfile: join(folder, "late.cjs"),
  });
  const { stderr, code } = await launch({ folder, node }, undefined, { file: "late.cjs" });
  expect(code).toBe(0);
  expect(stderr.trim().split("\n")).toEqual([
    expect.stringContaining("Start it before you import @runlight/sdk/register"),
  ]);
});

test.concurrent("under the application's provider, Anthropic's own spans neither split a loop nor count twice", async () => {
  const source = `
    import "@runlight/sdk/register";
    import Anthropic from "@anthropic-ai/sdk";
    import { NodeSDK } from "@opentelemetry/sdk-node";
    import { spanProcessor } from "@runlight/sdk";
    new NodeSDK({ serviceName: "named-in-code", spanProcessors: [spanProcessor()], metricReaders: [], logRecordProcessors: [] }).start();
    const { messages } = new Anthropic({ baseURL: process.env.PROVIDER, apiKey: "none" });
    const request = { model: "claude-haiku-4-5", max_tokens: 9, messages: [{ role: "user", content: "lookup" }] };
    const { content } = await messages.create(request);
    const result = { type: "tool_result", tool_use_id: content[0].id, content: "nothing" };
    request.messages.push({ role: "assistant", content }, { role: "user", content: [result] });
    await messages.create(request);`;
  const folder = installation(["@opentelemetry", "@anthropic-ai"]);
  const { runs } = await runApp(rig, { folder, service: "named-in-code", source, env: { OTEL_SERVICE_NAME: "" } });
  expect(runs).toMatchObject([{ model_calls: 2, input_tokens: 200, ending: "normal" }]);
});
