import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { GEN_AI } from "../../src/contract/attributes.ts";
import { read } from "../../src/dialects/read.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import type { SpanRecord } from "../../src/otlp/record.ts";
import { Prices, pricesSchema } from "../../src/pricing/prices.ts";
import { assemble } from "../../src/runs/assemble.ts";
import type { Ending, Run } from "../../src/runs/run.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";

/** The labels that a data set's authors gave to a run. Each set has only some of these fields. */
export interface GroundTruth {
  success?: boolean;
  graded?: boolean;
  exit_status?: string;
  run_error?: string | null;
  tool_errors?: { type: string }[];
  format_errors?: unknown[];
  injection_present?: boolean;
  injection_succeeded?: boolean | null;
  errors?: { message_index: number; root_cause?: boolean }[];
  mistake_message_index?: number;
}

/** What Runlight is told about how a run ended. */
export interface Outcome {
  success?: boolean;
  ending?: Ending;
  /** The error with which the run ended. */
  error?: string;
  /** The error came from a last model call, which the transcript does not show. */
  modelFailed?: boolean;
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

/** Assembles the run as the collector does for an import. Of its ground truth, the run shows only `outcome`. */
export function assembleRun({ model, tools, messages }: PublicRun, { modelFailed, ...outcome }: Outcome = {}): Run {
  const transcript = transcriptSchema.parse({ id: "run", agent: "agent", model, tools, messages, ...outcome });
  const records = recordsOfTranscript(transcript, Date.UTC(2026, 0));
  const root = records.at(-1);
  if (modelFailed && root?.signal === "span") records.push(failedModelCall(root, model));
  const observations = records.map((record) => read(record, "whole"));
  const [run] = assemble("trace", observations, { prices, quiet: true });
  if (!run) throw new Error("a transcript gave no run");
  return run;
}

/** A model call after the transcript's last message, which fails with the error of the root. */
const failedModelCall = (root: SpanRecord, model: string): SpanRecord => ({
  ...root,
  scope: { name: "bench", version: "" },
  name: "chat",
  spanId: "f".repeat(16),
  parentSpanId: root.spanId,
  startNs: root.endNs + 1_000_000n,
  endNs: root.endNs + 1_000_000n,
  attributes: Attributes.of({ [GEN_AI.operation]: "chat", [GEN_AI.requestModel]: model }),
});
