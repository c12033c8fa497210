import { z } from "zod";
import { requirePermission } from "../../auth/caller.ts";
import { route } from "../route.ts";
import { flushResultSchema } from "../schemas/maintenance.ts";

export const flushRoute = route({
  method: "POST",
  path: "/api/v1/flush",
  summary: "Waits until everything that this collector has accepted is stored and analysed.",
  permission: "ingest",
  hidesContent: true,
  input: z.object({
    close: z
      .boolean()
      .default(false)
      .describe("Also closes open runs, as if their timeout had passed. This needs an admin key."),
  }),
  output: flushResultSchema,
  async handle({ close }, { pipeline, judge, caller }) {
    if (close) requirePermission(caller, "admin");
    await pipeline.flush(close);
    judge?.noteFlush();
    return { flushed: true as const };
  },
  audit: { action: "close_runs", when: (input) => input?.close === true },
});
