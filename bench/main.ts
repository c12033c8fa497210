/**
 * Measures the built product against its targets and its peers. Linux only.
 *
 *     npm run bench
 *     npm run bench -- ingest --peers none --rounds 1 --node-flags="--cpu-prof --cpu-prof-dir=.cache/profiles"
 *
 * It exits with 2 if a part could not be measured or a system lost data. A missed target is only reported.
 */
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { resolve } from "node:path";
import { Argument, Command } from "commander";
import { addFlags, type Flags } from "./flags.ts";
import { generated } from "./input/generated.ts";
import { buildLoad } from "./input/load.ts";
import { recorded } from "./input/recorded.ts";
import { type Figure, tabulate } from "./measure/figures.ts";
import { attributes } from "./parts/attributes.ts";
import { breakdown } from "./parts/breakdown.ts";
import { dashboards } from "./parts/dashboards.ts";
import { diagnosis } from "./parts/diagnosis.ts";
import { flood } from "./parts/flood.ts";
import { ingest, ingestBare, ingestBarePaced, ingestPaced } from "./parts/ingest.ts";
import { latency } from "./parts/latency.ts";
import { masking } from "./parts/masking.ts";
import { memory } from "./parts/memory.ts";
import { nonAi } from "./parts/non-ai.ts";
import { manyOpenRuns } from "./parts/open-runs.ts";
import { paging } from "./parts/paging.ts";
import type { Bench, Part } from "./parts/part.ts";
import { problemsAndAlerts } from "./parts/problems-and-alerts.ts";
import { idleProjects } from "./parts/projects.ts";
import { scaling } from "./parts/scaling.ts";
import { sdkCpu, sdkPythonCpu } from "./parts/sdk-cpu.ts";
import { sdkWeight } from "./parts/sdk-weight.ts";
import { search } from "./parts/search.ts";
import { senders } from "./parts/senders.ts";
import { soak } from "./parts/soak.ts";
import { twoCollectors } from "./parts/two-collectors.ts";
import { runlight } from "./systems/runlight.ts";

const PARTS: Part[] = [
  ingest,
  ingestPaced,
  ingestBare,
  ingestBarePaced,
  twoCollectors,
  latency,
  memory,
  idleProjects,
  dashboards,
  problemsAndAlerts,
  search,
  senders,
  breakdown,
  paging,
  diagnosis,
  attributes,
  scaling,
  flood,
  masking,
  manyOpenRuns,
  nonAi,
  soak,
  sdkCpu,
  sdkPythonCpu,
  sdkWeight,
];

interface Outcome {
  name: string;
  title: string;
  figures: Figure[];
  notes: string[];
  seconds: number;
  errors: string[];
}

function benchOf(flags: Flags): Bench {
  const source = flags.transcripts ? recorded(flags.transcripts) : generated;
  const { seed, openRuns, requestSpans } = flags;
  const spec = { source, seed, openRuns, requestSpans, content: true };
  return {
    flags,
    runlight: runlight(flags.nodeFlags),
    load: (spans, changes) => buildLoad({ ...spec, spans, ...changes }),
    warmUp: (spans, changes) => buildLoad({ ...spec, spans, seed: -seed - 2, ...changes }),
    source,
    topRate: flags.rate,
    versions: { Node: process.versions.node },
    note: () => {},
    fail: () => {},
  };
}

async function run({ name, title, measure }: Part, bench: Bench): Promise<Outcome> {
  const began = Date.now();
  const notes: string[] = [];
  const errors: string[] = [];
  bench.note = (text) => notes.push(text);
  bench.fail = (cause) => void errors.push(cause);
  const figures = await measure(bench).catch((error: Error) => bench.fail(error.message));
  return { name, title, figures: figures ?? [], notes, errors, seconds: Math.round((Date.now() - began) / 1000) };
}

async function main(names: string[], flags: Flags): Promise<never> {
  if (process.platform !== "linux") throw new Error("the benchmark reads CPU time from /proc, so it needs Linux");
  const bench = benchOf({ ...flags, cache: resolve(flags.cache) });
  const print = flags.json ? console.error : console.log;
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const machine = { hardware, loadAtStart: loadavg()[0] };
  print(`${hardware}, load ${machine.loadAtStart}. Input: ${flags.transcripts ?? "generated"}, seed ${flags.seed}.`);
  print("Each figure is a median, with the least and the most in brackets.");

  const parts: Outcome[] = [];
  for (const part of PARTS.filter(({ name }) => names.length === 0 || names.includes(name))) {
    print(`\n${part.title} (${part.name})`);
    const outcome = await run(part, bench);
    const failures = outcome.errors.map((cause) => `FAILED: ${cause}`);
    for (const line of tabulate(outcome.figures)) print(line);
    for (const note of [...outcome.notes, ...failures, `took ${outcome.seconds} s`]) print(`  - ${note}`);
    parts.push(outcome);
  }

  const { versions } = bench;
  print(["\nVersions", ...Object.entries(versions).map((pair) => pair.join(" "))].join("\n  "));
  const document = flags.json ? `${JSON.stringify({ machine, versions, flags, parts }, null, 2)}\n` : "";
  await new Promise((written) => process.stdout.write(document, written));
  process.exit(parts.some((part) => part.errors.length > 0) ? 2 : 0);
}

// Exiting runs the handlers that end the servers and remove their folders. Each server and folder has its own.
process.setMaxListeners(0);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(2));

const parts = new Argument("[parts...]", "all of them by default").choices(PARTS.map(({ name }) => name));
const command = addFlags(new Command("npm run bench --").addArgument(parts)).action(main);
await command.parseAsync().catch((error: Error) => command.error(`error: ${error.message}`, { exitCode: 2 }));
