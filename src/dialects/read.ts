/**
 * The entry point of this folder. `read` turns one span or log record into an observation, in four stages:
 *
 * 1. Choose the dialect, which describes how the record's emitter departs from the GenAI conventions (dialects.ts).
 * 2. Read the fields that every record has, decide its kind, and read the fields of that kind (fields/). Messages and
 *    tool definitions are parsed by their shape, whichever provider they come from (content/).
 * 3. Let the dialect correct the result. Each emitter has one file in this folder, such as vercel.ts.
 * 4. Tell cancellations and interrupts from errors, keep the attributes that can describe a run, and normalise the
 *    token counts.
 *
 *     read(record, "recent") // { kind: "model", requestModel: "gpt-4o", usage: { input: 12, output: 3 }, … }
 */
import { isContent } from "../contract/content.ts";
import { Attributes } from "../otlp/attributes.ts";
import type { TelemetryRecord } from "../otlp/record.ts";
import type { CommonFields, Observation, ObservationOf } from "../runs/observation.ts";
import { separateHostedCalls } from "./content/hosted-tools.ts";
import type { Depth, Dialect } from "./dialect.ts";
import { dialectOf } from "./dialects.ts";
import { commonFieldsOf } from "./fields/common.ts";
import { addFlaw } from "./fields/conversation.ts";
import { reclassifyControlFlow } from "./fields/errors.ts";
import { standardKind } from "./fields/kind.ts";
import { agentFields, agentOf, plainFields, readModel, toolFields } from "./fields/kind-fields.ts";
import { peerOf } from "./fields/peer.ts";
import { addRunAttributes } from "./fields/run-attributes.ts";
import { attributesOf } from "./fields/span-events.ts";
import { correctUsage } from "./fields/usage-corrections.ts";

/** Raise this whenever the same record would be read differently, so that stored records are read again. */
export const READER_VERSION = 2;

/**
 * This never throws. If a record's content cannot be read, the record is read without it. If that fails too, only the
 * common fields are kept, so that the record still connects the trace's tree.
 */
export function read(sent: TelemetryRecord, depth: Depth): Observation {
  const dialect = dialectOf(sent);
  const record = dialect.decode ? { ...sent, attributes: dialect.decode(sent) } : sent;
  const observation = tryRead(record, dialect, depth);
  if (observation) return observation;

  const attributes = new Attributes([...record.attributes].filter(([key]) => !isContent(key)));
  const withoutContent =
    record.signal === "span" ? { ...record, attributes, events: [] } : { ...record, attributes, body: "" };
  const fallback = tryRead(withoutContent, dialect, depth) ?? {
    ...commonFieldsOf(withoutContent, dialect, READER_VERSION),
    kind: "frame",
  };
  addFlaw(fallback, "cut_content");
  return fallback;
}

function tryRead(record: TelemetryRecord, dialect: Dialect, depth: Depth): Observation | undefined {
  try {
    const observation = readByNames(commonFieldsOf(record, dialect, READER_VERSION), record, dialect, depth);
    dialect.refine?.(observation, record, depth);
    reclassifyControlFlow(observation, record);
    addRunAttributes(observation, record, dialect.names);
    if (observation.kind === "model") separateHostedCalls(observation);
    if (observation.kind === "model" || observation.kind === "agent") correctUsage(observation);
    return observation;
  } catch {
    return undefined;
  }
}

function readByNames(common: CommonFields, record: TelemetryRecord, dialect: Dialect, depth: Depth): Observation {
  const own = dialect.read?.(record, depth);
  if (own) return Object.assign(common, own);

  const attributes = attributesOf(record);
  const names = dialect.namesIn(attributes.layout);
  const kind = dialect.kind?.(record) ?? standardKind(common.name, attributes, names);
  switch (kind) {
    case "model":
    case "embeddings": {
      const call: ObservationOf<"model"> = Object.assign(common, { kind: "model" as const });
      if (kind === "embeddings") call.embeddings = true;
      readModel(call, record, names, depth);
      return call;
    }
    case "agent":
      return Object.assign(common, agentFields(common.name, attributes, names));
    case "tool":
      return Object.assign(common, toolFields(common.name, attributes, names));
    case "frame":
      return Object.assign(common, { kind, agent: agentOf(attributes, names), host: peerOf(record) });
    default:
      return Object.assign(common, plainFields(kind, attributes, names));
  }
}
