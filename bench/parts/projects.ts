import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { DEFAULT_PROJECT, PROJECT_HEADER } from "../../src/input/project.ts";
import { freePort } from "../../src/store/embedded/server.ts";
import { type Figure, figure, under } from "../measure/figures.ts";
import { cpuSeconds, residentMegabytes, type Server, scratchFolder, startServer } from "../measure/processes.ts";
import type { Part } from "./part.ts";

const PROJECTS = 20;
const RUNS = 100;
/** Old enough that no rule on silence watches these runs any more. */
const AGE_MS = 8 * 3_600_000;
/** A project rests after at most two evaluations of its rules, and frees its buffers a minute after its last run. */
const SETTLE_SECONDS = 150;
/** A whole number of the intervals of alerting, the health checks and the idle watcher. */
const IDLE_SECONDS = 120;
const LIMIT = under(1.2);

interface Installation {
  server: Server;
  url: string;
  projects: string[];
  startSeconds: number;
}

/** The collector with its embedded ClickHouse. With no keys, the header chooses the project. */
async function start(data: string, count: number): Promise<Installation> {
  const others = Array.from({ length: count - 1 }, (_, i) => `team-${i + 1}`);
  const config = join(data, "config.json");
  writeFileSync(config, JSON.stringify({ projects: Object.fromEntries(others.map((name) => [name, {}])) }));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const variables = { RUNLIGHT_PORT: String(port), RUNLIGHT_GRPC_PORT: "off", RUNLIGHT_DATA: data };
  const startedAt = performance.now();
  const server = await startServer(
    [process.execPath, builtFile("runlight.js"), "serve", "--config", config],
    `${url}/readyz`,
    variables,
  );
  return { server, url, projects: [DEFAULT_PROJECT, ...others], startSeconds: (performance.now() - startedAt) / 1000 };
}

function oldRuns(): object {
  const nanos = (ms: number) => `${ms}000000`;
  const text = (key: string, stringValue: string) => ({ key, value: { stringValue } });
  const spans = Array.from({ length: RUNS }, (_, i) => {
    const startedAt = Date.now() - AGE_MS - i * 60_000;
    return {
      traceId: (i + 1).toString(16).padStart(32, "0"),
      spanId: (i + 1).toString(16).padStart(16, "0"),
      name: "invoke_agent",
      startTimeUnixNano: nanos(startedAt),
      endTimeUnixNano: nanos(startedAt + 2000),
      attributes: [text("gen_ai.operation.name", "invoke_agent"), text("gen_ai.agent.name", "support")],
    };
  });
  return { resourceSpans: [{ scopeSpans: [{ spans }] }] };
}

async function fill({ url, projects }: Installation): Promise<void> {
  for (const project of projects) {
    const post = async (path: string, body: object) => {
      const headers = { "content-type": "application/json", connection: "close", [PROJECT_HEADER]: project };
      const reply = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
      if (!reply.ok) throw new Error(`${path} answered ${reply.status}: ${await reply.text()}`);
      return reply.json();
    };
    await post("/v1/traces", oldRuns());
    await post("/api/v1/flush", {});
    const { rows } = (await post("/api/v1/sql", { sql: "SELECT count() AS n FROM runs" })) as { rows: { n: number }[] };
    if (rows[0]?.n !== RUNS) throw new Error(`the project ${project} has ${rows[0]?.n} of its ${RUNS} runs`);
  }
}

function compared(name: string, unit: string, [one, many]: number[], target?: typeof LIMIT): Figure[] {
  return [
    figure(`${name}: 1 project`, unit, [one as number]),
    figure(`${name}: ${PROJECTS} projects`, unit, [many as number]),
    figure(`${name}: ${PROJECTS} over 1`, "times", [(many as number) / (one as number)], target),
  ];
}

export const idleProjects: Part = {
  name: "projects",
  title: `What ${PROJECTS} idle projects cost beside one, in the collector and its embedded ClickHouse together`,
  async measure(bench) {
    const sides = [1, PROJECTS].map((count) => ({ count, folder: scratchFolder() }));
    const running: Installation[] = [];
    try {
      for (const { count, folder } of sides) running.push(await start(folder.path, count));
      for (const installation of running) await fill(installation);
      await sleep(SETTLE_SECONDS * 1000);

      // Both are measured at once, so that a slow moment of the machine touches both.
      const cpu = () => running.map(({ server }) => cpuSeconds(server.pid));
      const before = cpu();
      await sleep(IDLE_SECONDS * 1000);
      const shares = cpu().map((seconds, i) => (100 * (seconds - (before[i] as number))) / IDLE_SECONDS);
      const memory = running.map(({ server }) => residentMegabytes(server.pid));

      const restarts: number[] = [];
      for (const { server } of running) await server.stop();
      for (const { count, folder } of sides) {
        const { server, startSeconds } = await start(folder.path, count);
        restarts.push(startSeconds);
        await server.stop();
      }
      bench.note(`each project got ${RUNS} runs that ended 8 hours before, and then nothing for ${SETTLE_SECONDS} s`);
      return [
        ...compared("resident memory", "MB", memory, LIMIT),
        ...compared("idle CPU", "% of a core", shares, LIMIT),
        ...compared(
          "first start",
          "s",
          running.map(({ startSeconds }) => startSeconds),
        ),
        ...compared("restart", "s", restarts),
      ];
    } finally {
      for (const { server } of running) await server.stop();
      for (const { folder } of sides) folder.remove();
    }
  },
};
