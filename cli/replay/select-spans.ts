/** Selects the spans of a run that a replay needs, and groups them by kind. */
import { GEN_AI, RUNLIGHT, SDK_SCOPE } from "../../src/contract/attributes.ts";
import { read } from "../../src/dialects/read.ts";
import type { SpanRecord, TelemetryRecord } from "../../src/otlp/record.ts";
import { NotReplayableError } from "./not-replayable.ts";

export interface ReplaySpans {
  models: SpanRecord[];
  tools: SpanRecord[];
  approvals: SpanRecord[];
  checks: SpanRecord[];
  runs: SpanRecord[];
  /** The names of the tools that were wrapped with the SDK's `tool`. */
  wrapped: Set<string>;
  /** The names of the tools that only another instrumentation recorded. */
  observedTools: string[];
}

/** A framework's agents, tools and pauses were only observed, so a replay treats them like another instrumentation's. */
const isFromSdk = (span: SpanRecord): boolean =>
  span.scope.name === SDK_SCOPE && !span.attributes.has(RUNLIGHT.framework);
const isTool = (span: SpanRecord): boolean =>
  isFromSdk(span) && span.attributes.text(GEN_AI.operation) === "execute_tool";
const isRun = (span: SpanRecord): boolean => span.scope.name === SDK_SCOPE && span.name.startsWith("invoke_agent ");
const nameOf = (span: SpanRecord): string => span.attributes.text(GEN_AI.toolName) ?? "";

export function selectSpans(records: TelemetryRecord[]): ReplaySpans {
  // Checks and feedback that were sent after the run are not part of what the agent did.
  const own = records.filter((record) => record.signal === "span" && !record.attributes.has(RUNLIGHT.targetRunId));
  const byId = new Map((own as SpanRecord[]).map((span) => [span.spanId, span]));
  const traces = new Set(own.map(({ traceId }) => traceId)).size;
  if (traces > 1)
    throw new NotReplayableError(
      `the file contains ${traces} traces, and a replay needs one. Import the file, and then export a single run`,
    );

  const ancestorsOf = (span: SpanRecord): SpanRecord[] => {
    const chain = new Set<SpanRecord>();
    for (let at = byId.get(span.parentSpanId); at && !chain.has(at); at = byId.get(at.parentSpanId)) chain.add(at);
    return [...chain];
  };
  // A wrapped tool does not run in a replay, so the spans inside it are left out.
  const spans = [...byId.values()].filter((span) => !ancestorsOf(span).some(isTool));
  const sdkSpans = spans.filter(isFromSdk);
  const ofKind = (kind: string) => sdkSpans.filter(({ attributes }) => attributes.text(RUNLIGHT.kind) === kind);
  const models = sdkSpans.filter(({ attributes }) => attributes.has(RUNLIGHT.api));
  const tools = sdkSpans.filter(isTool);
  const others = spans.filter((span) => !isFromSdk(span)).map((span) => ({ span, reading: read(span, "recent") }));

  const foreign = others.find(({ reading }) => reading.kind === "model")?.span;
  if (sdkSpans.length === 0 || (foreign && models.length === 0)) {
    const origin = (foreign ?? records[0])?.scope.name || "another instrumentation";
    throw new NotReplayableError(
      `it was recorded by ${origin}, and only runs recorded by ${SDK_SCOPE} can be replayed`,
    );
  }
  if (sdkSpans.some(({ resource }) => resource.text("telemetry.sdk.language") === "python")) {
    throw new NotReplayableError("it was recorded by the Python SDK, and only Node.js agents can be replayed");
  }
  if (sdkSpans.some(({ resource }) => resource.text(RUNLIGHT.content) === "fingerprints")) {
    throw new NotReplayableError(
      "it was recorded with content off, so only hashes of its model responses and tool results were stored",
    );
  }

  const parents = new Set([...byId.values()].map(({ parentSpanId }) => parentSpanId));
  const aroundWrapped = new Set(tools.flatMap(ancestorsOf));
  return {
    models,
    tools: tools.filter((span) => parents.has(span.spanId) || !wasStoppedBySdk(span)),
    approvals: decided(ofKind("approval")),
    checks: ofKind("check"),
    runs: sdkSpans.filter((span) => isRun(span) && !ancestorsOf(span).some(isRun)),
    wrapped: new Set([...tools, ...ofKind("approval")].map(nameOf)),
    observedTools: others.flatMap(({ span, reading }) =>
      reading.kind === "tool" && !aroundWrapped.has(span) ? (reading.tool ?? span.name) : [],
    ),
  };
}

/** Whether the SDK blocked the call before the tool ran. In a replay the SDK blocks it again, without the recording. */
function wasStoppedBySdk({ attributes }: SpanRecord): boolean {
  const type = attributes.text("error.type");
  if (type !== "SchemaError") return type === "LimitError" || type === "ToolNotAllowedError";
  return !attributes.has(RUNLIGHT.toolInvalidResult) && attributes.has(RUNLIGHT.toolInvalidArguments);
}

function decided(approvals: SpanRecord[]): SpanRecord[] {
  const idOf = ({ attributes }: SpanRecord) => attributes.text(RUNLIGHT.approvalId);
  const decisions = approvals.filter(({ attributes }) => attributes.text(RUNLIGHT.approvalDecision) !== "pending");
  const waiting = approvals.find((span) => !decisions.some((decision) => idOf(decision) === idOf(span)));
  if (waiting) throw new NotReplayableError(`the approval of ${nameOf(waiting)} was never decided`);
  return decisions;
}
