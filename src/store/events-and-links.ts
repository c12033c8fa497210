/** A span's events and links, as the JSON that `stored_records` keeps them in. */
import { Attributes, asString, parseJson } from "../otlp/attributes.ts";
import type { SpanEvent, SpanLink } from "../otlp/record.ts";

type StoredAttributes = Record<string, string>;
type StoredEvent = { name: string; time_unix_nano: string; attributes: StoredAttributes };
type StoredLink = { trace_id: string; span_id: string; attributes: StoredAttributes };

const plainObject = (attributes: Attributes): StoredAttributes =>
  Object.fromEntries(Array.from(attributes, ([key, value]) => [key, asString(value)]));

const toJson = <Item, Stored>(items: Item[], store: (item: Item) => Stored): string =>
  items.length === 0 ? "" : JSON.stringify(items.map(store));

const storedEvent = ({ name, timeNs, attributes }: SpanEvent): StoredEvent => ({
  name,
  time_unix_nano: String(timeNs),
  attributes: plainObject(attributes),
});

const storedLink = ({ traceId, spanId, attributes }: SpanLink): StoredLink => ({
  trace_id: traceId,
  span_id: spanId,
  attributes: plainObject(attributes),
});

export const eventsJson = (events: SpanEvent[]): string => toJson(events, storedEvent);
export const linksJson = (links: SpanLink[]): string => toJson(links, storedLink);

export const eventsIn = (json: string): SpanEvent[] =>
  ((parseJson(json) ?? []) as StoredEvent[]).map((event) => ({
    name: event.name,
    timeNs: BigInt(event.time_unix_nano),
    attributes: Attributes.of(event.attributes),
  }));

export const linksIn = (json: string): SpanLink[] =>
  ((parseJson(json) ?? []) as StoredLink[]).map((link) => ({
    traceId: link.trace_id,
    spanId: link.span_id,
    attributes: Attributes.of(link.attributes),
  }));
