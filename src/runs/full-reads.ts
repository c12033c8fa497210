import { groupBy } from "./group-by.ts";
import { modelCallsOf } from "./model-calls.ts";
import type { Observation } from "./observation.ts";
import { withSessionTurns } from "./session-turns.ts";
import { isInterleaved, threadsOf } from "./threads.ts";
import { buildTree, deduplicate, ofKind } from "./tree.ts";

/** Whether an observation has a prompt, a reply, or a tool's definition, arguments or result. */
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

/** Whether reading the record again at depth `whole` would give more content. */
const isPartlyRead = (one: Observation): boolean =>
  Boolean(one.partial || (one.kind === "model" && one.offer && !one.offer.tools));

/**
 * Lists the few observations whose records must be read again at depth `whole` before `assemble` runs:
 *
 * - a transcript's history;
 * - an agent's first call, if it came with earlier messages;
 * - the first call with a set of tools whose definitions no observation holds;
 * - a call whose new tool results do not all follow its last assistant message.
 */
export function needingFullRead(observations: Observation[]): Observation[] {
  if (!observations.some(isPartlyRead)) return [];
  const records = deduplicate(observations);
  const needed = new Set(records.filter((one) => one.kind === "history" && one.partial).map(({ id }) => id));

  for (const nodes of groupBy(buildTree(withSessionTurns("", records), 0), (node) => node.runId).values()) {
    const models = ofKind(nodes, "model").map((node) => node.observation);
    let byInput: Map<unknown, Observation> | undefined;
    for (const thread of threadsOf(modelCallsOf(nodes))) {
      for (const [index, call] of thread.entries()) {
        const earlier = thread[index - 1];
        if (!call.report.partial || (earlier && !isInterleaved(earlier, call))) continue;
        byInput ??= new Map(models.map((model) => [model.input, model]));
        const inputSource = byInput.get(call.report.input);
        if (inputSource) needed.add(inputSource.id);
      }
    }
    for (const [hash, calls] of groupBy(models, (model) => model.offer?.hash)) {
      const isKnown = calls.some((model) => model.offer?.tools || needed.has(model.id));
      if (hash !== undefined && !isKnown && calls[0]) needed.add(calls[0].id);
    }
  }
  return records.filter(({ id }) => needed.has(id));
}
