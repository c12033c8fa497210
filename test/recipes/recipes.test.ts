/**
 * Installs the newest packages of each recipe in docs/frameworks.md, runs it against a scripted provider, and compares
 * the run and the doctor's report with what was served. It needs uv, npm and the registries, so CI does not run it.
 *
 *     TEST_RECIPES=true npx vitest run test/recipes -t CrewAI
 *
 * The packages stay in .cache/recipes/, each folder with a list of their versions. Delete it to install newer ones.
 */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { shortHash } from "../../src/runs/hash.ts";
import { startCollector } from "../support/collector.ts";
import { startProvider } from "../support/provider.ts";
import { codeOf } from "./page.ts";
import { RECIPES } from "./recipes.ts";

const INSTALL_LINE = /^(?:pip|npm) install (?:.*\\\n)*.*\n/gm;
const USAGE = { input: 1500, cached: 1024, output: 20 };
const PATH = [process.env.CURRENT_NODE && dirname(process.env.CURRENT_NODE), process.env.PATH]
  .filter(Boolean)
  .join(":");

async function shell(script, cwd, env) {
  const running = promisify(execFile)("bash", ["-ec", script], { cwd, env: { ...env, PATH }, maxBuffer: 2 ** 26 });
  running.child.stdin.end();
  await running;
}

async function installed({ heading, install = codeOf(heading, "sh").match(INSTALL_LINE).join("") }) {
  const folder = resolve(".cache/recipes", `${heading.replace(/\W+/g, "-")}-${shortHash(install, 6)}`);
  if (existsSync(join(folder, "versions.txt"))) return folder;
  mkdirSync(folder, { recursive: true });
  const script = install.startsWith("pip")
    ? `uv venv --clear --no-project\nexport UV_PYTHON=$PWD/.venv/bin/python\nuv ${install}\nlist=$(uv pip freeze)`
    : `echo {} > package.json\n${install}\nlist=$(npm ls || true)`;
  await shell(`${script}\necho "$list" > versions.txt`, folder, { ...process.env, RUNLIGHT_CLONE: resolve() });
  return folder;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/** Several packages report to their makers or download a price list. This proxy keeps those requests on the machine. */
async function refusingProxy() {
  const server = createServer((_, response) => response.writeHead(403).end());
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${await listen(server)}`;
}

async function play(recipe, unset = []) {
  const { heading, files = {}, run, usesTool = true, answer = { text: "Sunny." } } = recipe;
  const folder = await installed(recipe);
  const proxy = await refusingProxy();
  const collector = await startCollector();
  const toolCall = { calls: [{ name: "get_weather", args: { city: "Lisbon" } }] };
  let served = 0;
  const provider = await startProvider(({ model }) => {
    if (!model) return { status: 404, body: {} };
    return { ...(served++ === 0 && usesTool ? toolCall : answer), usage: USAGE };
  });
  onTestFinished(() => Promise.all([collector.stop("SIGKILL"), provider.stop()]));

  const local = (text) => text.replaceAll("http://localhost:4318", collector.url);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), local(text));
  }
  const settings = codeOf("Frameworks and other languages", "sh") + codeOf(heading, "sh").replace(INSTALL_LINE, "");
  const script = ["PATH=$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH", local(settings), `unset ${unset.join(" ")}`, run];
  await shell(script.join("\n"), folder, {
    ...{ HOME: folder, KEY: "none", FREE_PORT: String(await freePort()) },
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1,localhost", NODE_USE_ENV_PROXY: "1" },
    ...{ AWS_EC2_METADATA_DISABLED: "true", NO_GCE_CHECK: "true", METADATA_SERVER_DETECTION: "none" },
    ...{ OPENAI_BASE_URL: `${provider.url}/v1`, OPENAI_API_KEY: "none" },
    ...{ ANTHROPIC_BASE_URL: provider.url, ANTHROPIC_API_KEY: "none" },
    ...{ GOOGLE_GEMINI_BASE_URL: provider.url, GEMINI_API_KEY: "none" },
  });

  await collector.flush();
  const [totals] = await collector.sql(`
    SELECT count() AS runs, sum(model_calls) AS calls, sum(input_tokens) AS input, sum(cached_input_tokens) AS cached,
      sum(output_tokens) AS output, countIf(content = 'text') AS with_content, countIf(ending = 'normal') AS normal
    FROM runs`);
  const { senders } = await collector.get("/api/v1/senders");
  return { served, totals, missing: senders.flatMap((sender) => sender.missing) };
}

describe.runIf(process.env.TEST_RECIPES).each(RECIPES)("$name", { timeout: 600_000 }, (recipe) => {
  const { runs = 1, missing: expected = [], content, usesTool = true } = recipe;

  it("gives what was served, and the doctor names what it lacks", async () => {
    const { served, totals, missing } = await play(recipe);
    expect(served).toBe(usesTool ? 2 : 1);
    expect(totals).toEqual({
      ...{ runs, with_content: runs, normal: runs, calls: served },
      input: served * USAGE.input,
      output: served * USAGE.output,
      cached: expected.includes("cached_tokens") ? null : served * USAGE.cached,
    });
    expect(missing.map(({ kind }) => kind)).toEqual(expected);
  });

  if (!content) return;
  it("has no content without its setting, which the doctor names", async () => {
    const { totals, missing } = await play(recipe, content);
    expect(totals.with_content).toBe(0);
    for (const name of content) expect(missing.find(({ kind }) => kind === "content").fix).toContain(name);
  });
});
