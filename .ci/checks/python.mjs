import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startProvider } from "../../test/support/provider.ts";
import { CLONE } from "./fresh-clone.mjs";
import { BIN, run, scratch, startCollector } from "./processes.mjs";
import { check } from "./report.mjs";
import { expectPricedRun } from "./traffic.mjs";

const AGENT = `import runlight.auto
import importlib.resources, sys, requests
assert importlib.resources.files("runlight").joinpath("py.typed").is_file()
requests.post(sys.argv[1], json={"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]})`;

const [home, wheels, source] = [scratch(), scratch(), join(CLONE, "sdk/python")];
const python = join(home, "bin/python");
const pip = (...args) => run(python, ["-m", "pip", "--quiet", "--disable-pip-version-check", ...args]);
await run("python3", ["-m", "venv", home]);
await pip("wheel", "--no-deps", "--wheel-dir", wheels, source);

const collector = await startCollector("node", [BIN, "serve"], { cwd: scratch() });
const provider = await startProvider(() => ({ text: "Hello." }));
const WAYS = {
  "the clone": source,
  "a wheel": join(wheels, readdirSync(wheels)[0]),
  "a git URL": `git+${pathToFileURL(CLONE)}#subdirectory=sdk/python`,
};
for (const [service, specifier] of Object.entries(WAYS)) {
  await check(`pip installs the Python SDK from ${service}, and the one import gives a run`, async () => {
    // The dependencies stay, so only the first install fetches them.
    await pip("uninstall", "--yes", "runlight");
    await pip("install", specifier);
    const env = { OTEL_SERVICE_NAME: service, RUNLIGHT_URL: collector.url };
    await run(python, ["-c", AGENT, `${provider.url}/v1/chat/completions`], { cwd: home, env });
    await expectPricedRun(collector.url, service);
  });
}
await provider.stop();
await collector.terminate();
