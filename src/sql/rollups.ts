/**
 * What the table `rollups` holds, and how each of its columns follows from the public views. The upkeep and the panels
 * both read these definitions, so a stored row and a raw row have the same shape.
 *
 * A stored row stands for all the runs, steps or findings of one period that agree in every key. Its
 * `sample_weight` is the sum of theirs and its amounts are their weighted means, so a weighted aggregate gives the same
 * result over it as over them. Amounts are also grouped by whether they are unknown, zero or positive, so a condition
 * may test that, but no other property of an amount.
 */
import { BY_PERSON, CALLS, CHAIN, HEADROOM, INTEGER_WEIGHT, RUN_LENGTHS, WORKING_MS } from "./expressions.ts";

/** The lengths of a row's period, in seconds. Rows by the minute would be nearly as many as the runs. */
export const PERIODS = { short: 300, long: 3600 } as const;

export interface RollupColumn {
  /** Its value for one run, step or finding. */
  raw: string;
  /** Its value for a group of them. */
  merged: string;
  /** What all the rows of a group must agree on. */
  groupBy?: string;
  /** The arrays of `steps_by_run` that it needs. */
  reads: string[];
}

type Columns = Record<string, RollupColumn>;

export interface Rollup {
  /** It is stored, so it is never renamed. */
  subject: string;
  view: "runs" | "runs_with_calls" | "steps_by_run" | "findings";
  /** The rows of the view that count. */
  condition: string;
  /** When a row counts. It is never outside the times of the row's run. */
  time: string;
  columns: Columns;
  /** The same rows under another subject, with fewer keys. */
  summary?: Rollup;
}

const each = (names: string[], columns: (name: string) => Columns): Columns => Object.assign({}, ...names.map(columns));

const key = (name: string, raw = name, reads: string[] = []): Columns => ({
  [name]: { raw, merged: raw, groupBy: raw, reads },
});
const keys = (...names: string[]): Columns => each(names, (name) => key(name));
const stepKeys = (...names: string[]): Columns => each(names, (name) => key(name, name, [name]));

const weightedMean = (value: string, groupBy: string, reads: string[]): RollupColumn => ({
  raw: `toFloat64(${value})`,
  merged: `sum(${value} * sample_weight) / sum(sample_weight)`,
  groupBy,
  reads,
});
const amounts = (...names: string[]): Columns =>
  each(names, (name) => ({ [name]: weightedMean(name, `sign(${name})`, [name]) }));

const extreme = (name: string, which: "min" | "max", raw: string, reads: string[] = []): Columns => ({
  [name]: { raw, merged: `${which}(${raw})`, reads },
});

/** How a histogram divides values. Buckets are numbered, because `sumMap` is several times faster with integer keys. */
interface Buckets {
  type: "Float32" | "Float64";
  numberOf(value: string): string;
  /** The value that stands for the bucket with the number `bucket`. */
  value: string;
  weight: string;
}

/** `quantileBFloat16` drops the same 16 bits, so such a histogram changes no percentile. */
const BFLOAT16: Buckets = {
  type: "Float32",
  numberOf: (value) => `bitShiftRight(reinterpretAsUInt32(toFloat32(${value})), 16)`,
  value: "reinterpretAsFloat32(toUInt32(bitShiftLeft(bucket, 16)))",
  weight: INTEGER_WEIGHT,
};

/** With these, the values over a limit that is a whole number can be counted exactly. */
const ROUNDED_UP: Buckets = {
  type: "Float64",
  numberOf: (value) => `toInt64(ceil(${value}))`,
  value: "toFloat64(bucket)",
  weight: "sample_weight",
};

/** The arrays `<name>_values` and `<name>_weights`. A raw row whose value is unknown has NaN, which percentiles skip. */
function histogram(name: string, value: string, buckets = BFLOAT16, reads: string[] = []): Columns {
  const { type, weight } = buckets;
  const sums = `sumMapIf(map(${buckets.numberOf(`ifNull(${value}, 0)`)}, ${weight}), ${value} IS NOT NULL)`;
  return {
    [`${name}_values`]: {
      raw: `[ifNull(to${type}(${value}), to${type}(nan))]`,
      merged: `arrayMap(bucket -> ${buckets.value}, mapKeys(${sums}))`,
      reads,
    },
    [`${name}_weights`]: { raw: `[${weight}]`, merged: `mapValues(${sums})`, reads },
  };
}

