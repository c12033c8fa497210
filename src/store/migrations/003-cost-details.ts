import { type Layout, localTable, onCluster } from "../layout.ts";

/** The steps of runs that were stored earlier have neither value until they are relabelled. */
export const costDetails = (layout: Layout): string[] =>
  [...new Set([localTable("stored_runs", layout), "stored_runs"])].map(
    (table) =>
      `ALTER TABLE ${table} ${onCluster(layout)}
       ADD COLUMN IF NOT EXISTS \`step.service_tier\` Array(LowCardinality(String)),
       ADD COLUMN IF NOT EXISTS \`step.cost_is_partial\` Array(Bool)`,
  );
