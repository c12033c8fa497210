import type { Attributes } from "../otlp/attributes.ts";
import { type Layout, memoizeByLayout } from "../otlp/layout.ts";
import type { LogRecord, SpanRecord, TelemetryRecord } from "../otlp/record.ts";
import type { KindFields, Observation } from "../runs/observation.ts";
import { type AttributeNames, namesAmong, STANDARD_NAMES } from "./fields/names.ts";

/** How much content is read: `recent` leaves out the history that every call repeats, and `whole` reads all of it. */
export type Depth = "recent" | "whole";

/** The kinds that can be read from attribute names alone. A `frame` is a record that is not a step. */
export type Kind = "agent" | "model" | "embeddings" | "tool" | "retrieval" | "other" | "frame";

/** How one emitter departs from the GenAI conventions. Anything that it does not override is read the standard way. */
export interface Dialect<Record extends TelemetryRecord = TelemetryRecord> {
  name: string;
  /** Whether a record is in this dialect. Its answer is reused for spans with the same scope name and attribute keys. */
  matches(record: Record): boolean;
  /** `matches` reads more of a span than that, such as its name or a value, so it is asked about every span. */
  matchesByValue?: true;
  /** Undoes an encoding that the emitter gives to all its attributes. Everything below reads the result. */
  decode?(record: Record): Attributes;
  /** The attribute names to read for each field. They are tried before the standard names. */
  names: AttributeNames;
  /** The same, without the names that a record with this layout lacks. */
  namesIn(layout: Layout): AttributeNames;
  kind?(record: Record): Kind | undefined;
  /** Reads a record that attribute names alone cannot describe. */
  read?(record: Record, depth: Depth): KindFields | undefined;
  /** Corrects or completes the observation after it was read. */
  refine?(observation: Observation, record: Record, depth: Depth): void;
  /** The key of the session turn that a log record belongs to. It is used when the record has no trace id. */
  turnKeyOf?(record: Record): string | undefined;
  /** The sender starts several traces within one turn, so the turn's key wins over a record's trace id. */
  splitsTurns?: true;
}

type Definition<Record extends TelemetryRecord> = Omit<Dialect<Record>, "names" | "namesIn"> & {
  names?: Partial<AttributeNames>;
};

function define<Record extends TelemetryRecord>(definition: Definition<Record>): Dialect<Record> {
  const names = { ...STANDARD_NAMES };
  for (const field of Object.keys(names) as (keyof AttributeNames)[]) {
    names[field] = [...new Set([...(definition.names?.[field] ?? []), ...names[field]])];
  }
  return { ...definition, names, namesIn: memoizeByLayout((keys) => namesAmong(names, keys)) };
}

export const spanDialect = define<SpanRecord>;
export const logDialect = define<LogRecord>;
export const anyDialect = define<TelemetryRecord>;

/** Rust's `tracing` names each event after its place in the source, as in `event src/main.rs:12`. */
export const eventNameOf = ({ eventName, attributes }: LogRecord): string =>
  eventName === "" || eventName.startsWith("event ") ? (attributes.text("event.name") ?? eventName) : eventName;
