import type { Policy } from "../../detectors/policy.ts";
import type { PostmortemRuns, QueryContext } from "../incidents/query-context.ts";
import { type ToolUse, writeBasis } from "../writes.ts";

/**
 * The writes and approvals in affected runs. The counts are of stored calls, without sampling weights, so each can be
 * inspected.
 */
export interface SideEffects {
  writes: { agent: string; tool: string; basis: "declared" | "name"; calls: number; errors: number; runs: string[] }[];
  approvals: { agent: string; tool: string; decision: string; decider: string; count: number; runs: string[] }[];
}

export async function sideEffectsOf(
  context: QueryContext,
  selection: PostmortemRuns,
  policy: Policy,
): Promise<SideEffects> {
  const { affected } = context.conditions(selection);
  const [calls, approvals] = await Promise.all([
    context.query<ToolUse & Omit<SideEffects["writes"][number], "basis">>(
      "writes",
      `
    SELECT
      agent,
      name AS tool,
      max(steps.effect) AS effect,
      count() AS calls,
      countIf(outcome = 'error') AS errors,
      arraySlice(arraySort(groupUniqArray(run_id)), 1, 100) AS runs
    FROM steps
    WHERE kind = 'tool'
      AND ${context.ofRuns(affected)}
    GROUP BY agent, tool
    ORDER BY calls DESC, agent, tool`,
    ),
    context.query<SideEffects["approvals"][number]>(
      "approvals",
      `
    SELECT
      agent,
      name AS tool,
      outcome AS decision,
      JSONExtractString(detail, 'decider') AS decider,
      count() AS count,
      arraySlice(arraySort(groupUniqArray(run_id)), 1, 100) AS runs
    FROM steps
    WHERE kind = 'approval'
      AND ${context.ofRuns(affected)}
    GROUP BY agent, tool, decision, decider
    ORDER BY count DESC, agent, tool, decision, decider`,
    ),
  ]);
  const writes = calls.flatMap(({ effect, ...use }) => {
    const basis = writeBasis({ ...use, effect }, policy);
    return basis ? { ...use, basis } : [];
  });
  return { writes, approvals };
}
