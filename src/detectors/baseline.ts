/**
 * What history says about the results of each tool. It is kept by the runs' own times and merged as a set, so the
 * order in which it is learnt does not matter, and learning a run twice changes nothing.
 */
import { LRUCache } from "lru-cache";
import type { Run } from "../runs/run.ts";
import { toolShapes } from "./context/result-shape.ts";

/** A field counts as always there once this many runs had it and none lacked it. */
export const ESTABLISHING_RUNS = 20;
/** A tool with more shapes than this simply varies. */
export const MAX_SHAPES = 32;
export const MAX_TOOLS = 5000;
/** Old and new results mix while a change rolls out. An old one after that shows that the field is optional. */
const ROLLOUT_MS = 15 * 60_000;
/** After this long, the new shape is the tool's shape. */
const NOVELTY_MS = 24 * 3_600_000;

type Scope = Pick<Run, "service" | "environment"> & { source: string };

/** The runs in which a tool gave one shape. Times are the runs' starts, in whole epoch milliseconds. */
export interface ShapeHistory extends Scope {
  /** As `toolShapes` writes it. */
  entry: string;
  /** The first few, in order. */
  earliest: number[];
  latest: number;
}

type Seen = Pick<ShapeHistory, "earliest" | "latest"> & { fields: Set<string> };

const keyOf = ({ service, environment, source }: Scope, tool: string): string =>
  JSON.stringify([service, environment, source, tool.slice(0, 200)]);

export class Baseline {
  readonly #tools = new LRUCache<string, Map<string, Seen>>({ max: MAX_TOOLS });

  learn(run: Run): void {
    const { service, environment, source } = run;
    const time = Math.floor(run.startedAt);
    for (const entry of toolShapes(run))
      this.add({ service, environment, source, entry, earliest: [time], latest: time });
  }

  add(history: ShapeHistory): void {
    const [shape = ""] = history.entry.split("\t", 1);
    const key = keyOf(history, history.entry.slice(shape.length + 1));
    const shapes = this.#tools.get(key) ?? new Map<string, Seen>();
    this.#tools.set(key, shapes);
    if (shapes.size > MAX_SHAPES) return;
    const seen = shapes.get(shape) ?? { fields: new Set(shape.split(" ")), earliest: [], latest: 0 };
    shapes.set(shape, seen);
    seen.latest = Math.max(seen.latest, history.latest);
    const lastKept = seen.earliest[ESTABLISHING_RUNS - 1] ?? Infinity;
    if (history.earliest.every((time) => time >= lastKept)) return;
    const times = new Set([...seen.earliest, ...history.earliest]);
    seen.earliest = [...times].sort((a, b) => a - b).slice(0, ESTABLISHING_RUNS);
  }

  /** The fields that a result lacks, and that this tool's results always had until lately. */
  lostFields(run: Run, tool: string, shape: string): string[] {
    const known = this.#tools.get(keyOf(run, tool));
    if (!known || known.size > MAX_SHAPES || (known.size === 1 && known.has(shape))) return [];
    const shapes = [...known.values()];
    const present = new Set(shape.split(" "));
    const absent = new Set<string>();
    for (const { fields } of shapes) for (const field of fields) if (!present.has(field)) absent.add(field);
    const now = Math.floor(run.startedAt);

    return [...absent].filter((field) => {
      const having = shapes.filter(({ fields }) => fields.has(field));
      let lostAt = now;
      for (const { fields, earliest } of shapes) if (!fields.has(field)) lostAt = Math.min(lostAt, earliest[0] ?? now);
      const cameBack = having.some(({ latest }) => latest > lostAt + ROLLOUT_MS);
      if (cameBack || now - lostAt >= NOVELTY_MS) return false;
      const before = new Set<number>();
      for (const { earliest } of having) for (const time of earliest) if (time < lostAt) before.add(time);
      return before.size >= ESTABLISHING_RUNS;
    });
  }
}
