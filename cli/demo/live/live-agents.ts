import { Worker } from "node:worker_threads";
import { builtFile } from "../../../collector/runtime/built-files.ts";
import { INVOICES } from "../agents/invoices.ts";
import { SUPPORT } from "../agents/support.ts";
import type { Script } from "../script.ts";

/** The demo agents that really run, and report through the SDK and OTLP. Each is a service with its own thread. */
export class LiveAgents {
  readonly #workers = new Map<string, Worker>();

  constructor(collectorUrl: string, key: string, onError: (error: unknown) => void) {
    for (const { name, service, environment } of [SUPPORT, INVOICES]) {
      // The environment is not inherited, because the user's variables could send the simulated spans elsewhere.
      const env = {
        RUNLIGHT_URL: collectorUrl.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]"),
        RUNLIGHT_API_KEY: key,
        OTEL_SERVICE_NAME: service,
        OTEL_RESOURCE_ATTRIBUTES: `deployment.environment.name=${environment},host.name=demo`,
      };
      this.#workers.set(name, new Worker(builtFile("demo-agents.js"), { env }).on("error", onError));
    }
  }

  /** Starts a run of the script. Returns false if the script's agent is not one of the live agents. */
  start(script: Script): boolean {
    const worker = this.#workers.get(script.agent.name);
    worker?.postMessage(script);
    return worker !== undefined;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#workers.values()].map((worker) => worker.terminate()));
  }
}
