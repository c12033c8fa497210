import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build, buildSync } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { scratch } from "../support/collector.ts";
import { ASK, ROOT, runApp } from "./support/app.ts";
import { useRig } from "./support/rig.ts";

const rig = useRig();
let folder;
let manifest;

/** Unpacks the packed SDK into an empty folder, beside only the packages that it declares and those the tests use. */
beforeAll(() => {
  folder = scratch();
  const home = join(folder, "node_modules/@runlight/sdk");
  mkdirSync(home, { recursive: true });
  const options = { cwd: join(ROOT, "sdk"), encoding: "utf8" };
  const packed = execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], options);
  execFileSync("tar", ["-xzf", join(folder, packed.trim()), "-C", home, "--strip-components=1"]);
  manifest = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
  for (const name of [...Object.keys(manifest.dependencies), "openai", "zod", "@types/node"]) {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  symlinkSync(ROOT, join(folder, "node_modules/runlight"));
});

const CALL = `
  const openai = new OpenAI({ baseURL: process.env.PROVIDER + "/v1", apiKey: "none" });
  run({ agent: "packed" }, () => openai.chat.completions.create({ model: "gpt-4o", messages: [{ role: "user", content: "hi" }] }));`;
const IMPORTS = `import OpenAI from "openai"; import { run } from "@runlight/sdk"; ${CALL}`;
const ONE_RUN = { stderr: "", runs: [{ agent: "packed", model_calls: 1, input_tokens: 100, ending: "normal" }] };

