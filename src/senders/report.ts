/** The entry point of this folder: turns the evidence into the report that `runlight doctor` and the console show. */
import { iso } from "../input/time.ts";
import { CHECKS } from "./checks.ts";
import type { Evidence, SenderEvidence } from "./evidence.ts";
import { amount, type Gap } from "./gap.ts";
import { instrumentationOf } from "./instrumentations.ts";
import { type LimitEvidence, limitReport } from "./limits.ts";
import { type Sample, sampleOf } from "./sample.ts";
import { unreadCallsOf } from "./suspected-calls.ts";

/** The most urgent is first. */
export const SENDER_STATUSES = ["not_understood", "incomplete", "ok", "other"] as const;
type Status = (typeof SENDER_STATUSES)[number];

export interface Sender {
  service: string;
  instrumentation: string;
  version: string;
  known_as: string;
  status: Status;
  first_seen: string;
  last_seen: string;
  arrived: { spans: number; logs: number };
  understood: { model: number; tool: number; agent: number; other: number };
  sample: ReturnType<typeof sampleFigures>;
  missing: Gap[];
  notes: string[];
  attribute_keys: string[];
}

export interface SenderReport {
  from: string;
  to: string;
  truncated: boolean;
  missing: Gap[];
  notes: string[];
  senders: Sender[];
}

export interface ReportContext {
  /** The service that was asked for, if any. */
  service?: string;
  dropsContent: boolean;
  /** How many export requests the answering collector has refused since it started, by HTTP status. */
  refusals: { status: number; requests: number }[];
  limits?: LimitEvidence;
}

const MAX_KEYS = 50;

const REFUSAL_CAUSES: Record<number, string> = {
  400: "the body was not valid OTLP",
  401: 'the key was missing or wrong. Set `OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20KEY"`',
  403: "the key was not an ingest key, or the host or origin is not allowed",
  413: "the request was too large. Lower `OTEL_BSP_MAX_EXPORT_BATCH_SIZE`",
  415: "the content type or the compression is not supported",
  503: "the collector was overloaded or could not write to its spool. Senders retry these",
};

const understoodRecords = ({ model, tool, agent, other }: SenderEvidence): number => model + tool + agent + other;

export function senderReport(evidence: Evidence, context: ReportContext): SenderReport {
  const limits = context.limits && limitReport(context.limits);
  const calling = new Set(evidence.senders.filter(({ model }) => model > 0).map(({ service }) => service));
  const rank = ({ status }: Sender) => SENDER_STATUSES.indexOf(status);
  const senders = evidence.senders
    .map((sender) => describe(sender, calling.has(sender.service), context))
    .sort(
      (a, b) =>
        rank(a) - rank(b) || a.service.localeCompare(b.service) || a.instrumentation.localeCompare(b.instrumentation),
    );
  return {
    from: iso(evidence.from),
    to: iso(evidence.to),
    truncated: evidence.isShortened || evidence.hasMoreSenders,
    missing: [...(limits?.gaps ?? []), ...missingTelemetry(evidence, senders, context)],
    notes: [...limitNotes(evidence, context), ...refusalNotes(context), ...(limits?.notes ?? [])],
    senders,
  };
}

