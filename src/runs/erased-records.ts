/**
 * Recognises the records that arrive for a run after it was erased.
 *
 * A run's id is not enough for that: it changes when a root span that declares one arrives, and a late child does not
 * carry it. An erasure therefore leaves a tombstone for each record, with its place in the trace and nothing else. The
 * tombstones are linked with the new records, and a part of the trace (run-parts.ts) that holds one is erased.
 *
 * Deleting another run's data is worse than keeping a record, so a record that only may be the erased run's is held
 * back: it is neither analysed nor deleted until its parent arrives.
 */
import { USER_KEYS } from "../contract/attributes.ts";
import { isAnnotation } from "./annotations.ts";
import { nodesByRun } from "./assemble.ts";
import { shortHash } from "./hash.ts";
import type { KindFields, Observation } from "./observation.ts";
import { makesRun, workNodesOf } from "./partition.ts";
import { type RunPart, runPartsOf } from "./run-parts.ts";
import { isPrompt } from "./session-turns.ts";
import { type Node, ofKind } from "./tree.ts";

/** An observation with only its ids, its times and its role in the trace. It is stored as JSON. */
export type Tombstone = Observation;

export interface Erasures {
  tombstones: Tombstone[];
  /** When each user was erased, in epoch milliseconds, by `userHashOf`. */
  users: Map<string, number>;
}

export const userHashOf = (user: string): string => shortHash(`erased user\n${user}`, 32);

/** A declared run id can name a person. An id that looks like a trace's is kept, because assembly derives such ids. */
const opaqueRunId = (id: string | undefined): string | undefined =>
  !id || /^[0-9a-f]{32}$/.test(id) ? id : shortHash(`erased run\n${id}`, 32);

function roleOf(one: Observation): KindFields {
  switch (one.kind) {
    case "agent":
      return { kind: "agent" };
    case "model":
      return { kind: "model", responseId: one.responseId };
    case "tool":
      return { kind: "tool", tool: "" };
    case "check":
    case "feedback":
      return { kind: "check", check: "", targetRunId: opaqueRunId(one.targetRunId), responseId: one.responseId };
    case "frame":
    case "message":
    case "history":
      return { kind: "frame" };
    default:
      return { kind: "other" };
  }
}

export function tombstoneOf(one: Observation): Tombstone {
  const { version, id, log, parent, opensRun, sequence, start, end, facts } = one;
  const place = { version, id, log, parent, opensRun, sequence, start, end };
  return { ...place, name: "", scope: "", dialect: "", facts: { runId: opaqueRunId(facts.runId) }, ...roleOf(one) };
}

/** An import is sent only on purpose, so it counts as naming nobody, and lifts the tombstones of its own records. */
export const isImported = ({ facts }: Observation): boolean => facts.source === "import";

function userIdsOf(observation: Observation): string[] {
  if (isImported(observation)) return [];
  const { facts, attributes, resource } = observation;
  const pairs = [...(attributes?.pairs ?? []), ...(resource?.pairs ?? [])];
  return [facts.userId ?? "", ...pairs.map(([key, value]) => (USER_KEYS.includes(key) ? value : ""))].filter(Boolean);
}

const idOf = ({ observation }: Node): string => observation.id;

/** Whether the run that now has the trace's id took it over from an erased run, as a session's next turn does. */
export function tookOverId(traceId: string, tombstones: Tombstone[], startedAt: number): boolean {
  const [first] = workNodesOf(nodesByRun(traceId, tombstones, undefined).get(traceId) ?? []);
  return first !== undefined && startedAt > Math.ceil(first.start);
}

export interface Erased {
  /** The observations to delete. */
  ids: Set<string>;
  /** The observations to leave out of the analysis without deleting them. */
  held: Set<string>;
  /** The tombstones that the deleted observations leave in turn. */
  tombstones: Tombstone[];
}

/** Finds the observations that an earlier erasure covers. `firstArrival` stands in for a missing start time. */
export function findErased(
  traceId: string,
  observations: Observation[],
  { tombstones: all, users }: Erasures,
  { firstArrival, isWhole }: { firstArrival: number; isWhole: boolean },
): Erased {
  const imported = new Set(observations.filter(isImported).map(({ id }) => id));
  const tombstones = all.filter(({ id }) => !imported.has(id));
  const usersById = new Map(observations.map((one) => [one.id, userIdsOf(one)]));
  const isErasedUser = (user: string, start: number) => (users.get(userHashOf(user)) ?? -Infinity) >= start;
  const shapes = observations.map(tombstoneOf);
  const parts = runPartsOf(traceId, [...tombstones, ...shapes], firstArrival);
  const { erased, uncertain } = sortParts(parts, tombstones, usersById, isErasedUser);

  const known = new Set(tombstones.map(({ id }) => id));
  const ids = new Set([...known, ...erased.flatMap(({ activity }) => activity.map(idOf))]);
  const held = new Set(uncertain.flatMap(({ activity }) => activity.map(idOf)));
  const kept = shapes.filter(({ id }) => !ids.has(id) && !held.has(id));
  const survivors = nodesByRun(traceId, kept, undefined);
  const isErasedTarget = targetTest(traceId, erased, survivors);
  const [erasedParts, uncertainParts] = [new Set(erased), new Set(uncertain)];
  for (const part of parts) {
    for (const { observation } of part.nodes.filter(({ observation }) => isAnnotation(observation))) {
      const byTarget = isErasedTarget(observation);
      if (byTarget ?? erasedParts.has(part)) ids.add(observation.id);
      else if (byTarget === undefined && uncertainParts.has(part)) held.add(observation.id);
    }
  }
  // A log is placed in a turn by its time alone, so its tombstone could later fall into another turn.
  const added = shapes.filter((one) => ids.has(one.id) && !known.has(one.id) && (!one.log || isPrompt(one)));

  // The rest leave no tombstone, which would erase the run that they are in, or that is still to come below them.
  if (isWhole && survivors.size === 0 && !uncertain.some(({ nodes }) => nodes.some(makesRun))) {
    for (const { nodes } of erased)
      for (let above = nodes[0]?.parent; above; above = above.parent) ids.add(idOf(above));
  }
  const runStarts = new Map(
    [...survivors.values()].flatMap((nodes) => nodes.map((one) => [idOf(one), nodes[0]?.start])),
  );
  for (const part of parts) {
    for (const { observation } of part.nodes) {
      const { id } = observation;
      const start = (isAnnotation(observation) ? runStarts.get(id) : undefined) ?? part.start;
      if (!held.has(id) && usersById.get(id)?.some((user) => isErasedUser(user, start))) ids.add(id);
    }
  }
  const stored = [...usersById.keys()];
  return {
    ids: new Set(stored.filter((id) => ids.has(id))),
    held: new Set(stored.filter((id) => held.has(id) && !ids.has(id))),
    tombstones: added,
  };
}

