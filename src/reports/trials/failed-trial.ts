import { GEN_AI, RUNLIGHT } from "../../contract/attributes.ts";
import { Attributes } from "../../otlp/attributes.ts";
import { blankSpan, type SpanRecord, STATUS } from "../../otlp/record.ts";
import { shortHash } from "../../runs/hash.ts";

export interface FailedTrial {
  release: string;
  agent: string | undefined;
  task: string;
  number: number;
  /** Epoch milliseconds. */
  startedAt: number;
  endedAt: number;
  problem: string;
}

const nanos = (ms: number): bigint => BigInt(Math.round(ms)) * 1_000_000n;

/**
 * Builds the run for a trial that could not report its own failure. Its ids are deterministic, so a retry stores it
 * only once.
 */
export function spanOfFailedTrial({
  release,
  agent,
  task,
  number,
  startedAt,
  endedAt,
  problem,
}: FailedTrial): SpanRecord {
  const resource = Attributes.of({
    [RUNLIGHT.source]: "trial",
    [RUNLIGHT.release]: release,
    [RUNLIGHT.taskId]: task,
    [RUNLIGHT.trial]: number,
  });
  const traceId = shortHash(JSON.stringify([release, task, number, startedAt]), 32);
  return {
    ...blankSpan(resource, { name: "runlight.trials", version: "" }),
    traceId,
    spanId: traceId.slice(0, 16),
    name: "trial",
    startNs: nanos(startedAt),
    endNs: nanos(endedAt),
    statusCode: STATUS.error,
    statusMessage: problem,
    attributes: Attributes.of({
      [GEN_AI.operation]: "invoke_agent",
      [GEN_AI.agentName]: agent,
      [RUNLIGHT.ending]: "error",
      "error.type": "TrialFailed",
    }),
  };
}
