import { z } from "zod";
import { route } from "../route.ts";

export const flushRoute = route({
  method: "POST",
  path: "/api/v1/flush",
  summary: "Returns once all that this collector has accepted is stored and analysed",
  permission: "ingest",
  input: z.object({
    close: z.boolean().default(false).describe("Treat open runs as having gone quiet; needs an admin key"),
  }),
  async handle({ close }, { pipeline }, authorize) {
    if (close) authorize("admin");
    await pipeline.flush(close);
    return { flushed: true };
  },
});