/** A value's histogram, and its mean, by which a condition can test whether it is known. */
const distribution = (name: string, value = name, reads = [name]): Columns => ({
  [name]: weightedMean(value, `isNull(${value})`, reads),
  ...histogram(name, value, BFLOAT16, reads),
});

/** The result is never negative, although a sender's clock may be ahead of the collector's. */
const msBetween = (start: string, end: string): string => `greatest(0, dateDiff('millisecond', ${start}, ${end}))`;

/** What every rollup has. `row_count` is the number of rows, without weights. */
const COMMON: Columns = {
  ...keys("environment", "service", "agent", "release", "source"),
  sample_weight: { raw: "sample_weight", merged: "sum(sample_weight)", reads: [] },
  row_count: { raw: "toUInt64(1)", merged: "count()", reads: [] },
};

/** How a run ended, and what it took of tokens, money and time. */
const RESULT_AND_USAGE: Columns = {
  ...COMMON,
  ...keys("models", "request_models", "ending", "verdict", "failed", "overridden"),
  ...key("has_duration", "toBool(duration_ms IS NOT NULL)"),
  ...amounts("input_tokens", "cached_input_tokens", "output_tokens", "cost_usd", "unpriced_calls"),
  ...amounts("waiting_ms", "rating", "review_ms", "fix_ms", "switch_ms"),
  ...histogram("working_ms", WORKING_MS),
};

export const RUNS: Rollup = {
  subject: "run",
  view: "runs",
  condition: "true",
  time: "ended_at",
  columns: {
    ...RESULT_AND_USAGE,
    ...keys("suspect", "labels", "first_cause", "first_cause_cluster", "blame"),
    ...keys("has_root", "content", "has_tool_definitions", "dialects", "flaws"),
    ...key("length_band", `toUInt8(arrayCount(bound -> ${CALLS} >= bound, [${RUN_LENGTHS.join(", ")}]))`),
    ...amounts("model_calls", "tool_calls", "unmetered_calls", "retry_ms"),
    ...extreme("first_started_at", "min", "started_at"),
    ...extreme("fewest_calls", "min", CALLS),
    ...extreme("most_calls", "max", CALLS),
    ...histogram("lag_ms", msBetween("ended_at", "analysed_at")),
    ...histogram("arrival_ms", msBetween("ended_at", "received_at")),
    ...histogram("analysis_ms", msBetween("received_at", "analysed_at")),
  },
};

/** The runs without their labels and lengths, which leaves far fewer rows for the widest tables to read. */
export const USAGE: Rollup = {
  ...RUNS,
  subject: "usage",
  columns: { ...RESULT_AND_USAGE, ...histogram("working_seconds", `(${WORKING_MS} / 1000)`, ROUNDED_UP) },
};

const CALL_NAMES = "CAST(arrayZip(call_request_models, call_models), 'Array(Tuple(String, String))')";
const DISTINCT_CALL_NAMES = `arraySort(arrayDistinct(${CALL_NAMES}))`;

const callNames = (name: string, index: 1 | 2): Columns => ({
  [name]: {
    raw: `CAST(${name}, 'Array(String)')`,
    merged: `any(arrayMap(names -> names.${index}, ${DISTINCT_CALL_NAMES}))`,
    groupBy: DISTINCT_CALL_NAMES,
    reads: [],
  },
});

function callAmount(name: string): Columns {
  const sums = `arrayMap(names -> arrayReduce('sum',
    arrayFilter((amount, own) -> own = names, ${name}, ${CALL_NAMES})), ${DISTINCT_CALL_NAMES})`;
  const weighted = (value: string) => `sumForEach(arrayMap(amount -> ${value} * sample_weight, ${sums}))`;
  return {
    [name]: {
      raw: `arrayMap(amount -> toFloat64(amount), ${name})`,
      merged: `arrayMap((total, weight) -> total / nullIf(weight, 0), ${weighted("ifNull(amount, 0)")}, ${weighted("isNotNull(amount)")})`,
      groupBy: `arrayMap(amount -> isNull(amount), ${sums})`,
      reads: [],
    },
  };
}

/** The rows of `USAGE` with the arrays of `runs_with_calls`, in which all the calls with the same two model names are one. */
export const USAGE_BY_CALL: Rollup = {
  ...USAGE,
  view: "runs_with_calls",
  columns: {
    ...USAGE.columns,
    ...callNames("call_request_models", 1),
    ...callNames("call_models", 2),
    ...each(
      ["call_input_tokens", "call_cached_input_tokens", "call_output_tokens", "call_cost_usd", "call_unpriced"],
      callAmount,
    ),
  },
};