function describe(sender: SenderEvidence, serviceHasCalls: boolean, { dropsContent }: ReportContext): Sender {
  const { service, scope, version, spans, logs, model, tool, agent, other } = sender;
  const known = instrumentationOf(scope, version);
  const sample = sampleOf(sender.traces);
  // A known instrumentation may repeat its calls in records that its dialect ignores, as Gemini CLI does with its spans.
  const unread = known && sender.model > 0 ? undefined : unreadCallsOf(sender, serviceHasCalls);
  const results = CHECKS.flatMap((check) => check({ ...sample, sender, known, dropsContent }) ?? []);
  const gaps = results.filter((result) => "kind" in result);
  // The unread calls explain why the runs have none.
  const missing = unread ? [unread.gap, ...gaps.filter(({ kind }) => kind !== "model_calls")] : gaps;
  const isRead = understoodRecords(sender) > 0;
  const keys = unread?.keys ?? (isRead ? [] : sender.unreadKeys);
  return {
    service,
    instrumentation: scope,
    version,
    known_as: known?.name ?? "",
    status: unread ? "not_understood" : missing.length > 0 ? "incomplete" : isRead ? "ok" : "other",
    first_seen: iso(sender.firstSeen),
    last_seen: iso(sender.lastSeen),
    arrived: { spans, logs },
    understood: { model, tool, agent, other },
    sample: sampleFigures(sample),
    missing,
    notes: [...results.flatMap((result) => ("note" in result ? result.note : [])), ...senderNotes(sender, sample)],
    attribute_keys: [...new Set(keys.map((key) => key.replace(/(?<=\.)\d+(?=\.|$)/g, "N")))].sort().slice(0, MAX_KEYS),
  };
}

const sampleFigures = ({ runs, calls }: Sample) => ({
  runs: runs.length,
  runs_with_content: runs.filter(({ content }) => content !== "none").length,
  runs_with_root: runs.filter(({ hasRoot }) => hasRoot).length,
  model_calls: calls.length,
  calls_with_usage: calls.filter(({ input }) => input !== null).length,
  calls_with_cached_tokens: calls.filter(({ cached }) => cached !== null).length,
  calls_with_price: calls.filter(({ costSource }) => costSource !== "").length,
  dialects: [...new Set(runs.flatMap(({ dialects }) => dialects))].sort(),
});

function* senderNotes({ service, traces, unclassified }: SenderEvidence, { runs }: Sample): Generator<string> {
  if (traces.length > 0 && runs.length === 0) yield "Its traces have not been analysed yet. Check again in a moment.";
  if (traces.length > 0 && /^(?:unknown_service|$)/.test(service))
    yield "The service has no name. Set `OTEL_SERVICE_NAME`.";
  if (unclassified > 0) yield `The checks leave out ${amount(unclassified, "record")} that an earlier release stored.`;
}

function missingTelemetry(evidence: Evidence, senders: Sender[], { service }: ReportContext): Gap[] {
  const source = service === undefined ? "" : ` from \`${service}\``;
  if (senders.length === 0) {
    return [
      {
        kind: "telemetry",
        message: `No span or log record has arrived${source} in this time range.`,
        fix: "Check that `OTEL_EXPORTER_OTLP_ENDPOINT` or `RUNLIGHT_URL` names this collector, that the protocol fits the port (by default, 4318 for HTTP and 4317 for gRPC), and that the application flushes its exporter before it exits. Metrics are not stored.",
      },
    ];
  }
  const isPartial = evidence.isShortened || evidence.senders.some(({ unclassified }) => unclassified > 0);
  if (isPartial || senders.some(({ status }) => status !== "other")) return [];
  return [
    {
      kind: "run",
      message: `Telemetry has arrived${source}, but none of it describes an agent, a model call or a tool call.`,
      fix: "The connection works. Turn on the instrumentation for your framework or your model's client, and load it before them. See `docs/frameworks.md`.",
    },
  ];
}

function* limitNotes(
  { isShortened, hasMoreSenders, senders }: Evidence,
  { service }: ReportContext,
): Generator<string> {
  const advice =
    service === undefined ? "Name a service to look further back for it" : "Set an earlier end to see others";
  if (isShortened) yield `The time range holds too many records, so only the latest were read. ${advice}.`;
  if (hasMoreSenders) yield `Only ${amount(senders.length, "sender")} are listed. Name a service to see its senders.`;
}

const refusalNotes = ({ refusals }: ReportContext): string[] =>
  refusals
    .filter(({ requests }) => requests > 0)
    .map(({ status, requests }) => {
      const cause = REFUSAL_CAUSES[status] ? `: ${REFUSAL_CAUSES[status]}` : "";
      return `Since it started, this collector has refused ${amount(requests, "export request")} with the status ${status}${cause}.`;
    });
