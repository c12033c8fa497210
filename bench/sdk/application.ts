import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { cleanEnvironment } from "../measure/processes.ts";
import { startBackend } from "./backend.ts";
import type { Language } from "./languages.ts";

export type Application = Awaited<ReturnType<typeof startApplication>>;

/**
 * Runs an application with one instrumentation, and gives it a backend of its own, so that no other's export counts. It
 * reads an order from each line of its input, and answers on a fourth stream.
 */
export async function startApplication(
  language: Language,
  key: string,
  name: string,
  peersFolder: string,
  answer: string,
) {
  const backend = await startBackend(answer, () => once(child.stdout as Readable, "data"));
  const env = cleanEnvironment({
    OPENAI_BASE_URL: `${backend.url}/v1`,
    OPENAI_API_KEY: "unused",
    RUNLIGHT_URL: backend.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: backend.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    // The peers are spared metrics, and get room for a log record or two attributes for each message.
    OTEL_METRICS_EXPORTER: "none",
    OTEL_BLRP_MAX_QUEUE_SIZE: "100000",
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: "1000",
    ...language.env,
  });
  const [program, ...words] = language.command(key, peersFolder);
  const child: ChildProcess = spawn(program, words, { env, stdio: ["pipe", "pipe", "inherit", "pipe"] });
  const replies = createInterface({ input: child.stdio[3] as Readable });
  // Writing to a process that has crashed fails, and `ask` has the better error.
  child.stdin?.on("error", () => {});
  const exited = once(child, "exit");
  let made = 0;
  let counted = 0;

  /** Resolves to the CPU microseconds that the process has used so far. */
  async function ask(order: "prepare" | "call" | "flush", given?: unknown): Promise<number> {
    child.stdin?.write(`${JSON.stringify([order, given])}\n`);
    const [used] = (await Promise.race([once(replies, "line"), exited.then(() => null)])) ?? [];
    if (used === undefined) throw new Error(`the application crashed with ${name}`);
    return Number(used);
  }

  return {
    pid: child.pid as number,
    prepare: (request: object) => ask("prepare", { model: "gpt-4o", ...request }),
    async call(calls: number): Promise<void> {
      await ask("call", calls);
      made += calls;
    },
    /** Flushes, checks the export, and returns the CPU microseconds per call since it was last asked. */
    async settle(): Promise<number> {
      const used = await ask("flush");
      const captured = backend.takeCaptured();
      if (captured !== (key === "bare" ? 0 : made)) {
        throw new Error(`${name} exported the content of ${captured} of ${made} calls`);
      }
      const perCall = (used - counted) / made;
      [counted, made] = [used, 0];
      return perCall;
    },
    stop() {
      child.kill();
      backend.stop();
    },
  };
}
