/** The frameworks under the built SDK, each time in a new process. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { runlight, scratch } from "../../support/collector.ts";
import { installation, runApp } from "../support/app.ts";
import { listen, useRig } from "../support/rig.ts";

const rig = useRig();
const folder = installation(["@opentelemetry", "@openai", "@langchain", "@ai-sdk", "ai", "zod"]);

/** CommonJS, in which `prompt` is given to an agent of each framework in turn. */
const app = (prompt, { execute = '() => "a private result"', callbacks = "[]", before = "" } = {}) => `
  ${before}
  require("@runlight/sdk/register");
  const sdk = require("@runlight/sdk");
  const agents = require("@openai/agents");
  const { tool } = require("@langchain/core/tools");
  const { getConfig } = require("@langchain/langgraph");
  const { createReactAgent } = require("@langchain/langgraph/prebuilt");
  const { ChatOpenAI } = require("@langchain/openai");
  const { createOpenAI } = require("@ai-sdk/openai");
  const ai = require("ai");
  const { z } = require("zod");

  const [prompt, execute, schema] = [${JSON.stringify(prompt)}, ${execute}, z.object({ query: z.string() })];
  const client = { apiKey: "none", baseURL: process.env.PROVIDER + "/v1" };
  const definition = { name: "lookup", description: "Finds things" };
  agents.setTraceProcessors([]);
  const frameworks = {
    agents() {
      const tools = [agents.tool({ ...definition, parameters: schema, execute })];
      const runner = new agents.Runner({ modelProvider: new agents.OpenAIProvider(client) });
      return runner.run(new agents.Agent({ name: "agents", model: "gpt-4o", tools }), prompt, { maxTurns: 3 });
    },
    graph() {
      const llm = new ChatOpenAI({ model: "gpt-4o", apiKey: "none", configuration: client });
      const graph = createReactAgent({ name: "graph", llm, tools: [tool(execute, { ...definition, schema })] });
      return graph.invoke({ messages: [prompt] }, { recursionLimit: 6, callbacks: ${callbacks} });
    },
    vercel: () => ai.generateText({
      model: createOpenAI(client).chat("gpt-4o"),
      prompt,
      tools: { lookup: ai.tool({ inputSchema: schema, execute }) },
      stopWhen: ai.stepCountIs(3),
      experimental_telemetry: { functionId: "vercel" },
    }),
  };
  (async () => {
    for (const name of process.env.ONLY?.split(" ") ?? Object.keys(frameworks)) await frameworks[name]().catch(() => {});
  })();`;

const each = (row) => ["agents", "graph", "vercel"].map((agent) => ({ agent, ...row }));
const start = (service, source, more) => runApp(rig, { folder, service, file: `${service}.cjs`, source, ...more });

test.concurrent("with content off, CommonJS gives whole runs, and nothing that a tool saw is sent", async () => {
  const result = await start("private", app("lookup a private query"), { env: { RUNLIGHT_CONTENT: "off" } });
  expect(result).toMatchObject({ stderr: "", runs: each({ ending: "normal", model_calls: 2, tool_calls: 1 }) });
  expect(result.wire).not.toContain("a private");
});

test.concurrent("a minified bundle with no packages around still tells the step limits", async () => {
  const apart = scratch();
  const stdin = { contents: app("loop"), resolveDir: folder };
  buildSync({ stdin, bundle: true, minify: true, platform: "node", outfile: join(apart, "app.cjs") });
  const result = await runApp(rig, { folder: apart, service: "bundled", file: "app.cjs" });
  expect(result).toMatchObject({ stderr: "", runs: each({ ending: "limit", model_calls: 3, tool_calls: 3 }) });
});

