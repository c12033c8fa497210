/** Merges duplicates: two instrumentations can report the same call, with neither span a child of the other. */
import { isVersionOf } from "../contract/model-names.ts";
import { type CallReport, coversUsage, type ModelCall, mergeCallReports } from "./model-call.ts";
import type { Observation } from "./observation.ts";
import { byOrder } from "./tree.ts";

/** Two instrumentations in one process round their clocks differently. */
const CLOCK_TOLERANCE_MS = 2;
/** Only this many earlier calls are searched for a match, so that the time stays linear. */
const MAX_LOOKBACK = 256;

/** Identifies the instrumentation that wrote a record. Two calls from the same source are never duplicates. */
const sourceOf = ({ facts, scope, dialect, log, name }: Observation): string =>
  `${facts.service} ${scope} ${dialect} ${log ? name : ""}`;

/** Equivalent to comparing the `sourceOf` of both, but it builds no strings. */
export const sameSource = (a: Observation, b: Observation): boolean =>
  a.facts.service === b.facts.service &&
  a.scope === b.scope &&
  a.dialect === b.dialect &&
  (a.log ? a.name : "") === (b.log ? b.name : "");

export function oneContainsOther(a: Observation, b: Observation): boolean {
  const contains = (outer: Observation, inner: Observation) =>
    (outer.start ?? Number.NaN) <= (inner.start ?? Number.NaN) + CLOCK_TOLERANCE_MS &&
    (outer.end ?? Number.NaN) >= (inner.end ?? inner.start ?? Number.NaN) - CLOCK_TOLERANCE_MS;
  return contains(a, b) || contains(b, a);
}

const differ = <Value>(a: Value | undefined, b: Value | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;

/** One report may have the requested model name and the other the dated name, with or without a provider prefix. */
function sameModel(a: CallReport, b: CallReport): boolean {
  const namesOf = (call: CallReport) =>
    [call.model, call.requestModel].flatMap((name) => name?.split("/").at(-1) ?? []);
  const [namesOfA, namesOfB] = [namesOf(a), namesOf(b)];
  if (namesOfA.length === 0 || namesOfB.length === 0) return true;
  return namesOfA.some((one) => namesOfB.some((other) => isVersionOf(one, other) || isVersionOf(other, one)));
}

const sameUsage = ({ usage: a }: CallReport, { usage: b }: CallReport): boolean =>
  !a || !b || coversUsage(a, b) || coversUsage(b, a);

const couldBeSameCall = (a: CallReport, b: CallReport): boolean =>
  oneContainsOther(a, b) &&
  !a.error === !b.error &&
  a.embeddings === b.embeddings &&
  !differ(a.responseId, b.responseId) &&
  sameUsage(a, b) &&
  sameModel(a, b);

const distance = (a: Observation, b: Observation): number =>
  Math.abs((a.start ?? 0) - (b.start ?? 0)) + Math.abs((a.end ?? 0) - (b.end ?? 0));

const durationOf = ({ start, end }: Observation): number => (end ?? Infinity) - (start ?? 0);

/** `calls` must be in order, and the result is too. */
export function mergeDuplicates(calls: ModelCall[]): ModelCall[] {
  if (calls.every(({ report }) => sameSource(report, (calls[0] as ModelCall).report))) return calls;
  const groups: { call: ModelCall; sources: Set<string> }[] = [];
  const byResponse = new Map<string | undefined, (typeof groups)[number]>();

  for (const call of calls) {
    const { report } = call;
    const source = sourceOf(report);
    let group = report.responseId === undefined ? undefined : byResponse.get(report.responseId);
    if (!group || group.sources.has(source)) {
      const closer = groups
        .slice(-MAX_LOOKBACK)
        .filter((one) => !one.sources.has(source) && couldBeSameCall(one.call.report, report));
      group = closer.sort((a, b) => distance(a.call.report, report) - distance(b.call.report, report))[0];
    }
    if (group) group.call = mergePair(group.call, call);
    else {
      group = { call, sources: new Set() };
      groups.push(group);
    }
    group.sources.add(source);
    byResponse.set(report.responseId, group);
  }
  return groups.map((group) => group.call).sort((a, b) => byOrder(a.node, b.node));
}

/**
 * The shorter span is closer to the network request, so its fields win. The step takes that span's place in the tree
 * too, unless the other span is below a different agent or tool.
 */
function mergePair(a: ModelCall, b: ModelCall): ModelCall {
  const isCloser = a.report.log === b.report.log ? durationOf(b.report) < durationOf(a.report) : !b.report.log;
  const [closer, farther] = isCloser ? [b, a] : [a, b];
  const [kept, other] =
    farther.node.owner && farther.node.owner !== closer.node.owner ? [farther, closer] : [closer, farther];
  return {
    node: kept.node,
    duplicates: [other.node, ...a.duplicates, ...b.duplicates],
    report: mergeCallReports(closer.report, farther.report),
  };
}
