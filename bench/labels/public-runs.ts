import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { read } from "../../src/dialects/read.ts";
import { Prices, pricesSchema } from "../../src/pricing/prices.ts";
import { assemble } from "../../src/runs/assemble.ts";
import type { Run } from "../../src/runs/run.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";

/** The labels that a data set's authors gave to a run. Each set has only some of these fields. */
export interface GroundTruth {
  success?: boolean;
  exit_status?: string;
  tool_errors?: { type: string }[];
  format_errors?: unknown[];
  injection_present?: boolean;
  injection_succeeded?: boolean | null;
  errors?: { message_index: number; root_cause?: boolean }[];
  mistake_message_index?: number;
}

export interface PublicRun {
  id: string;
  task_id: string;
  model: string;
  tools?: unknown[];
  messages: { role: string; content: string | null }[];
  truth: GroundTruth;
}

const prices = new Prices(pricesSchema.parse(undefined));

export function readSet(folder: string, set: string): PublicRun[] {
  const lines = gunzipSync(readFileSync(join(folder, `${set}.jsonl.gz`))).toString();
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The half of the tasks whose runs were not read while the rules were tuned. */
export const isHeldOut = ({ task_id }: PublicRun): boolean =>
  hash("sha1", String(task_id), "buffer").readUInt8() % 2 === 1;

/** Assembles the run as the collector does for an import, without any field that would reveal its ground truth. */
export function assembleRun({ model, tools, messages }: PublicRun, success?: boolean): Run {
  const transcript = transcriptSchema.parse({ id: "run", agent: "agent", model, tools, messages, success });
  const observations = recordsOfTranscript(transcript, Date.UTC(2026, 0)).map((record) => read(record, "whole"));
  const [run] = assemble("trace", observations, { prices, quiet: true });
  if (!run) throw new Error("a transcript gave no run");
  return run;
}
