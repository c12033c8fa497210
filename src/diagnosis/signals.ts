/** A signal is something that can become more common in an incident. A run that has it is a hit. */
import { labelEntry } from "../detectors/catalogue.ts";
import { groupBy } from "../runs/group-by.ts";
import type { Run } from "./slices.ts";
import type { FindingSample } from "./traffic.ts";

export interface Signal {
  kind: "finding" | "failure" | "latency" | "cost";
  /** For a finding: its label, and the error's class or type, or `""` for any. */
  label: string;
  error: string;
  /** Signals that say more about the cause have a lower rank, and are explained first. */
  rank: number;
  /** Each run's level, by its index: -1 if it is unknown, and a hit from `hitLevel` on. */
  levels: Int8Array;
  hitLevel: number;
  /** For latency and cost: the value above which a run of each agent is a hit. */
  limits: Map<string, number>;
}

export const isHit = (signal: Signal, run: Run): boolean => (signal.levels[run.index] as number) >= signal.hitLevel;
export const isMeasured = ({ kind }: Signal): boolean => kind === "latency" || kind === "cost";

/** An incident affects at least this many people. */
export const MIN_HITS = 6;
const MIN_ATTACKS = 3;

/** An attack is not one person's bad luck, so a few runs are enough, whoever sent them. */
export const isAttack = ({ label }: Pick<Signal, "label">): boolean => labelEntry(label)?.blame === "attacker";
export const minHitsOf = (signal: Pick<Signal, "label">): number => (isAttack(signal) ? MIN_ATTACKS : MIN_HITS);

const MAX_FINDING_SIGNALS = 60;

export function signalsOf(runs: Run[]): Signal[] {
  return [
    ...findingSignals(runs),
    signalOf("failure", runs, (run) => run.failed),
    measuredSignal("latency", runs),
    measuredSignal("cost", runs),
  ];
}

export function signalOf(kind: Signal["kind"], runs: Run[], test: (run: Run) => boolean): Signal {
  const levels = Int8Array.from(runs, (run) => Number(test(run)));
  return { kind, label: "", error: "", rank: 2, levels, hitLevel: 1, limits: new Map() };
}

export const errorOf = (run: Run, { label, calls }: FindingSample): string =>
  label === "unexplained_failure" ? run.exception : (calls?.error ?? "");

/** The findings of a run that make it a hit. */
export function findingsOf({ kind, label, error }: Signal, run: Run): FindingSample[] {
  if (kind !== "finding") return run.findings.filter(({ isFirstCause }) => isFirstCause);
  return run.findings.filter((each) => each.label === label && (error === "" || errorOf(run, each) === error));
}

/** One signal for each label, and one for each error under a label. */
function findingSignals(runs: Run[]): Signal[] {
  const found = new Map<string, { label: string; error: string; hits: Set<Run> }>();
  for (const run of runs) {
    for (const finding of run.findings) {
      for (const error of ["", errorOf(run, finding)]) {
        const key = `${finding.label} ${error}`;
        const entry = found.get(key) ?? { label: finding.label, error, hits: new Set() };
        found.set(key, entry);
        entry.hits.add(run);
      }
    }
  }
  const withErrors = new Set([...found.values()].filter(({ error }) => error !== "").map(({ label }) => label));
  return [...found.values()]
    .filter((entry) => entry.hits.size >= minHitsOf(entry))
    .sort((a, b) => b.hits.size - a.hits.size)
    .slice(0, MAX_FINDING_SIGNALS)
    .map(({ label, error, hits }) => {
      const isSymptom = labelEntry(label)?.symptom && !(label === "unexplained_failure" && error !== "");
      const rank = isSymptom || (error === "" && withErrors.has(label)) ? 1 : 0;
      return { ...signalOf("finding", runs, (run) => hits.has(run)), label, error, rank };
    });
}

/** A failed run stops early or waits for a timeout, so its figures say nothing about the others. */
export function measure({ kind }: Pick<Signal, "kind">, run: Run): number | null {
  const value = kind === "cost" ? run.costUsd : run.durationMs;
  return run.failed || !value || value < 0 ? null : value;
}

const QUANTILES = [0.3, 0.6, 0.8, 0.9, 0.97];
const HIT_LEVEL = QUANTILES.indexOf(0.9) + 1;
const MIN_BLOCK = 30;
/** Keeps rounding from making hits of values that are always the same. */
const TOLERANCE = 1.02;

/** A run's level is its place among the runs of its agent in the calmest quarter of the time. */
function measuredSignal(kind: "latency" | "cost", runs: Run[]): Signal {
  const levels = new Int8Array(runs.length).fill(-1);
  const limits = new Map<string, number>();
  const known = runs.flatMap((run) => {
    const value = measure({ kind }, run);
    return value === null ? [] : { run, value };
  });
  for (const [agent, own] of groupBy(known, ({ run }) => run.agent)) {
    const size = Math.ceil(own.length / Math.max(1, Math.min(4, Math.floor(own.length / MIN_BLOCK))));
    const blocks = Array.from({ length: Math.ceil(own.length / size) }, (_, at) =>
      quantiles(own.slice(at * size, (at + 1) * size)),
    );
    const bounds = blocks.reduce((a, b) => ((b[HIT_LEVEL - 1] as number) < (a[HIT_LEVEL - 1] as number) ? b : a));
    limits.set(agent, bounds[HIT_LEVEL - 1] as number);
    for (const { run, value } of own) levels[run.index] = bounds.filter((bound) => value > bound).length;
  }
  return { kind, label: "", error: "", rank: 3, levels, hitLevel: HIT_LEVEL, limits };
}

/** A limit is shown in links to its runs, so it is kept short. */
const rounded = (value: number): number => Number(value.toPrecision(3));

function quantiles(values: { run: Run; value: number }[]): number[] {
  let total = 0;
  const sorted = values
    .sort((a, b) => a.value - b.value)
    .map(({ run, value }) => {
      total += run.weight;
      return { value, upTo: total };
    });
  return QUANTILES.map((share) => rounded(TOLERANCE * (sorted.find(({ upTo }) => upTo >= share * total)?.value ?? 0)));
}
