import { bytesOf, type ExportRequest, sumCounts } from "../input/load.ts";
import { atLeast, atMost, type Figure, figure, median, ratios, type Target } from "../measure/figures.ts";
import { measureLoad, withInstance } from "../measure/measurement.ts";
import { cpuSeconds } from "../measure/processes.ts";
import { inTurn } from "../measure/queries.ts";
import type { Pace } from "../measure/sender.ts";
import { BARE_FACTOR, steadyLoad } from "../measure/steady-load.ts";
import { goCollector } from "../systems/go-collector.ts";
import { orSkip } from "../systems/install.ts";
import { phoenix } from "../systems/phoenix.ts";
import { runlight } from "../systems/runlight.ts";
import type { System } from "../systems/system.ts";
import type { Bench, Part } from "./part.ts";

const MEASURES = {
  efficiency: ["spans per CPU-second", ""],
  merged: ["the same with one more merge of every row", ""],
  collector: ["collector's CPU per span", "µs"],
  database: ["database's CPU per span", "µs"],
  merge: ["a full merge afterwards, not counted", "µs"],
  rate: ["spans per second", ""],
  memory: ["collector's peak memory", "MB"],
  disk: ["disk per span", "bytes"],
} as const;

type Measure = keyof typeof MEASURES;
type Targets = Record<string, Partial<Record<Measure, Target>>>;

interface Entry {
  system: System;
  warmUp: ExportRequest[];
  load: ExportRequest[];
  rounds: Partial<Record<Measure, number>>[];
}

const PEERS = { go: goCollector, phoenix };

const DISK = atMost(0.35);
const BARE_DISK = atMost(1.3);

export const ingest: Part = {
  name: "ingest",
  title: "Ingest with content",
  measure: (bench) =>
    compareSystems(bench, bench.load(bench.flags.spans), {
      "Go collector": { efficiency: atLeast(1), disk: DISK },
      Phoenix: { efficiency: atLeast(20) },
    }),
};

export const ingestBare: Part = {
  name: "ingest-bare",
  title: "Ingest without content",
  measure: (bench) =>
    compareSystems(bench, bench.load(bench.flags.bareSpans, { content: false }), {
      "Go collector": { efficiency: atLeast(0.5), disk: BARE_DISK },
    }),
};

/** In a burst the Go collector queues gigabytes, and pays for the memory; at a pace, Runlight has more work. */
export const ingestPaced: Part = {
  name: "ingest-paced",
  title: "Ingest with content, at half the top rate",
  async measure(bench) {
    const { load, pace } = await steadyLoad(bench);
    const efficiency = atLeast(bench.flags.stepSeconds > 1 ? 1 : 1.25);
    return compareSystems(bench, load, { "Go collector": { efficiency, disk: DISK } }, pace);
  },
};

export const ingestBarePaced: Part = {
  name: "ingest-bare-paced",
  title: "Ingest without content, at about half the top rate",
  async measure(bench) {
    const { load, pace } = await steadyLoad(bench, false);
    return compareSystems(bench, load, { "Go collector": { efficiency: atLeast(0.7), disk: BARE_DISK } }, pace);
  },
};

async function compareSystems(bench: Bench, load: ExportRequest[], targets: Targets, pace?: Pace): Promise<Figure[]> {
  const { flags } = bench;
  const { spans, runs, contentBytes } = sumCounts(load);
  const content = contentBytes > 0;
  const whole = { load, warmUp: bench.warmUp(content ? flags.warmUp : flags.warmUp * BARE_FACTOR, { content }) };
  const little = () => ({
    load: bench.load(flags.phoenixSpans, { content }),
    warmUp: bench.warmUp(Math.ceil(flags.phoenixSpans / 5), { content }),
  });
  bench.note(`${spans} spans of ${runs} runs, ${Math.round(bytesOf(load) / spans)} bytes a span on the wire`);

  const ours: Entry = { system: bench.runlight, ...whole, rounds: [] };
  const peers: Entry[] = [];
  if (flags.baseline)
    peers.push({ system: runlight(flags.nodeFlags, { baseline: flags.baseline }), ...whole, rounds: [] });
  for (const [key, find] of Object.entries(PEERS).filter(([key]) => flags.peers.includes(key))) {
    if (pace && key === "phoenix") continue;
    const system = await orSkip(find(flags.cache), bench.note);
    if (!system) continue;
    bench.versions[system.name] = system.version;
    const isSlow = key === "phoenix";
    if (isSlow) bench.note(`${system.name} got ${flags.phoenixSpans} spans from the same source and seed`);
    peers.push({ system, ...(isSlow ? little() : whole), rounds: [] });
  }

  async function measure(entry: Entry): Promise<void> {
    try {
      entry.rounds.push(await runRound(entry, pace));
    } catch (error) {
      if (entry === ours) throw error;
      bench.fail(`${entry.system.name}: ${(error as Error).message}`);
      peers.splice(peers.indexOf(entry), 1);
    }
  }

  for (let round = 0; round < flags.rounds; round++) {
    // Phoenix is slow to start, so it runs once where no target depends on it.
    const due = [ours, ...peers].filter(({ system: { name } }) => round === 0 || name !== "Phoenix" || name in targets);
    await (flags.together ? Promise.all(due.map(measure)) : inTurn(due, measure));
  }
  if (content) bench.topRate ??= median(samples(ours, "rate"));
  return [...[ours, ...peers].flatMap(figuresOf), ...peers.flatMap((peer) => compare(ours, peer, targets))];
}

function runRound({ system, warmUp, load }: Entry, pace?: Pace): Promise<Entry["rounds"][number]> {
  const { spans } = sumCounts(load);
  const stored = spans + sumCounts(warmUp).spans;
  return withInstance(system, async (instance) => {
    const { collectorSeconds, databaseSeconds, wallSeconds, peakMegabytes } = await measureLoad(
      instance,
      warmUp,
      load,
      pace,
    );
    const { database } = instance;
    const beforeMerge = database ? cpuSeconds(database.pid) : 0;
    const diskBytes = await instance.diskBytes();
    const mergeSeconds = database ? (cpuSeconds(database.pid) - beforeMerge) / stored : 0;
    return {
      merged: database && 1 / ((collectorSeconds + databaseSeconds) / spans + mergeSeconds),
      efficiency: spans / (collectorSeconds + databaseSeconds),
      collector: (1e6 * collectorSeconds) / spans,
      database: database && (1e6 * databaseSeconds) / spans,
      merge: database && 1e6 * mergeSeconds,
      rate: spans / wallSeconds,
      memory: peakMegabytes,
      disk: diskBytes / stored,
    };
  });
}

const samples = (entry: Entry, measure: Measure): number[] => entry.rounds.flatMap((round) => round[measure] ?? []);

const figuresOf = (entry: Entry): Figure[] =>
  Object.entries(MEASURES)
    .map(([key, [name, unit]]) => figure(`${entry.system.name}: ${name}`, unit, samples(entry, key as Measure)))
    .filter((each) => each.samples.length > 0);

function compare(ours: Entry, peer: Entry, targets: Targets): Figure[] {
  const { name } = peer.system;
  return (["efficiency", "merged", "disk"] as const).flatMap((measure) => {
    if (samples(peer, measure).length === 0) return [];
    const values = ratios(samples(ours, measure).slice(0, peer.rounds.length), samples(peer, measure));
    return figure(`Runlight / ${name}: ${MEASURES[measure][0]}`, "times", values, targets[name]?.[measure]);
  });
}
