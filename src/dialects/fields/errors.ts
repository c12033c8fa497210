import { RUNLIGHT } from "../../contract/attributes.ts";
import type { ErrorReport } from "../../contract/error-classes.ts";
import { limitStack } from "../../contract/stack-limit.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import { SPAN_KIND, STATUS, type TelemetryRecord } from "../../otlp/record.ts";
import type { CommonFields } from "../../runs/observation.ts";
import { type AttributeNames, firstNonNegative, firstNumber, firstText } from "./names.ts";

const MAX_MESSAGE = 4000;
const MAX_TYPE = 200;
const STACK_NAMES = ["exception.stacktrace", "error.stack_trace"];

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
  const exception = exceptionIn(thrown) ?? exceptionIn(attributes);
  const thrownType = thrown.text("exception.type");
  const isInCode = thrownType !== undefined && code?.split(" ").includes(thrownType);
  const types = [code, isInCode ? "" : thrownType].filter((type) => type && type !== "_OTHER");
  const messages = [thrown.text("exception.message"), firstText(attributes, names.errorMessage), span?.statusMessage];
  const message = messages.reduce<string>((longest, text = "") => (text.length > longest.length ? text : longest), "");
  const retryAfterMs = firstNonNegative(attributes, [RUNLIGHT.retryAfterMs]);
  return {
    type: [...new Set(types)].join(" "),
    message: message.slice(0, MAX_MESSAGE),
    status: isHttpError ? status : null,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(exception && { exception }),
  };
}

function exceptionIn(attributes: Attributes): ErrorReport["exception"] {
  const stack = firstText(attributes, STACK_NAMES);
  const type = attributes.text("exception.type") || (stack && attributes.text("error.type"));
  return type || stack ? { type: (type ?? "").slice(0, MAX_TYPE), stack: limitStack(stack ?? "") } : undefined;
}

/** OpenTelemetry's logging bridges, and its newer conventions, report an exception as a log record in its span. */
export function loggedExceptionOf({ signal, attributes }: TelemetryRecord): ErrorReport | undefined {
  const exception = signal === "log" ? exceptionIn(attributes) : undefined;
  if (!exception) return undefined;
  const message = (attributes.text("exception.message") ?? "").slice(0, MAX_MESSAGE);
  return { type: exception.type, message, status: null, exception };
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