test("holds only built files, and asks for the root package's versions of no database and no server", () => {
  const root = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(readdirSync(join(folder, "node_modules/@runlight/sdk")).sort()).toEqual([
    "LICENSE",
    "README.md",
    "dist",
    "package.json",
  ]);
  expect(root.dependencies).toMatchObject(manifest.dependencies);
  expect(Object.keys(manifest.dependencies).filter((name) => !/^@(opentelemetry|pydantic)\//.test(name))).toEqual([]);
  expect(manifest.version).toBe(root.version);
});

test.concurrent("works from CommonJS", async () => {
  const source = `require("@runlight/sdk/register"); const { run } = require("@runlight/sdk"), OpenAI = require("openai"); ${CALL}`;
  expect(await runApp(rig, { folder, service: "cjs", file: "app.cjs", source })).toMatchObject(ONE_RUN);
});

test.concurrent("works with node --import", async () => {
  const args = ["--import", "@runlight/sdk/register"];
  expect(await runApp(rig, { folder, service: "preloaded", source: IMPORTS, args })).toMatchObject(ONE_RUN);
});

test.concurrent("says so when a client was built before the import", async () => {
  const source = IMPORTS.replace("run({", `await import("@runlight/sdk/register"); run({`);
  const { stderr } = await runApp(rig, { folder, service: "late", source });
  expect(stderr).toContain("Import @runlight/sdk/register before the client is built");
});

test.concurrent.each(["cjs", "esm"])(
  "works in a minified esbuild bundle as %s, with no packages around",
  async (format) => {
    const [apart, file] = [scratch(), format === "cjs" ? "bundle.cjs" : "bundle.mjs"];
    const stdin = { contents: `import "@runlight/sdk/register"; ${IMPORTS}`, resolveDir: folder };
    buildSync({
      stdin,
      format,
      bundle: true,
      minify: true,
      keepNames: true,
      platform: "node",
      outfile: join(apart, file),
    });
    expect(await runApp(rig, { folder: apart, service: `bundled-${format}`, file })).toMatchObject(ONE_RUN);
  },
);

/** It uses what a transpiler or a minifier rewrites most, and leaves all its spans to the send at exit. */
const EXITING = `
  import "@runlight/sdk/register";
  import { trace } from "@opentelemetry/api";
  import OpenAI from "openai";
  import { feedback, LimitError, run, tool, verify } from "@runlight/sdk";
  const { completions } = new OpenAI({ baseURL: process.env.PROVIDER + "/v1", apiKey: "none" }).chat;
  const request = { model: "gpt-4o", messages: [{ role: "user", content: "hi" }] };
  async function main() {
    const id = await trace.getTracer("web").startActiveSpan("GET /", () => run({ agent: "answers" }, async ({ id }) => {
      const stream = await completions.create({ ...request, stream: true, stream_options: { include_usage: true } });
      for await (const _ of stream);
      await tool("count", async (n) => n)(-1);
      verify("counted", true);
      return id;
    }));
    feedback(id, { rating: 0.5 });
    await run({ agent: "cancelled" }, () => completions.create(request, { signal: AbortSignal.abort() })).catch(() => {});
    await run({ agent: "limited", enforce: true, limits: { costUsd: 1e-9 } }, async () => {
      for (const _ of [1, 2]) await completions.create(request, { maxRetries: 0 });
    }).catch((error) => console.log(error instanceof LimitError, error.name));
    run({ agent: "open" }, () => process.exit(0));
  }
  main();`;

test.concurrent.each([
  ["cjs", true],
  ["esm", true],
  ["esm", false],
])("loses nothing at process.exit() in a minified ES2017 bundle as %s, keepNames %s", async (format, keepNames) => {
  const [apart, file] = [scratch(), format === "cjs" ? "bundle.cjs" : "bundle.mjs"];
  const options = { format, keepNames, target: "es2017", bundle: true, minify: true, platform: "node" };
  const stdin = { contents: EXITING, resolveDir: folder };
  await build({ ...options, stdin, outfile: join(apart, file), logLevel: "error" });
  const env = { OTEL_BSP_SCHEDULE_DELAY: "600000" };
  expect(await runApp(rig, { folder: apart, service: `exiting-${format}-${keepNames}`, file, env })).toMatchObject({
    ...{ code: 0, stdout: "true LimitError", stderr: "" },
    runs: [
      { agent: "answers", input_tokens: 100, tool_calls: 1, verdict: "pass", rating: 0.5, ending: "normal" },
      { agent: "cancelled", ending: "cancelled" },
      { agent: "limited", model_calls: 1, ending: "limit" },
      { agent: "open", ending: "cancelled" },
    ],
  });
});

test.concurrent("ESM, CommonJS and the root package's copy share one hook, one run and one error class", async () => {
  const source = `
    import "@runlight/sdk/register";
    import "runlight/register";
    import { createRequire } from "node:module";
    import { LimitError, run } from "runlight/sdk";
    const require = createRequire(import.meta.url), other = require("@runlight/sdk");
    require("@runlight/sdk/register");
    ${ASK}
    await run({ agent: "packed" }, other.tool("think", () => ask("hi")));
    console.log(other.LimitError === LimitError, typeof globalThis.require);`;
  expect(await runApp(rig, { folder, service: "mixed", source })).toMatchObject({
    ...ONE_RUN,
    stdout: "true undefined",
  });
});

test("has types for both module formats, which infer a tool's arguments and result", () => {
  const source = `
    import "@runlight/sdk/register";
    import { LimitError, route, run, tool, verify } from "@runlight/sdk";
    import { z } from "zod";
    const parameters = z.object({ id: z.string(), times: z.number().default(1) });
    const repeat = tool("repeat", { parameters }, ({ id, times }) => id.repeat(times));
    const gated = tool("gated", { parameters, approve: ({ times }) => times < 5 }, ({ times }) => times);
    const free = tool("free", { effect: "read", approve: () => true }, (a: number, b: string) => a + b);
    const results: [string, Promise<number>, Promise<string>] = [repeat({ id: "a" }), gated({ id: "a" }), free(1, "b")];
    const id: Promise<string> = run({ agent: "a" }, async (context) => route([context.id], (name) => name));
    const limit = (error: unknown) => error instanceof LimitError && error.limit === "cost";
    const passed: boolean = verify("done", true).passed;
    // @ts-expect-error: the id is a string
    repeat({ id: 1 });
    // @ts-expect-error: the schema has no such field
    tool("wrong", { parameters }, ({ name }) => name);
    export { id, limit, passed, results };`;
  const files = ["app.mts", "app.cts"];
  for (const file of files) writeFileSync(join(folder, file), source);
  const compilerOptions = { module: "nodenext", strict: true, noEmit: true, skipLibCheck: true, types: [] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  const { status, stdout } = spawnSync(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", folder]);
  expect([status, String(stdout)]).toEqual([0, ""]);
});
