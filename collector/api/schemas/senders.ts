import { z } from "zod";
import { GAP_KINDS } from "../../../src/senders/gap.ts";
import { SENDER_STATUSES } from "../../../src/senders/report.ts";
import { timestamp } from "./common.ts";

const gapSchema = z
  .object({
    kind: z.enum(GAP_KINDS),
    message: z.string().describe("What is missing, and what follows from that."),
    fix: z.string().describe("The setting or the change that adds it."),
  })
  .meta({ id: "Gap", description: "One thing that is missing. Text between backticks is code." });

const senderSchema = z
  .object({
    service: z.string(),
    instrumentation: z.string().describe("The name of the instrumentation scope."),
    version: z.string().describe("The scope's version in its latest record."),
    known_as: z.string().describe("The library's usual name. Empty if Runlight has no advice that is specific to it."),
    status: z
      .enum(SENDER_STATUSES)
      .describe("`not_understood` means that some records look like model calls. `other` means that none is about AI."),
    first_seen: timestamp.describe("When its first record in the time range arrived."),
    last_seen: timestamp,
    arrived: z.object({ spans: z.int(), logs: z.int() }),
    understood: z
      .object({ model: z.int(), tool: z.int(), agent: z.int(), other: z.int() })
      .describe("How many records were read as each kind. Several records can report one call."),
    sample: z
      .object({
        runs: z.int(),
        runs_with_content: z.int(),
        runs_with_root: z.int(),
        model_calls: z.int().describe("Its answered calls. A call that two senders report counts for one of them."),
        calls_with_usage: z.int(),
        calls_with_cached_tokens: z.int().describe("The calls with a count of cached tokens, even a count of zero."),
        calls_with_price: z.int(),
        dialects: z.array(z.string()),
      })
      .describe("The runs of its latest traces, which are what the checks read."),
    missing: z.array(gapSchema),
    notes: z.array(z.string()).describe("What is worth knowing, but is not known to be a fault."),
    attribute_keys: z.array(z.string()).describe("The keys of the records that were not understood. `N` is any index."),
  })
  .meta({ id: "Sender", description: "One instrumentation of one service." });

export const senderListSchema = z
  .object({
    from: timestamp.describe("The earliest arrival time that was read. On a busy store it is later than was asked."),
    to: timestamp,
    truncated: z.boolean().describe("Records or senders were left out because of a limit. A note says which."),
    missing: z.array(gapSchema).describe("Not empty if nothing has arrived, or nothing about AI."),
    notes: z.array(z.string()),
    senders: z.array(senderSchema).describe("Those that need attention first."),
  })
  .meta({ id: "SenderList", description: "What each sender has sent lately, and what is missing from it." });
export type SenderList = z.infer<typeof senderListSchema>;
