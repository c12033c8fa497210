/**
 * The history of each tool's result shapes, against which `tool_schema_drift` compares a new result. Entries carry the
 * runs' own start times and merge as a set, so runs may be learnt in any order, and learning one twice changes nothing.
 */
import { LRUCache } from "lru-cache";
import type { Run } from "../runs/run.ts";
import { shapesOf, type ToolShape } from "./context/result-shape.ts";

/** A field is expected in a tool's results once this many runs had it and no run lacked it. */
export const ESTABLISHING_RUNS = 20;
/** A tool with more shapes than this has no stable shape, so it is not checked for drift. */
export const MAX_SHAPES = 32;
export const MAX_TOOLS = 5000;
/** Old and new shapes mix during a rollout. If the old shape appears later than this, the field is optional. */
const ROLLOUT_MS = 15 * 60_000;
/** A field must have been there for this long before its absence means anything. */
const MIN_HISTORY_MS = 15 * 60_000;
/** Drift is reported for this long. After that, the new shape counts as the tool's normal shape. */
const DRIFT_REPORTED_MS = 24 * 3_600_000;

type Scope = Pick<Run, "service" | "environment"> & { source: string };

/** When a tool returned one shape. The times are the start times of runs, in whole epoch milliseconds. */
export interface ShapeHistory extends Scope {
  /** The shape and the tool's name, with a tab between them. */
  entry: string;
  /** The earliest times in ascending order, at most `ESTABLISHING_RUNS` of them. */
  earliest: number[];
  latest: number;
}

type ShapeStats = Pick<ShapeHistory, "earliest" | "latest"> & { fields: Set<string> };

/** The lengths keep the parts apart, whatever characters they hold. */
const toolKey = ({ service, environment, source }: Scope, tool: string): string =>
  `${service.length} ${environment.length} ${source} ${service}${environment}${tool.slice(0, 200)}`;

export class Baseline {
  readonly #tools = new LRUCache<string, Map<string, ShapeStats>>({ max: MAX_TOOLS });

  learn(run: Run): void {
    const time = Math.floor(run.startedAt);
    for (const one of shapesOf(run).byEntry.values()) this.#add(run, one, [time], time);
  }

  add(history: ShapeHistory): void {
    const [shape = ""] = history.entry.split("\t", 1);
    this.#add(history, { tool: history.entry.slice(shape.length + 1), shape }, history.earliest, history.latest);
  }

  #add(scope: Scope, { tool, shape }: ToolShape, earliest: number[], latest: number): void {
    const key = toolKey(scope, tool);
    let shapes = this.#tools.get(key);
    if (!shapes) {
      shapes = new Map();
      this.#tools.set(key, shapes);
    }
    if (shapes.size > MAX_SHAPES) return;
    const stats = shapes.get(shape) ?? { fields: new Set(shape.split(" ")), earliest: [], latest: 0 };
    shapes.set(shape, stats);
    stats.latest = Math.max(stats.latest, latest);
    const lastKept = stats.earliest[ESTABLISHING_RUNS - 1] ?? Infinity;
    if (earliest.every((time) => time >= lastKept)) return;
    const times = new Set([...stats.earliest, ...earliest]);
    stats.earliest = [...times].sort((a, b) => a - b).slice(0, ESTABLISHING_RUNS);
  }

  /** The fields that a result lacks, although this tool's results always had them until recently. */
  missingFields(run: Run, tool: string, shape: string): string[] {
    const known = this.#tools.get(toolKey(run, tool));
    if (!known || known.size > MAX_SHAPES || (known.size === 1 && known.has(shape))) return [];
    const shapes = [...known.values()];
    const now = Math.floor(run.startedAt);
    // What this shape lacks has been missing since the shape first appeared, so most shapes need no look at their fields.
    const firstSeen = Math.min(now, known.get(shape)?.earliest[0] ?? now);
    if (now - firstSeen >= DRIFT_REPORTED_MS) return [];
    if (!shapes.some(({ earliest }) => (earliest[0] ?? now) <= firstSeen - MIN_HISTORY_MS)) return [];

    const present = new Set(shape.split(" "));
    const absent = new Set<string>();
    for (const { fields } of shapes) for (const field of fields) if (!present.has(field)) absent.add(field);

    return [...absent].filter((field) => {
      const shapesWithField = shapes.filter(({ fields }) => fields.has(field));
      let missingSince = now;
      for (const { fields, earliest } of shapes)
        if (!fields.has(field)) missingSince = Math.min(missingSince, earliest[0] ?? now);
      const cameBack = shapesWithField.some(({ latest }) => latest > missingSince + ROLLOUT_MS);
      if (cameBack || now - missingSince >= DRIFT_REPORTED_MS) return false;
      const before = new Set<number>();
      for (const { earliest } of shapesWithField)
        for (const time of earliest) if (time < missingSince) before.add(time);
      // A burst of runs, such as the trials of one task, shows only what the tool returns for those inputs.
      return before.size >= ESTABLISHING_RUNS && [...before].some((time) => time <= missingSince - MIN_HISTORY_MS);
    });
  }
}
