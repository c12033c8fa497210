/** Finds the model, provider, gateway, tool or dependency at which an incident's errors or extra time arise. */
import { labelEntry } from "../detectors/catalogue.ts";
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { type Cause, isSameCause, type RuledOut } from "./cause.ts";
import { meansOf } from "./evidence.ts";
import { findingsOf, isHit, type Signal } from "./signals.ts";
import { componentsOf, type Run } from "./slices.ts";
import type { Calls } from "./traffic.ts";

export interface Location {
  /** What a run must call to be exposed. */
  component: Cause;
  /** False if the component only reports the agent's own mistake, or works for other agents. */
  canBeCause: boolean;
  /** The calls that went wrong there. */
  calls: Calls[];
  ruledOut: RuledOut[];
}

/** One run's use of a model or a tool. `trouble` is its errors or extra time, and `size` what that is measured against. */
interface Use {
  run: Run;
  calls: Calls;
  path: Cause[];
  size: number;
  trouble: number;
  /** The part of the trouble that the tool's dependency had. */
  troubleBelow: number;
}

const MAIN_SHARE = 0.75;

/** `focus` are the runs in which the rise was found, `during` all runs of that time, and `reference` usual runs. */
export function locate(signal: Signal, focus: Run[], during: Run[], reference: Run[]): Location | undefined {
  if (signal.kind === "cost") return undefined;
  const uses = signal.kind === "latency" ? delays(during, reference) : errors(signal, during);
  const inFocus = new Set(focus);
  const own = uses.filter(({ run }) => inFocus.has(run));
  const { now, usual } = meansOf(focus, reference, (run) =>
    signal.kind === "latency" ? (run.durationMs ?? 0) : Number(isHit(signal, run)),
  );
  const total = signal.kind === "latency" ? (now - usual) * focus.length : sum(focus, (run) => isHit(signal, run));
  // Everyday errors are spread over other components, so those that are expected anyway need not be covered.
  const needed = MAIN_SHARE * total * (signal.kind === "latency" ? 1 : Math.max(0.7, 1 - usual / now));
  if (!(needed > 0)) return undefined;

  const troubleAt = (component: Cause, all: Use[]) =>
    sum(all, (use) =>
      passes(use, component) ? (component.kind === "dependency" ? use.troubleBelow : use.trouble) : 0,
    );
  const affected = signal.kind === "latency" ? own : own.filter(({ run }) => isHit(signal, run));
  const troubled = affected.filter(({ trouble }) => trouble > 0);
  const components = new Map(
    troubled.flatMap(({ path }) => path.map((each, depth) => [keyOf(each), { each, depth }] as const)),
  );
  const covering = [...components.values()]
    .filter(({ each }) => troubleAt(each, affected) >= needed)
    .sort((a, b) => a.depth - b.depth)
    .map(({ each }) => each);
  let [component] = covering;
  if (!component) return undefined;

  const ruledOut: RuledOut[] = [];
  const intensity = (all: Use[]) => sum(all, ({ trouble }) => trouble) / (sum(all, ({ size }) => size) || 1);
  const strength = intensity(own.filter((use) => passes(use, component as Cause)));
  // A call that worked before the first trouble or after the last says nothing about the time between them.
  const troubleTimes = troubled.map(({ run }) => run.endedAt).sort((a, b) => a - b);
  const concurrent = uses.filter(
    ({ run }) => run.endedAt >= (troubleTimes[0] ?? 0) && run.endedAt < (troubleTimes.at(-1) ?? 0),
  );
  /** Returns the runs of these uses if they show health, which takes enough of them that `expected` would be affected. */
  const healthy = (others: Use[], expected: number) => {
    const runs = [...new Set(others.map(({ run }) => run))];
    const isHealthy = runs.length * Math.min(1, strength) >= expected && intensity(others) < strength / 4;
    return isHealthy ? { hits: sum(runs, (run) => isHit(signal, run)), runs: runs.length } : undefined;
  };
  const isOfGateway = findingShare(signal, focus, ({ blame }) => blame === "gateway") >= 0.5;
  for (const wider of covering.slice(1)) {
    const narrower: Cause = component;
    const siblings = concurrent.filter((use) => passes(use, wider) && !passes(use, narrower));
    const control = healthy(siblings, 2.5);
    // Every call may pass through one gateway, so it is blamed only for its own errors or for those of two providers.
    if (wider.kind === "gateway" && !isOfGateway && (control || siblings.length === 0)) break;
    if (control && !isOfGateway) {
      ruledOut.push({ ...wider, reason: "healthy_elsewhere", control });
      break;
    }
    if (narrower.kind === "tool") ruledOut.push({ ...narrower, reason: "symptom", control: null });
    component = wider;
  }

  const found = component;
  const agents = new Set(focus.map(({ agent }) => agent));
  const ofOtherAgents = concurrent.filter((use) => passes(use, found) && !agents.has(use.run.agent));
  // Two agents' tools may share a name and nothing else.
  const control = found.kind === "tool" ? undefined : healthy(ofOtherAgents, 7);
  if (control) ruledOut.push({ ...found, reason: "healthy_elsewhere", control });
  const isAgentsMistake =
    signal.kind !== "latency" &&
    findingShare(signal, focus, ({ blame, label, calls }) => {
      // A rejected call is blamed on the agent. But if the agent has not changed, it is the other side that did.
      const isRejection =
        calls?.kind === "tool" ? labelEntry(label)?.cluster === "tool_use" : calls?.error === "model_not_found";
      return blame === "agent" && !isRejection;
    }) >= 0.5;
  const calls = troubled.filter((use) => passes(use, found)).map((use) => use.calls);
  return { component: found, canBeCause: !control && !isAgentsMistake, calls, ruledOut };
}

