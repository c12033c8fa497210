/**
 * Turns one span or log record, in any dialect, into one canonical shape.
 *
 *     read(record, "recent") // { kind: "model", requestModel: "gpt-4o", usage: { input: 12, output: 3 }, … }
 */
import { isContent } from "../contract/content.ts";
import { Attributes } from "../otlp/attributes.ts";
import type { TelemetryRecord } from "../otlp/record.ts";
import type { Envelope, Observation, Observed } from "../runs/observation.ts";
import type { Depth, Dialect } from "./dialect.ts";
import { dialectOf } from "./dialects.ts";
import { envelopeOf } from "./fields/common.ts";
import { addFlaw } from "./fields/conversation.ts";
import { settleStop } from "./fields/errors.ts";
import { standardKind } from "./fields/kind.ts";
import { agentOf, agentReading, plainReading, readModel, toolReading } from "./fields/kind-fields.ts";
import { attributesOf } from "./fields/span-events.ts";
import { dropAbsurd, settled } from "./fields/usage.ts";

/** Raise it whenever the same record would be read differently, so that stored observations are read again. */
export const READER_VERSION = 1;

/** Never throws. Where its content defeats the reader, a record is read without it, and at worst keeps its place. */
export function read(record: TelemetryRecord, depth: Depth): Observation {
  const dialect = dialectOf(record);
  const observation = tryRead(record, dialect, depth);
  if (observation) return observation;

  const attributes = new Attributes([...record.attributes].filter(([key]) => !isContent(key)));
  const bare = record.signal === "span" ? { ...record, attributes, events: [] } : { ...record, attributes, body: "" };
  const rest = tryRead(bare, dialect, depth) ?? { ...envelopeOf(bare, dialect, READER_VERSION), kind: "frame" };
  addFlaw(rest, "cut_content");
  return rest;
}

function tryRead(record: TelemetryRecord, dialect: Dialect, depth: Depth): Observation | undefined {
  try {
    const observation = readByNames(envelopeOf(record, dialect, READER_VERSION), record, dialect, depth);
    dialect.refine?.(observation, record, depth);
    settleStop(observation, record);
    if ((observation.kind === "model" || observation.kind === "agent") && observation.usage) {
      if (dropAbsurd(observation.usage)) addFlaw(observation, "bad_usage");
      observation.usage = settled(observation.usage);
    }
    return observation;
  } catch {
    return undefined;
  }
}

function readByNames(envelope: Envelope, record: TelemetryRecord, dialect: Dialect, depth: Depth): Observation {
  const own = dialect.read?.(record, depth);
  if (own) return Object.assign(envelope, own);

  const attributes = attributesOf(record);
  const { names } = dialect;
  const kind = dialect.kind?.(record) ?? standardKind(envelope.name, attributes, names);
  switch (kind) {
    case "model":
    case "embeddings": {
      const call: Observed<"model"> = Object.assign(envelope, { kind: "model" as const });
      if (kind === "embeddings") call.embeddings = true;
      readModel(call, record, names, depth);
      return call;
    }
    case "agent":
      return Object.assign(envelope, agentReading(envelope.name, attributes, names));
    case "tool":
      return Object.assign(envelope, toolReading(envelope.name, attributes, names));
    case "frame":
      return Object.assign(envelope, { kind, agent: agentOf(attributes, names) });
    default:
      return Object.assign(envelope, plainReading(kind, attributes, names));
  }
}
