/**
 * Recognises the records that arrive for a run after it was erased.
 *
 * A run's id is not enough for that: it changes when a root span that declares one arrives, and a late child does not
 * carry it. An erasure therefore leaves a tombstone for each record, with its place in the trace and nothing else. The
 * tombstones are partitioned into runs together with the new records, and a run that holds one is erased.
 */
import { USER_KEYS } from "../contract/attributes.ts";
import { nodesByRun } from "./assemble.ts";
import { shortHash } from "./hash.ts";
import type { KindFields, Observation } from "./observation.ts";
import type { Node } from "./tree.ts";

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

function userIdsOf({ facts, attributes, resource }: Observation): string[] {
  const pairs = [...(attributes?.pairs ?? []), ...(resource?.pairs ?? [])];
  return [facts.userId ?? "", ...pairs.map(([key, value]) => (USER_KEYS.includes(key) ? value : ""))].filter(Boolean);
}

/**
 * Returns the ids of the observations that an earlier erasure covers, and the tombstones that they leave in turn.
 *
 * Often only a run's root span names its user, so an open run cannot be found when that user is erased. It is covered
 * once it names the user, if it had started by then and the trace's first record had arrived.
 */
export function findErased(
  traceId: string,
  observations: Observation[],
  { tombstones, users }: Erasures,
  { firstArrival, isWhole }: { firstArrival: number; isWhole: boolean },
): { ids: Set<string>; tombstones: Tombstone[] } {
  const byId = new Map(observations.map((one) => [one.id, one]));
  const erasedIds = new Set(tombstones.map(({ id }) => id));
  const usersOf = (id: string): string[] => {
    const observation = byId.get(id);
    return observation ? userIdsOf(observation) : [];
  };
  const arrivedAt = tombstones.length > 0 ? 0 : firstArrival;
  const isErasedUser = (user: string, start: number) =>
    (users.get(userHashOf(user)) ?? 0) >= Math.max(start, arrivedAt, 1);

  /** A run that names no user belongs to the one that the nearest span above it names. */
  function isErasedRun(nodes: Node[]): boolean {
    if (nodes.some(({ observation }) => erasedIds.has(observation.id))) return true;
    let named = nodes.flatMap(({ observation }) => usersOf(observation.id));
    for (let above = nodes[0]?.parent; above && named.length === 0; above = above.parent)
      named = usersOf(above.observation.id);
    return [...new Set(named)].some((user) => isErasedUser(user, nodes[0]?.start ?? 0));
  }

  const runs = [...nodesByRun(traceId, [...tombstones, ...observations.map(tombstoneOf)], undefined).values()];
  const idsOf = (nodes: Node[]) => nodes.map(({ observation }) => observation.id);
  const namesErasedUser = (one: Observation) => userIdsOf(one).some((user) => isErasedUser(user, one.start ?? 0));
  const inRuns = new Set(runs.flatMap(idsOf));
  const outside = observations.filter(({ id }) => !inRuns.has(id));
  // A trace without a run is a plain request, which is erased whole.
  const isErasedRequest = runs.length === 0 && (erasedIds.size > 0 || outside.some(namesErasedUser));
  const erasedRuns = runs.filter(isErasedRun);
  const erased = isErasedRequest
    ? observations
    : erasedRuns.flatMap((nodes) => idsOf(nodes).flatMap((id) => byId.get(id) ?? []));
  // A trace's last run takes the spans around it along, such as the request that started it.
  const lastStart = erasedRuns.reduce((last, nodes) => Math.max(last, nodes.at(-1)?.start ?? 0), 0);
  const isAround = ({ start = 0 }: Observation) => isWhole && erasedRuns.length === runs.length && start < lastStart;
  // Those leave no tombstone, or the spans of later runs would be erased while they await their roots.
  const ids = new Set(
    [...erased, ...outside.filter((one) => isAround(one) || namesErasedUser(one))].map(({ id }) => id),
  );
  return { ids, tombstones: erased.map(tombstoneOf) };
}
