/** Content that an emitter puts in a span's events, as the earlier conventions asked. */
import { Attributes } from "../../otlp/attributes.ts";
import type { SpanEvent, SpanRecord, TelemetryRecord } from "../../otlp/record.ts";
import type { ObservationOf } from "../../runs/observation.ts";
import { isObject, parseIfJson } from "../content/json.ts";
import { DETAILS_EVENT, messageEvent } from "../content/message-events.ts";
import type { Depth } from "../dialect.ts";
import { setInput } from "./conversation.ts";

const ATTRIBUTE_EVENTS = [DETAILS_EVENT, "gen_ai.content.prompt", "gen_ai.content.completion"];

/** The record's attributes, merged with those of the span events that exist only to hold more attributes. */
export function attributesOf(record: TelemetryRecord): Attributes {
  if (record.signal === "log" || record.events.length === 0) return record.attributes;
  const attributeEvents = record.events.filter((event) => ATTRIBUTE_EVENTS.includes(event.name));
  if (attributeEvents.length === 0) return record.attributes;
  return new Attributes([...attributeEvents.flatMap((event) => [...event.attributes]), ...record.attributes]);
}

/**
 * A span event's attributes cannot be structured, so a list of blocks arrives as JSON. Any other JSON is message text.
 */
export function bodyOf({ attributes }: SpanEvent): unknown {
  const structured = (key: string, text?: string) => {
    const value = parseIfJson(text);
    const isBlocks = Array.isArray(value) && value.length > 0 && value.every(isObject);
    return isBlocks || (key === "message" && isObject(value) && "role" in value) ? value : text;
  };
  const fields = [...attributes.keys()].map((key) => [key, structured(key, attributes.text(key))]);
  return attributes.json("gen_ai.event.content") ?? Object.fromEntries(fields);
}

export function readMessageEvents(call: ObservationOf<"model">, { events }: SpanRecord, depth: Depth): void {
  const named = events.filter((event) => event.name.startsWith("gen_ai."));
  const messageEvents = named.flatMap((event) => messageEvent(event.name, bodyOf(event)) ?? []);
  const input = messageEvents.filter(({ side }) => side === "input").flatMap(({ messages }) => messages);
  const choice = messageEvents.find(({ side }) => side === "output");
  if (!call.input) setInput(call, input, depth);
  call.output ??= choice?.messages.find((message) => message.role === "assistant");
  call.finish ??= choice?.finish;
}
