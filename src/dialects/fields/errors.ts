import { RUNLIGHT } from "../../contract/attributes.ts";
import type { ErrorReport } from "../../contract/error-classes.ts";
import { SPAN_KIND, STATUS, type TelemetryRecord } from "../../otlp/record.ts";
import type { CommonFields } from "../../runs/observation.ts";
import { type AttributeNames, firstNonNegative, firstNumber, firstText } from "./names.ts";

const MAX_MESSAGE = 4000;

/** Exceptions that are control flow and not failures. They are matched by class, or by message if no class is sent. */
const CONTROL_FLOW_EXCEPTIONS: { stopped: CommonFields["stopped"]; type: RegExp; message?: RegExp }[] = [
  {
    stopped: "waiting",
    type: /\b(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred|InterruptException)\b/,
    message: /^\W*(?:Interrupt\(value=|id\W+[0-9a-f]{32}\W+value\W)/,
  },
  {
    stopped: "cancelled",
    type: /\b(?:AbortError|APIUserAbortError|CancelledError|KeyboardInterrupt|OperationCanceledException)\b/,
    message: /^(?:Request was aborted|(?:This|The) operation was aborted)\.?$/,
  },
  { stopped: undefined, type: /\b(?:ParentCommand|GeneratorExit|StopAsyncIteration)\b/ },
];

/** An exception event alone is not a failure, because libraries also record the exceptions that they handle. */
export function errorOf(record: TelemetryRecord, names: AttributeNames): ErrorReport | undefined {
  const { attributes } = record;
  const span = record.signal === "span" ? record : undefined;
  const code = firstText(attributes, names.errorType);
  const status = firstNumber(attributes, names.httpStatus) ?? (code && /^[45]\d\d$/.test(code) ? Number(code) : 0);
  const isHttpError = Number.isInteger(status) && status >= 400 && status < 600;
  // A server that answers 404 has not failed.
  const isImplied = (code || (isHttpError && span?.kind !== SPAN_KIND.server)) && span?.statusCode !== STATUS.ok;
  if (span?.statusCode !== STATUS.error && !isImplied) return undefined;

  const thrown = span?.events.findLast((event) => event.name === "exception")?.attributes ?? attributes;
  const types = new Set([code, thrown.text("exception.type")].filter((type) => type && type !== "_OTHER"));
  const messages = [thrown.text("exception.message"), firstText(attributes, names.errorMessage), span?.statusMessage];
  const message = messages.reduce<string>((longest, text = "") => (text.length > longest.length ? text : longest), "");
  const retryAfterMs = firstNonNegative(attributes, [RUNLIGHT.retryAfterMs]);
  return {
    type: [...types].join(" "),
    message: message.slice(0, MAX_MESSAGE),
    status: isHttpError ? status : null,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}

function controlFlowOf(type: string, message: string) {
  const opening = message.slice(0, 80);
  // A client's timeout also aborts the request, but that is a real failure.
  if (/time[d ]*out/i.test(`${type} ${opening}`) && !/interrupt/i.test(`${type} ${opening}`)) return undefined;
  const thrown = `${type} ${/^[\w.]+(?=[:(]|$)/.exec(opening)?.[0] ?? ""}`;
  return CONTROL_FLOW_EXCEPTIONS.find(
    (controlFlow) => controlFlow.type.test(thrown) || controlFlow.message?.test(opening),
  );
}

/** If the reported error is really a cancellation or an interrupt, this clears the error and sets `stopped`. */
export function reclassifyControlFlow(common: CommonFields, record: TelemetryRecord): void {
  const { error } = common;
  if (error) {
    const controlFlow = controlFlowOf(error.type, error.message);
    common.stopped ??= controlFlow?.stopped;
    if (controlFlow || common.stopped) common.error = undefined;
  } else if (record.signal === "span") {
    // An emitter that recognises an interrupt leaves the span's status unset, and only records the exception.
    const thrown = record.events.findLast((event) => event.name === "exception")?.attributes;
    const controlFlow =
      thrown && controlFlowOf(thrown.text("exception.type") ?? "", thrown.text("exception.message") ?? "");
    if (controlFlow?.stopped === "waiting") common.stopped ??= "waiting";
  }
}
