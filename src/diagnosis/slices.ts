/** A slice is the set of runs that have one thing in common: a version, an attribute's value or something they call. */
import { groupBy } from "../runs/group-by.ts";
import { type Cause, VARYING } from "./cause.ts";
import { type Requester, requestersOf } from "./people.ts";
import { type Calls, MINUTE_MS, type RunSample } from "./traffic.ts";

export interface Slice extends Cause {
  /** A `version` or an `attribute` is set before the run begins. A `component` is something that it calls. */
  role: "version" | "attribute" | "component" | "user";
  /** The slices of one dimension are alternatives, such as the values of one attribute. */
  dimension: string;
  /** In time order, with retries. */
  runs: Run[];
}

export interface Run
  extends Omit<RunSample, "conversation" | "release" | "promptHash" | "toolsHash" | "attributes">,
    Requester {
  /** Its place among all runs, and the number of its agent. */
  index: number;
  agentIndex: number;
  slices: Slice[];
}

export interface Dataset {
  runs: Run[];
  agents: string[];
  slices: Slice[];
}

/** These record how a request ended, so they would always seem to explain its failure. */
const OUTCOME_KEY = /^(?:error|exception|otel\.status|http\.response|rpc\.response)[._]|status_?code$|^error$/i;
const SHORT_LIFE_MS = 10 * MINUTE_MS;
const MANY_VALUES = 10;

export function datasetOf(samples: RunSample[]): Dataset {
  const requesters = requestersOf(samples);
  const agents = new Map([...new Set(samples.map(({ agent }) => agent))].map((agent, index) => [agent, index]));
  const prompts = varyingValues(samples, "promptHash");
  const tools = varyingValues(samples, "toolsHash");
  const dimensions = new Map<string, Map<string, Slice>>();

  const runs = samples.map((sample, index): Run => {
    const { agent, endedAt, weight, user, failed, durationMs, costUsd, exception, isChosen, calls, findings } = sample;
    const { person, isRetry } = requesters.get(sample) as Requester;
    const [agentIndex, slices] = [agents.get(agent) ?? 0, [] as Slice[]];
    // biome-ignore format: one literal gives every run the same compact layout, which the many passes over them need.
    const run: Run = {
      index, agentIndex, slices, person, isRetry, agent, endedAt, weight, user, failed, durationMs, costUsd,
      exception, isChosen, calls, findings,
    };
    const add = (role: Slice["role"], kind: Cause["kind"], value: string, key = "") => {
      if (value === "") return;
      const dimension = `${role} ${key || kind}`;
      const values = dimensions.get(dimension) ?? new Map<string, Slice>();
      const slice = values.get(value) ?? { role, kind, dimension, subject: key ? `${key}=${value}` : value, runs: [] };
      if (slice.runs.length === 0) dimensions.set(dimension, values.set(value, slice));
      if (slice.runs.at(-1) === run) return;
      slice.runs.push(run);
      run.slices.push(slice);
    };
    add("version", "release", sample.release);
    add("version", "prompt", prompts.has(sample.promptHash) ? VARYING : sample.promptHash);
    add("version", "tool_definitions", tools.has(sample.toolsHash) ? VARYING : sample.toolsHash);
    const chosen = withoutFallbacks(run.calls);
    for (const { model } of chosen) add("version", "model", model);
    for (const [key, value] of Object.entries(sample.attributes))
      if (!OUTCOME_KEY.test(key)) add("attribute", "attribute", value, key);
    add("user", "attribute", run.user, "user.id");
    for (const calls of chosen) for (const { kind, subject } of componentsOf(calls)) add("component", kind, subject);
    return run;
  });
  return {
    runs,
    agents: [...agents.keys()],
    slices: [...dimensions.values()].flatMap((values) => [...values.values()]),
  };
}

/** What a call passes through, from the narrowest to the most widely shared. */
export function componentsOf({ kind, name, provider, gateway, dependency }: Calls): Cause[] {
  const path: Cause[] =
    kind === "tool"
      ? [
          { kind: "tool", subject: name },
          { kind: "dependency", subject: dependency },
        ]
      : [
          { kind: "model", subject: name },
          { kind: "provider", subject: provider },
          { kind: "gateway", subject: gateway },
        ];
  return path.filter(({ subject }) => subject !== "");
}

/** A model that was first called after another one had failed is a fallback. It is an effect, and marks no slice. */
function withoutFallbacks(calls: Calls[]): Calls[] {
  const failure = calls.findIndex(({ kind, error }) => kind === "model" && error !== "");
  if (failure < 0) return calls;
  const chosen = calls.slice(0, failure + 1);
  return calls.filter(({ kind, name }) => kind === "tool" || chosen.some((each) => each.name === name));
}

/** Returns the hashes that came and went within minutes or belong to one user, if an agent has many of those. */
function varyingValues(samples: RunSample[], field: "promptHash" | "toolsHash"): Set<string> {
  const isPassing = (runs: RunSample[]) =>
    (runs.at(-1)?.endedAt ?? 0) - (runs[0]?.endedAt ?? 0) <= SHORT_LIFE_MS ||
    runs.every(({ user }) => user !== "" && user === runs[0]?.user);
  return new Set(
    [...groupBy(samples, ({ agent }) => agent).values()].flatMap((own) => {
      const passing = [...groupBy(own, (run) => run[field])].filter(([hash, runs]) => hash !== "" && isPassing(runs));
      return passing.length >= MANY_VALUES ? passing.map(([hash]) => hash) : [];
    }),
  );
}

export const causeOf = ({ kind, subject }: Cause): Cause => ({ kind, subject });

export const has = (run: Run, slice: Slice): boolean => run.slices.includes(slice);

/** Counts the runs of each slice that any of them is in. */
export function countBySlice(runs: Run[], weigh: (run: Run) => number = () => 1): Map<Slice, number> {
  const counts = new Map<Slice, number>();
  for (const run of runs) for (const slice of run.slices) counts.set(slice, (counts.get(slice) ?? 0) + weigh(run));
  return counts;
}

export function partition<Item>(items: Item[], test: (item: Item) => boolean): [yes: Item[], no: Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}
