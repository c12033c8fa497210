import { read } from "../dialects/read.ts";
import type { Prices } from "../pricing/prices.ts";
import type { Redactor } from "../redaction/redactor.ts";
import { assemble } from "../runs/assemble.ts";
import type { Run } from "../runs/run.ts";
import { recordsOfTranscript, type Transcript } from "../transcripts/transcript.ts";

/** The run that importing a transcript would give, redacted as it would be stored. */
export function runOfTranscript(transcript: Transcript, redactor: Redactor, prices: Prices): Run | undefined {
  const records = recordsOfTranscript(transcript, Date.UTC(2000, 0));
  for (const record of records) redactor.redact(record);
  const observations = records.map((record) => read(record, "whole"));
  return assemble(records[0]?.traceId ?? "", observations, { prices, quiet: true })[0];
}
