import { type Layout, localTable, onCluster } from "../layout.ts";

/** The steps of runs that were stored earlier have no dependency until they are analysed again. */
export const toolDependencies = (layout: Layout): string[] =>
  [...new Set([localTable("stored_runs", layout), "stored_runs"])].map(
    (table) =>
      `ALTER TABLE ${table} ${onCluster(layout)}
       ADD COLUMN IF NOT EXISTS \`step.dependency\` Array(LowCardinality(String)),
       ADD COLUMN IF NOT EXISTS \`step.dependency_ms\` Array(Nullable(Float64)),
       ADD COLUMN IF NOT EXISTS \`step.dependency_failed\` Array(Bool)`,
  );
