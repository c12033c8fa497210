import { prose } from "../input/prose.ts";
import { Random } from "../input/random.ts";
import { type Figure, figure, ratios, under } from "../measure/figures.ts";
import { type Application, startApplication } from "../sdk/application.ts";
import { onOneCore } from "../sdk/one-core.ts";
import { type Installation, install, orSkip } from "../systems/install.ts";
import type { Part } from "./part.ts";

/** The official instrumentation's later releases need Node 22. */
const PEERS = {
  otel: ["OpenTelemetry", "@opentelemetry/instrumentation-openai", "0.21.0"],
  openinference: ["OpenInference", "@arizeai/openinference-instrumentation-openai", "4.4.6"],
  openllmetry: ["OpenLLMetry", "@traceloop/instrumentation-openai", "0.27.0"],
} as const;

const PACKAGES = {
  openai: "6.49.0",
  "@opentelemetry/sdk-node": "0.223.3",
  ...Object.fromEntries(Object.values(PEERS).map(([, id, version]) => [id, version])),
};
const INSTALLATION: Installation = {
  folder: `instrumentations-${Object.values(PACKAGES).join("-")}`,
  files: { "package.json": JSON.stringify({ dependencies: PACKAGES }) },
  commands: [["npm", "install", "--ignore-scripts"]],
};

const random = new Random(0);
const turns = (count: number, characters: number) =>
  Array.from({ length: count }, (_, i) => ({
    role: i === 0 ? "system" : ["assistant", "user"][i % 2],
    content: prose(random, characters),
  }));

const ANSWER = prose(random, 360);
const STREAM = { stream: true, stream_options: { include_usage: true } };

interface Shape {
  request: object;
  /** How many calls are made for each of `--calls`. */
  share: number;
  /** Calls in a turn, about 10 ms of work. The machine's speed changes within a second, and all must meet the same. */
  turn: number;
  /** Node goes on compiling `fetch` and the client for the first few thousand calls of a process. */
  warmUp: number;
}

const SHAPES: Record<string, Shape> = {
  short: { request: { messages: turns(2, 100) }, share: 1, turn: 10, warmUp: 3500 },
  long: { request: { messages: turns(40, 1200) }, share: 1 / 10, turn: 4, warmUp: 150 },
  streamed: { request: { messages: turns(2, 100), ...STREAM }, share: 1 / 50, turn: 1, warmUp: 40 },
};

interface Entry {
  key: string;
  name: string;
  /** Microseconds per call for each shape, round by round. */
  cpu: Record<string, number[]>;
}

export const sdkCpu: Part = {
  name: "sdk-cpu",
  title: "The SDK: CPU that it adds to an openai call, content captured and exported",
  async measure(bench) {
    const wanted = Object.entries(PEERS).filter(([key]) => bench.flags.peers.includes(key));
    const home = wanted.length > 0 ? await orSkip(install(bench.flags.cache, INSTALLATION), bench.note) : undefined;
    const entries: Entry[] = [
      { key: "bare", name: "bare call", cpu: {} },
      { key: "runlight", name: "Runlight", cpu: {} },
    ];
    for (const [key, [name, , version]] of home ? wanted : []) {
      entries.push({ key, name, cpu: {} });
      bench.versions[`${name} for openai`] = version;
    }

    for (let round = 0; round < bench.flags.rounds; round++) {
      await runRound(entries, home ?? process.cwd(), bench.flags.calls);
    }
    bench.note("short: 2 messages; long: 40 messages, 50 KB; streamed: short, answered in about 100 events");
    bench.note("every call's first message, last message and answer were found in the export");
    return Object.keys(SHAPES).flatMap((title) => compare(title, entries));
  },
};

/** Each round has new processes, because one keeps its luck with the compiler and the heap's size for life. */
async function runRound(entries: Entry[], peersFolder: string, calls: number): Promise<void> {
  const apps = await Promise.all(entries.map(({ key, name }) => startApplication(key, name, peersFolder, ANSWER)));
  try {
    for (const [title, shape] of Object.entries(SHAPES)) {
      const perCall = await measureInterleaved(apps, shape, calls);
      for (const [i, { cpu }] of entries.entries()) cpu[title] = [...(cpu[title] ?? []), perCall[i] as number];
    }
  } finally {
    for (const app of apps) app.stop();
  }
}

/** Counts one unbroken stretch, with its full garbage collections: a median of shorter ones would leave those out. */
async function measureInterleaved(
  apps: Application[],
  { request, share, turn, warmUp }: Shape,
  calls: number,
): Promise<number[]> {
  const all = <Result>(order: (app: Application) => Promise<Result>) => Promise.all(apps.map(order));
  await all((app) => app.prepare(request));
  await all((app) => app.call(warmUp));
  const pids = apps.map(({ pid }) => pid);
  return onOneCore(pids, async () => {
    await all((app) => app.settle());
    for (let made = 0; made < calls * share; made += turn) {
      for (const app of random.shuffled(apps)) await app.call(turn);
    }
    return all((app) => app.settle());
  });
}

function compare(title: string, entries: Entry[]): Figure[] {
  const [bare, ours, ...peers] = entries as [Entry, Entry, ...Entry[]];
  const cpuOf = ({ cpu }: Entry) => cpu[title] ?? [];
  const added = (entry: Entry) => cpuOf(entry).map((perCall, round) => perCall - (cpuOf(bare)[round] as number));
  return [
    figure(`${title}: a bare call`, "µs", cpuOf(bare)),
    ...[ours, ...peers].map((entry) => figure(`${title}: ${entry.name} adds`, "µs", added(entry))),
    // Whole calls are compared: the ratio of two small differences would be mostly noise, and can change its sign.
    ...peers.map((peer) =>
      figure(`${title}: call with Runlight / with ${peer.name}`, "times", ratios(cpuOf(ours), cpuOf(peer)), under(1)),
    ),
  ];
}
