/** Sorts a run's spans by the part that each has in a replay. */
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
  /** The names of the tools that went through `tool`, and of those that another instrumentation saw run. */
  wrapped: Set<string>;
  observedTools: string[];
}

const isFromSdk = (span: SpanRecord): boolean => span.scope.name === SDK_SCOPE;
const isTool = (span: SpanRecord): boolean =>
  isFromSdk(span) && span.attributes.text(GEN_AI.operation) === "execute_tool";
const isRun = (span: SpanRecord): boolean => isFromSdk(span) && span.name.startsWith("invoke_agent ");
const nameOf = (span: SpanRecord): string => span.attributes.text(GEN_AI.toolName) ?? "";

export function selectSpans(records: TelemetryRecord[]): ReplaySpans {
  // Late checks and feedback were not the agent's doing.
  const own = records.filter((record) => record.signal === "span" && !record.attributes.has(RUNLIGHT.targetRunId));
  const byId = new Map((own as SpanRecord[]).map((span) => [span.spanId, span]));
  const traces = new Set(own.map(({ traceId }) => traceId)).size;
  if (traces > 1) throw new NotReplayableError(`the file holds ${traces} traces. Import it, and export one run`);

  const ancestorsOf = (span: SpanRecord): SpanRecord[] => {
    const chain = new Set<SpanRecord>();
    for (let at = byId.get(span.parentSpanId); at && !chain.has(at); at = byId.get(at.parentSpanId)) chain.add(at);
    return [...chain];
  };
  // A wrapped tool does not run, and so neither does anything inside it.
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
      `it was recorded by ${origin}, and only runs of ${SDK_SCOPE} hold what a replay needs`,
    );
  }
  if (sdkSpans.some(({ resource }) => resource.text(RUNLIGHT.content) === "fingerprints")) {
    throw new NotReplayableError("it was recorded with content off, so its replies and results are only fingerprints");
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

/** The tool's function was never reached, and the SDK will stop such a call again without asking the recording. */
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