const keyOf = ({ kind, subject }: Cause): string => `${kind} ${subject}`;
const passes = ({ path }: Use, component: Cause): boolean => path.some((each) => isSameCause(each, component));

export function findingShare(signal: Signal, runs: Run[], test: (finding: Run["findings"][number]) => boolean): number {
  const hits = runs.filter((run) => isHit(signal, run));
  return sum(hits, (run) => findingsOf(signal, run).some(test)) / (hits.length || 1);
}

/**
 * A run's findings are one unit of trouble, which is shared among the calls where they began. Findings that are not of
 * the problem in question count too, since a model that has the same errors is not healthy.
 */
function errors(signal: Signal, runs: Run[]): Use[] {
  return runs.flatMap((run) => {
    const blamed = new Set(findingsOf(signal, run).flatMap(({ calls }) => calls ?? []));
    return run.calls.map((calls) => {
      const trouble = blamed.has(calls) ? 1 / blamed.size : 0;
      const size = 1 / sum(run.calls, ({ name }) => name === calls.name);
      return {
        run,
        calls,
        path: componentsOf(calls),
        size,
        trouble,
        troubleBelow: calls.dependencyFailed ? trouble : 0,
      };
    });
  });
}

/** The trouble is the time above what as many calls usually take. A model that writes more is not slower. */
function delays(runs: Run[], reference: Run[]): Use[] {
  const usesOf = (all: Run[]) =>
    groupBy(
      all.flatMap((run) => run.calls.map((calls) => ({ run, calls }))),
      ({ run, calls }) => `${run.agent}\n${calls.kind} ${calls.name}`,
    );
  const meanOf = (uses: { run: Run; calls: Calls }[], field: "ms" | "dependencyMs" | "outputTokens") =>
    sum(uses, ({ run, calls }) => calls[field] * run.weight) /
    (sum(uses, ({ run, calls }) => calls.count * run.weight) || 1);
  const usual = usesOf(reference);
  const meanWeight = sum(runs, ({ weight }) => weight) / runs.length;
  return [...usesOf(runs)].flatMap(([key, uses]) => {
    const before = usual.get(key) ?? [];
    const growth = Math.max(1, meanOf(uses, "outputTokens") / (meanOf(before, "outputTokens") || Infinity));
    const [ms, msBelow] = [growth * meanOf(before, "ms"), meanOf(before, "dependencyMs")];
    if (before.length === 0) return [];
    return uses.map(({ run, calls }) => {
      const weight = run.weight / meanWeight;
      return {
        ...{ run, calls, path: componentsOf(calls), size: weight * calls.count * ms },
        trouble: weight * (calls.ms - calls.count * ms),
        troubleBelow: weight * (calls.dependencyMs - calls.count * msBelow),
      };
    });
  });
}