/** Finds the parts that belong to an erased run, and those that may. */
function sortParts(
  parts: RunPart[],
  tombstones: Tombstone[],
  usersById: Map<string, string[]>,
  isErasedUser: (user: string, start: number) => boolean,
): { erased: RunPart[]; uncertain: RunPart[] } {
  // Only its prompt identifies a turn. The first turn also held logs that were written during the later ones.
  const isSession = tombstones.some(isPrompt);
  const marks = new Set(tombstones.filter((one) => !isSession || !one.log || isPrompt(one)).map(({ id }) => id));
  const owners = new Map(parts.map((part) => [part, ownUserOf(part, usersById)]));
  const isOtherUsers = (part: RunPart) => {
    const own = owners.get(part) ?? [];
    return own.length > 0 && !own.some((user) => isErasedUser(user, 0));
  };
  const hasOtherUser = parts.some(isOtherUsers);

  const [erased, uncertain] = [new Set<RunPart>(), new Set<RunPart>()];
  for (const part of parts) {
    if (part.activity.some((node) => marks.has(idOf(node)))) erased.add(part);
    else if (!owners.get(part)?.some((user) => isErasedUser(user, part.start))) continue;
    else if (!part.isOrphan) erased.add(part);
    // An orphan can name one user and still be a step of another's run.
    else if (part.nodes.some(makesRun)) (hasOtherUser ? uncertain : erased).add(part);
  }

  const runs = [...erased].filter(({ nodes }) => nodes.some(makesRun));
  for (const part of parts) {
    if (part.runId || erased.has(part)) continue;
    const around = runs.filter(({ start, end }) => end === Infinity || (part.start >= start && part.start <= end));
    const undeclared = around.filter(({ runId }) => !runId);
    if (part.isOrphan) {
      if (around.length > 0) uncertain.add(part);
    } else if (undeclared.length > 0 && !(isOtherUsers(part) && ofKind(part.nodes, "agent").length > 0)) {
      // Nothing can move a record without a parent out of the trace's own run.
      const isSameRun = part.activity.length > 0 && undeclared.some(({ isOrphan }) => !isOrphan);
      (isSameRun ? erased : uncertain).add(part);
    }
  }
  return { erased: [...erased], uncertain: [...uncertain] };
}

/** The ids of a part's user. As in a run, agent spans name it first, then the other records, then the spans above. */
function ownUserOf({ activity }: RunPart, usersById: Map<string, string[]>): string[] {
  const usersOf = (node: Node) => usersById.get(idOf(node)) ?? [];
  const named = [...ofKind(activity, "agent"), ...activity].map(usersOf);
  let own = named.find((users) => users.length > 0) ?? [];
  for (let above = activity[0]?.parent; above && own.length === 0; above = above.parent)
    if (!isAnnotation(above.observation)) own = usersOf(above);
  // Another record can give the same user's address beside their id.
  return [...new Set([...own, ...named.filter((users) => users.some((user) => own.includes(user))).flat()])];
}

/** Tells whether an annotation names an erased run or response. It returns undefined if it names neither. */
function targetTest(
  traceId: string,
  erased: RunPart[],
  survivors: Map<string, Node[]>,
): (annotation: Observation) => boolean | undefined {
  const responsesOf = (nodes: Node[]) => new Set(ofKind(nodes, "model").map((node) => node.observation.responseId));
  const runIds = new Set(erased.map(({ runId }) => runId || traceId));
  const erasedResponses = responsesOf(erased.flatMap(({ nodes }) => nodes));
  const keptResponses = responsesOf([...survivors.values()].flat());
  return (annotation) => {
    if (annotation.kind !== "check") return undefined;
    const { targetRunId, responseId } = annotation;
    // A surviving run comes first, because it can have taken over the erased run's id.
    if (targetRunId) return !survivors.has(targetRunId) && runIds.has(targetRunId);
    if (responseId && keptResponses.has(responseId)) return false;
    return responseId && erasedResponses.has(responseId) ? true : undefined;
  };
}