test.concurrent("sampling keeps or drops a run whole", async () => {
  const ONLY = Array(12).fill("agents graph vercel").join(" ");
  const env = { ONLY, OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.5" };
  const { runs, spans } = await start("sampled", app("lookup"), { env });
  expect(runs.length).toBeGreaterThan(0);
  expect(runs.length).toBeLessThan(36);
  expect(runs).toMatchObject(runs.map(() => ({ sample_weight: 2, ending: "normal", model_calls: 2 })));
  expect(spans).toHaveLength(runs.length * 4);
});

test.concurrent("a run replays with its wrapped tool stubbed, and is refused without one", async () => {
  const execute = 'sdk.tool("lookup", () => console.error("really ran") ?? "found")';
  const wrapped = await start("replayed", app("lookup", { execute }));
  expect(wrapped.runs).toMatchObject(each({ tool_calls: 1, labels: [] }));
  const replay = ({ run_id, agent }, file) =>
    runlight(["replay", run_id, "--", process.execPath, join(folder, file)], {
      env: { RUNLIGHT_URL: rig.collector.url, PROVIDER: rig.provider.url, ONLY: agent },
    });
  for (const run of wrapped.runs) {
    const { stdout, stderr } = await replay(run, "replayed.cjs");
    expect(stdout + stderr).toContain("The replay matched the recording: 3 steps.");
    expect(stderr).not.toContain("really ran");
  }
  const { runs } = await start("unwrapped", app("lookup"), { env: { ONLY: "vercel" } });
  expect((await replay(runs[0], "unwrapped.cjs")).stderr).toContain("would really run: lookup");
});

test.concurrent("under runlight trials, each agent is a run of the task", async () => {
  const [file, tasks] = ["trial.cjs", "tasks.jsonl"].map((name) => join(folder, name));
  writeFileSync(file, app("lookup", { execute: '() => sdk.verify("found", true) && "found"' }));
  writeFileSync(tasks, '{"id":"find"}');
  const flags = ["-k", "1", "--wait", "1ms", "--release", "tried", "--json"];
  const { stdout } = await runlight(["trials", tasks, ...flags, "--", process.execPath, file], {
    env: { RUNLIGHT_URL: rig.collector.url, PROVIDER: rig.provider.url },
  });
  expect(JSON.parse(stdout)).toMatchObject({ trials: 1, crashed: 0, silent: 0, consistency: { always_passed: 1 } });
  const runs = await rig.collector.sql("SELECT * FROM runs WHERE release = 'tried' ORDER BY agent");
  expect(runs).toMatchObject(each({ source: "trial", task_id: "find", ending: "normal", model_calls: 2 }));
});

test.concurrent("LangSmith still gets its own trace", async () => {
  let received = "";
  const langSmith = await listen((_, body, response) => {
    received += body;
    response.writeHead(200, { "content-type": "application/json" }).end("{}");
  });
  const env = {
    ONLY: "graph",
    LANGSMITH_TRACING: "true",
    LANGSMITH_ENDPOINT: langSmith.url,
    LANGSMITH_API_KEY: "none",
  };
  const result = await start("langsmith", app("lookup"), { env }).finally(langSmith.stop);
  expect(result).toMatchObject({ stderr: "", runs: [{ agent: "graph", model_calls: 2, tool_calls: 1 }] });
  expect(received).toContain('"run_type":"tool"');
});

/** As if LangChain had renamed the symbol under which it keeps its hooks. */
const RENAMED = `globalThis.Symbol = new Proxy(Symbol, {
  apply: (make, _, [name]) => make(name === "lc:configure_hooks" ? "renamed" : name),
});`;

test.concurrent("if LangChain's internals have changed, the SDK says so once and still traces the calls", async () => {
  const { stderr, runs } = await start("changed", app("lookup", { before: RENAMED }), { env: { ONLY: "graph graph" } });
  expect(stderr).toMatch(/^runlight: runs of LangGraph may be incomplete.*langGraphHandler.*\n$/);
  expect(runs).toMatchObject([1, 2].map(() => ({ agent: "changed", model_calls: 2 })));
});

test.concurrent("the explicit handler works without those internals", async () => {
  const source = app("lookup", { before: RENAMED, callbacks: "[sdk.langGraphHandler(getConfig)]" });
  const result = await start("explicit", source, { env: { ONLY: "graph" } });
  expect(result).toMatchObject({ stderr: "", runs: [{ agent: "graph", model_calls: 2, tool_calls: 1 }] });
});

test.concurrent("an unknown major version gets one warning, and an unknown provider is left alone", async () => {
  const source = `require("@runlight/sdk/register");
    for (const _ of [1, 2]) AI_SDK_TELEMETRY_INTEGRATIONS[0].onStart({ callId: "1", aiVersion: "8.0.0" });
    const key = Symbol.for("openai.agents.core.traceProvider");
    globalThis[key] = { changed: true };
    console.log(JSON.stringify(globalThis[key]));`;
  const { stdout, stderr } = await start("future", source);
  expect(stdout).toBe('{"changed":true}');
  expect(stderr).toMatch(/^runlight: .*AI SDK.*8\.0\.0 is newer.*\nrunlight: .*OpenAI Agents.*has changed.*\n$/);
});
