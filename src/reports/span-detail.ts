/** Describes a span that is not a step, by OpenTelemetry's conventions for databases, HTTP, messaging and RPC. */
import { firstText } from "../dialects/fields/names.ts";
import { type Attributes, asString, type Text } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { PlacedSpan } from "../runs/other-spans.ts";
import { elapsed } from "../runs/step-base.ts";

export interface SpanDetail {
  span_id: string;
  step_id: string;
  parent_span_id: string;
  name: string;
  category: "database" | "queue" | "rpc" | "http" | "other";
  service: string;
  offset_ms: number;
  duration_ms: number | null;
  failed: boolean;
  error: string;
  summary: string;
  attributes: Record<string, string>;
  omitted_attributes: number;
}

export interface OtherSpans {
  spans: SpanDetail[];
  total: number;
}

const MAX_ATTRIBUTES = 50;
const MAX_TEXT_LENGTH = 2000;
/** All the attributes of one span together, so that a thousand spans stay a response of a few megabytes. */
const MAX_ATTRIBUTE_CHARACTERS = 4000;

/** The first category that has one of its `marks` applies. `summary` has the current and the older names of each part. */
const CATEGORIES: { category: SpanDetail["category"]; marks: string[]; summary: string[][] }[] = [
  {
    category: "database",
    marks: ["db.system.name", "db.system"],
    summary: [["db.query.text", "db.statement", "db.query.summary", "db.operation.name", "db.operation"]],
  },
  {
    category: "queue",
    marks: ["messaging.system"],
    summary: [["messaging.system"], ["messaging.destination.name", "messaging.destination"]],
  },
  { category: "rpc", marks: ["rpc.system.name", "rpc.system"], summary: [["rpc.service"], ["rpc.method"]] },
  {
    category: "http",
    marks: ["http.request.method", "http.method"],
    summary: [
      ["url.full", "http.url", "url.path", "http.target", "server.address"],
      ["http.response.status_code", "http.status_code"],
    ],
  },
];

function shortened(value: Text): string {
  const text = asString(value);
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH).toWellFormed()}…` : text;
}

/** Short values go first, so that one large body does not push out the rest. */
function boundedAttributes(attributes: Attributes): [string, string][] {
  const kept: [string, string][] = [];
  let room = MAX_ATTRIBUTE_CHARACTERS;
  for (const [key, value] of [...attributes].sort((a, b) => a[1].length - b[1].length).slice(0, MAX_ATTRIBUTES)) {
    const text = shortened(value);
    room -= key.length + text.length;
    if (room < 0) break;
    kept.push([key, text]);
  }
  return kept.sort(([a], [b]) => (a < b ? -1 : 1));
}

/** `runStartedAt` is in epoch milliseconds. */
export function describeSpan(
  { node, stepId, parentId }: PlacedSpan,
  record: SpanRecord,
  runStartedAt: number,
): SpanDetail {
  const { id, start, end, error, facts } = node.observation;
  const { attributes } = record;
  const { category = "other", summary = [] } = CATEGORIES.find(({ marks }) => firstText(attributes, marks)) ?? {};
  const kept = boundedAttributes(attributes);
  return {
    span_id: id,
    step_id: stepId,
    parent_span_id: parentId,
    name: record.name,
    category,
    service: facts.service ?? "",
    offset_ms: elapsed(runStartedAt, node.start),
    duration_ms: start === undefined || end === undefined ? null : elapsed(start, end),
    failed: error !== undefined,
    error: shortened([error?.type, error?.message].filter(Boolean).join(": ")),
    summary: shortened(summary.flatMap((names) => firstText(attributes, names) ?? []).join(" ")),
    attributes: Object.fromEntries(kept),
    omitted_attributes: attributes.size - kept.length,
  };
}
