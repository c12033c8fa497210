/** Two instrumentations can report one call side by side, with neither span inside the other. */
import { isVersionOf } from "../pricing/model-names.ts";
import { type Call, type CallReport, covers, mergedCall } from "./model-call.ts";
import type { Observation } from "./observation.ts";
import { byOrder } from "./tree.ts";

/** Two instrumentations in one process round their clocks differently. */
const CLOCK_SLACK_MS = 2;
/** How many earlier calls are tried, which keeps the search linear. */
const REACH = 256;

/** One source never reports a call twice side by side. */
const sourceOf = ({ facts, scope, dialect, log, name }: Observation): string =>
  `${facts.service} ${scope} ${dialect} ${log ? name : ""}`;

/** The same as comparing their `sourceOf`, without building it. */
export const sameSource = (a: Observation, b: Observation): boolean =>
  a.facts.service === b.facts.service &&
  a.scope === b.scope &&
  a.dialect === b.dialect &&
  (a.log ? a.name : "") === (b.log ? b.name : "");

export function oneHoldsOther(a: Observation, b: Observation): boolean {
  const holds = (outer: Observation, inner: Observation) =>
    (outer.start ?? Number.NaN) <= (inner.start ?? Number.NaN) + CLOCK_SLACK_MS &&
    (outer.end ?? Number.NaN) >= (inner.end ?? inner.start ?? Number.NaN) - CLOCK_SLACK_MS;
  return holds(a, b) || holds(b, a);
}

const differ = <Value>(a: Value | undefined, b: Value | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;

/** One may give the requested name and the other the dated one, with or without a provider in front. */
function sameModel(a: CallReport, b: CallReport): boolean {
  const namesOf = (call: CallReport) =>
    [call.model, call.requestModel].flatMap((name) => name?.split("/").at(-1) ?? []);
  const [ours, theirs] = [namesOf(a), namesOf(b)];
  if (ours.length === 0 || theirs.length === 0) return true;
  return ours.some((one) => theirs.some((other) => isVersionOf(one, other) || isVersionOf(other, one)));
}

const sameUsage = ({ usage: a }: CallReport, { usage: b }: CallReport): boolean =>
  !a || !b || covers(a, b) || covers(b, a);

const couldBeOne = (a: CallReport, b: CallReport): boolean =>
  oneHoldsOther(a, b) &&
  !a.error === !b.error &&
  a.embeddings === b.embeddings &&
  !differ(a.responseId, b.responseId) &&
  sameUsage(a, b) &&
  sameModel(a, b);

const distance = (a: Observation, b: Observation): number =>
  Math.abs((a.start ?? 0) - (b.start ?? 0)) + Math.abs((a.end ?? 0) - (b.end ?? 0));

const durationOf = ({ start, end }: Observation): number => (end ?? Infinity) - (start ?? 0);

/** `calls` are in order, and so is the result. */
export function mergeDuplicates(calls: Call[]): Call[] {
  if (calls.every(({ report }) => sameSource(report, (calls[0] as Call).report))) return calls;
  const groups: { call: Call; sources: Set<string> }[] = [];
  const byResponse = new Map<string | undefined, (typeof groups)[number]>();

  for (const call of calls) {
    const { report } = call;
    const source = sourceOf(report);
    let group = report.responseId === undefined ? undefined : byResponse.get(report.responseId);
    if (!group || group.sources.has(source)) {
      const near = groups
        .slice(-REACH)
        .filter((one) => !one.sources.has(source) && couldBeOne(one.call.report, report));
      group = near.sort((a, b) => distance(a.call.report, report) - distance(b.call.report, report))[0];
    }
    if (group) group.call = joined(group.call, call);
    else {
      group = { call, sources: new Set() };
      groups.push(group);
    }
    group.sources.add(source);
    byResponse.set(report.responseId, group);
  }
  return groups.map((group) => group.call).sort((a, b) => byOrder(a.node, b.node));
}

/** The shorter span is nearer to the wire, so its facts win. The step stays where it is known whose call it is. */
function joined(a: Call, b: Call): Call {
  const isNearer = a.report.log === b.report.log ? durationOf(b.report) < durationOf(a.report) : !b.report.log;
  const [near, far] = isNearer ? [b, a] : [a, b];
  const [placed, other] = far.node.owner && far.node.owner !== near.node.owner ? [far, near] : [near, far];
  return {
    node: placed.node,
    twins: [other.node, ...a.twins, ...b.twins],
    report: mergedCall(near.report, far.report),
  };
}
