import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { startProvider } from "../../test/support/provider.ts";
import { run, scratch, startCollector } from "./processes.mjs";
import { check } from "./report.mjs";
import { expectPricedRun } from "./traffic.mjs";

const CALL = `new OpenAI().chat.completions
  .create({ model: "gpt-4o", messages: [{ role: "user", content: "Hello" }] })
  .then((reply) => console.log(reply.choices[0].message.content));`;
const SCRIPTS = {
  "agent.mjs": (entry) => `import "${entry}";\nimport OpenAI from "openai";\nawait ${CALL}`,
  "agent.cjs": (entry) => `require("${entry}");\nconst OpenAI = require("openai");\n${CALL}`,
};

/** Installs a package beside the real `openai` in an empty folder, and returns the folder. */
export async function install(specifier) {
  const folder = scratch();
  const openai = `openai@${manifest.devDependencies.openai}`;
  await run("npm", ["install", "--prefix", folder, "--prefer-offline", specifier, openai], { cwd: folder });
  return folder;
}

export const serveIn = (folder) => startCollector("npx", ["--no", "runlight", "serve"], { cwd: folder });

/** Runs scripts whose only Runlight code is the import of `entry`. */
export async function checkOneImport(folder, entry, collector) {
  const provider = await startProvider(() => ({ text: "Hello." }));
  for (const [file, source] of Object.entries(SCRIPTS)) {
    await check(`${file} with ${entry} shows up as a run`, async () => {
      const service = `${entry} ${file}`;
      writeFileSync(join(folder, file), source(entry));
      const env = { OPENAI_BASE_URL: `${provider.url}/v1`, OPENAI_API_KEY: "none", OTEL_SERVICE_NAME: service };
      await run("node", [file], { cwd: folder, env: { ...env, RUNLIGHT_URL: collector.url } });
      await expectPricedRun(collector.url, service);
    });
  }
  await provider.stop();
}

export async function checkServing(collector) {
  await check("npx runlight serve has its console", async () => {
    assert.match(await (await fetch(collector.url)).text(), /<html/i);
  });
  await check("Ctrl-C stops it, and leaves no process", () => collector.pressCtrlC());
}