/** The runs that attempt a task. They have rows of their own, because there can be as many tasks as runs. */
export const TASKS: Rollup = {
  subject: "task",
  view: "runs",
  condition: "task_id != '' AND source != 'replay'",
  time: "ended_at",
  columns: {
    ...COMMON,
    ...keys("models", "request_models", "task_id", "trial", "failed", "verdict"),
    ...key("run_weight", "sample_weight"),
  },
};

const OF_RUN: Columns = { ...COMMON, ...keys("run_models", "run_request_models") };

export const FINDINGS: Rollup = {
  subject: "finding",
  view: "findings",
  condition: "true",
  time: "run_ended_at",
  columns: {
    ...OF_RUN,
    ...keys("label", "cluster", "blame", "step_kind", "step_name", "is_first_cause", "run_failed"),
    ...extreme("first_started_at", "min", "started_at"),
  },
};

/** When a step ended, or when it started if its duration is unknown. */
const STEP_END = "least(greatest(ifNull(ended_at, started_at), run_started_at), run_ended_at)";
const FIRST_STEP = extreme("first_started_at", "min", "started_at", ["started_at"]);

const stepsOf = (kind: string, columns: Columns, time = STEP_END): Rollup => ({
  subject: kind,
  view: "steps_by_run",
  condition: `kind = '${kind}'`,
  time,
  columns,
});

/**
 * A histogram shrinks only when its row stands for thousands of steps, which the keys of the filters prevent. Queries that
 * neither filter nor group by those keys read the summary.
 */
function withSummary(rollup: Rollup): Rollup {
  const dropped = ["environment", "service", "agent", "release", "run_models", "run_request_models"];
  const columns = Object.fromEntries(Object.entries(rollup.columns).filter(([name]) => !dropped.includes(name)));
  return { ...rollup, summary: { ...rollup, subject: `${rollup.subject}_summary`, columns } };
}

const HEADROOMS = ["requests_headroom", "tokens_headroom"];

export const STEPS = {
  model: withSummary(
    stepsOf("model", {
      ...COMMON,
      ...stepKeys("provider", "gateway", "request_model", "model", "outcome", "error_class", "cost_is_partial"),
      ...amounts("input_tokens", "cached_input_tokens", "output_tokens", "cost_usd"),
      ...distribution("duration_ms"),
      ...distribution("time_to_first_token_ms"),
      ...distribution("headroom", HEADROOM, HEADROOMS),
      ...extreme("lowest_headroom", "min", HEADROOM, HEADROOMS),
    }),
  ),
  tool: withSummary(
    stepsOf("tool", {
      ...OF_RUN,
      ...stepKeys("name", "outcome", "likely_effect"),
      ...distribution("duration_ms"),
      ...FIRST_STEP,
    }),
  ),
  route: stepsOf("route", {
    ...OF_RUN,
    ...keys("run_failed", "run_ending"),
    ...stepKeys("outcome"),
    ...key("chain", CHAIN, ["detail"]),
  }),
  approval: stepsOf("approval", {
    ...OF_RUN,
    ...stepKeys("name", "outcome"),
    ...key("by_person", `toBool(${BY_PERSON})`, ["detail"]),
    ...distribution("duration_ms"),
    ...FIRST_STEP,
  }),
  // A check may be made long after its run, so it counts when the run ended.
  check: stepsOf("check", { ...OF_RUN, ...stepKeys("name", "outcome") }, "run_ended_at"),
};

export const ROLLUPS: Rollup[] = [RUNS, USAGE_BY_CALL, TASKS, FINDINGS, ...Object.values(STEPS)].flatMap((rollup) => [
  rollup,
  ...(rollup.summary ? [rollup.summary] : []),
]);

/** The views of steps and findings prefix the columns of the run. */
export const runPrefix = ({ view }: Rollup): "" | "run_" => (view.startsWith("runs") ? "" : "run_");

/** The view's rows, with the arrays that `columns` need joined. ClickHouse reads every array that is named. */
export function rawRows({ view, time }: Rollup, columns: RollupColumn[]): string {
  if (view !== "steps_by_run") return view;
  const times = time === STEP_END ? ["started_at", "ended_at"] : [];
  return `${view} ARRAY JOIN ${[...new Set(["kind", ...times, ...columns.flatMap(({ reads }) => reads)])].join(", ")}`;
}
