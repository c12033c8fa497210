import { groupBy } from "./group-by.ts";
import { callsOf } from "./model-calls.ts";
import type { Observation } from "./observation.ts";
import { withTurns } from "./session-turns.ts";
import { isInterleaved, threadsOf } from "./threads.ts";
import { buildTree, distinct, ofKind } from "./tree.ts";

/** Whether it has a prompt, a reply, or a tool's definition, arguments or result. */
export function holdsContent(one: Observation): boolean {
  if (one.kind === "tool") return one.arguments !== undefined || one.result !== undefined;
  if (one.kind === "message" || one.kind === "history") return true;
  const { input, output, reply, offer } = one as {
    input?: unknown;
    output?: unknown;
    reply?: unknown;
    offer?: unknown;
  };
  return (input ?? output ?? reply ?? offer) !== undefined;
}

/** Depth `whole` would read more. */
const isAbridged = (one: Observation): boolean =>
  Boolean(one.partial || (one.kind === "model" && one.offer && !one.offer.tools));

/**
 * The few observations that `assemble` needs read again at depth `whole`: a transcript, an agent's first call if it
 * came with history, the first use of an offer of tools whose text no observation carries, and a call whose new tool
 * results do not all follow its last assistant message.
 */
export function needingFullRead(observations: Observation[]): Observation[] {
  if (!observations.some(isAbridged)) return [];
  const records = distinct(observations);
  const wanted = new Set(records.flatMap((one) => (one.kind === "history" && one.partial ? one.id : [])));

  for (const nodes of groupBy(buildTree(withTurns("", records), 0), (node) => node.runId).values()) {
    const models = ofKind(nodes, "model").map((node) => node.observation);
    const byInput = new Map(models.map((model) => [model.input, model]));
    for (const thread of threadsOf(callsOf(nodes))) {
      for (const [index, call] of thread.entries()) {
        const earlier = thread[index - 1];
        const reader = call.report.partial ? byInput.get(call.report.input) : undefined;
        if (reader && (!earlier || isInterleaved(earlier, call))) wanted.add(reader.id);
      }
    }
    for (const [hash, users] of groupBy(models, (model) => model.offer?.hash)) {
      const isKnown = users.some((model) => model.offer?.tools || wanted.has(model.id));
      if (hash !== undefined && !isKnown && users[0]) wanted.add(users[0].id);
    }
  }
  return records.filter(({ id }) => wanted.has(id));
}
