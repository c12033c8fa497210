/**
 * The thread of one live agent. It has its own `fetch` and environment, so the SDK does not instrument the collector.
 */
import "../../../sdk/src/register.ts";
import { parentPort, threadId } from "node:worker_threads";
import { LimitError } from "../../../sdk/src/index.ts";
import { Random } from "../random.ts";
import type { Script } from "../script.ts";
import { runScript } from "./agent.ts";
import { startProvider } from "./provider.ts";

const scripts = new Map<string, Script>();
const random = new Random(threadId);
const context = { scripts, random, providerUrl: await startProvider(scripts, random) };

parentPort?.on("message", (script: Script) =>
  runScript(script, context).catch((error) => {
    if (!(error instanceof LimitError)) throw error;
  }),
);
