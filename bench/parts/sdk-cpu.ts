import { prose } from "../input/prose.ts";
import { Random } from "../input/random.ts";
import { type Figure, figure, ratios, under } from "../measure/figures.ts";
import { type Application, startApplication } from "../sdk/application.ts";
import { type Language, NODE, type Pace, PYTHON } from "../sdk/languages.ts";
import { onOneCore } from "../sdk/one-core.ts";
import { install, orSkip } from "../systems/install.ts";
import type { Bench, Part } from "./part.ts";

const random = new Random(0);
const turns = (count: number, characters: number) =>
  Array.from({ length: count }, (_, i) => ({
    role: i === 0 ? "system" : ["assistant", "user"][i % 2],
    content: prose(random, characters),
  }));

const ANSWER = prose(random, 360);
const STREAM = { stream: true, stream_options: { include_usage: true } };

const REQUESTS = {
  short: { messages: turns(2, 100) },
  long: { messages: turns(40, 1200) },
  streamed: { messages: turns(2, 100), ...STREAM },
};
const SHAPES = ["short", "long", "streamed"] as const;

interface Entry {
  key: string;
  name: string;
  /** Microseconds per call for each shape, round by round. */
  cpu: Record<string, number[]>;
}

export const sdkCpu: Part = {
  name: "sdk-cpu",
  title: "The Node SDK: CPU that it adds to an openai call, content captured and exported",
  measure: (bench) => measureLanguage(bench, NODE, bench.flags.calls),
};

export const sdkPythonCpu: Part = {
  name: "sdk-python-cpu",
  title: "The Python SDK: CPU that it adds to an openai call, content captured and exported",
  measure: (bench) => measureLanguage(bench, PYTHON, bench.flags.pythonCalls),
};

async function measureLanguage(bench: Bench, language: Language, calls: number): Promise<Figure[]> {
  const { peers, installation, folderWithoutPeers } = language;
  const wanted = Object.entries(peers).filter(([key]) => bench.flags.peers.includes(key));
  const mustInstall = wanted.length > 0 || !folderWithoutPeers;
  const home = mustInstall ? await orSkip(install(bench.flags.cache, installation), bench.note) : undefined;
  const folder = home ?? folderWithoutPeers;
  if (!folder) return [];
  const entries: Entry[] = [
    { key: "bare", name: "bare call", cpu: {} },
    { key: "runlight", name: "Runlight", cpu: {} },
  ];
  for (const [key, [name, , version]] of home ? wanted : []) {
    entries.push({ key, name, cpu: {} });
    bench.versions[`${name} for openai in ${language.name}`] = version;
  }

  for (let round = 0; round < bench.flags.rounds; round++) await runRound(language, entries, folder, calls);
  bench.note("short: 2 messages; long: 40 messages, 50 KB; streamed: short, answered in about 100 events");
  bench.note("every call's first message, last message and answer were found in the export");
  return SHAPES.flatMap((title) => compare(title, entries));
}

/** Each round has new processes, because one keeps its luck with the compiler and the heap's size for life. */
async function runRound(language: Language, entries: Entry[], peersFolder: string, calls: number): Promise<void> {
  const apps = await Promise.all(
    entries.map(({ key, name }) => startApplication(language, key, name, peersFolder, ANSWER)),
  );
  try {
    for (const title of SHAPES) {
      const perCall = await measureInterleaved(apps, REQUESTS[title], language.paces[title], calls);
      for (const [i, { cpu }] of entries.entries()) cpu[title] = [...(cpu[title] ?? []), perCall[i] as number];
    }
  } finally {
    for (const app of apps) app.stop();
  }
}

/** Counts one unbroken stretch, with its full garbage collections: a median of shorter ones would leave those out. */
async function measureInterleaved(
  apps: Application[],
  request: object,
  { share, turn, warmUp }: Pace,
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
