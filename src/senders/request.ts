import { z } from "zod";
import { runFilterSchema } from "../runs/run-filter.ts";

const { from, to, zone } = runFilterSchema.shape;

export const senderRequestSchema = z.strictObject({
  from: from.describe("Reads what arrived at or after this time, such as 5m, yesterday, ISO 8601 or epoch time."),
  to,
  zone,
  service: z.string().max(1000).optional().describe("Reads only the records with this `service.name`."),
});
