import { RUNLIGHT } from "../../contract/attributes.ts";
import type { ErrorReport } from "../../contract/error-classes.ts";
import { SPAN_KIND, STATUS, type TelemetryRecord } from "../../otlp/record.ts";
import type { Envelope } from "../../runs/observation.ts";
import { amount, firstNumber, firstText, type Names } from "./names.ts";

const MAX_MESSAGE = 4000;

/** Exceptions that steer a run and are no fault: by their class, or by their message where the class is not sent. */
const SIGNALS: { stopped: Envelope["stopped"]; type: RegExp; message?: RegExp }[] = [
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

/** An exception event alone is no failure: libraries record the ones that they handle, too. */
export function errorOf(record: TelemetryRecord, names: Names): ErrorReport | undefined {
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
  const said = [thrown.text("exception.message"), firstText(attributes, names.errorMessage), span?.statusMessage];
  const message = said.reduce<string>((longest, text = "") => (text.length > longest.length ? text : longest), "");
  const retryAfterMs = amount(attributes, [RUNLIGHT.retryAfterMs]);
  return {
    type: [...types].join(" "),
    message: message.slice(0, MAX_MESSAGE),
    status: isHttpError ? status : null,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}

function signalIn(type: string, message: string) {
  const opening = message.slice(0, 80);
  // A client's own deadline also aborts the request.
  if (/time[d ]*out/i.test(`${type} ${opening}`) && !/interrupt/i.test(`${type} ${opening}`)) return undefined;
  const thrown = `${type} ${/^[\w.]+(?=[:(]|$)/.exec(opening)?.[0] ?? ""}`;
  return SIGNALS.find((signal) => signal.type.test(thrown) || signal.message?.test(opening));
}

/** Turns a cancellation or an interrupt that was reported as an error into what it is. */
export function settleStop(envelope: Envelope, record: TelemetryRecord): void {
  const { error } = envelope;
  if (error) {
    const signal = signalIn(error.type, error.message);
    envelope.stopped ??= signal?.stopped;
    if (signal || envelope.stopped) envelope.error = undefined;
  } else if (record.signal === "span") {
    // An emitter that knows an interrupt for what it is leaves the status alone, and only records the exception.
    const thrown = record.events.findLast((event) => event.name === "exception")?.attributes;
    const signal = thrown && signalIn(thrown.text("exception.type") ?? "", thrown.text("exception.message") ?? "");
    if (signal?.stopped === "waiting") envelope.stopped ??= "waiting";
  }
}
