import { z } from "zod";
import { timestamp } from "./common.ts";

export const silenceSchema = z
  .object({
    id: z.string(),
    match: z.record(z.string(), z.string()).describe("An alert is silenced if it has all of these labels."),
    state: z.enum(["active", "ended"]),
    starts_at: timestamp,
    ends_at: timestamp,
    comment: z.string(),
    created_by: z.string(),
    ended_by: z.string().nullable().describe("Who ended it early."),
  })
  .meta({ id: "Silence", description: "A silence holds back notifications. Its alerts still show." });
export type Silence = z.infer<typeof silenceSchema>;

export const silenceListSchema = z.object({ silences: z.array(silenceSchema) }).meta({
  id: "SilenceList",
  description: "The active silences and those that ended in the last 30 days, newest first.",
});
export type SilenceList = z.infer<typeof silenceListSchema>;
