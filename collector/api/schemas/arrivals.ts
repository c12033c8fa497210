import { z } from "zod";

export const arrivalsSchema = z
  .object({ has_runs: z.boolean(), has_records: z.boolean() })
  .meta({ id: "Arrivals", description: "Whether the project holds anything yet." });
export type Arrivals = z.infer<typeof arrivalsSchema>;
