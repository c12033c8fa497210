/** Reads the attributes of a record and of its resource that can become attributes of a run. */
import { contentKeysOf } from "../../contract/content.ts";
import { MAX_KEY_LENGTH, MAX_VALUE_LENGTH } from "../../contract/run-attributes.ts";
import { type Attributes, asString, parseJson, type Text } from "../../otlp/attributes.ts";
import type { TelemetryRecord } from "../../otlp/record.ts";
import { byKey, withinLimit } from "../../runs/attribute-limit.ts";
import { shortHash } from "../../runs/hash.ts";
import type { AttributePair, AttributeSet, Observation } from "../../runs/observation.ts";
import { keyClassifier } from "../attribute-keys.ts";
import { type AttributeNames, STANDARD_NAMES } from "./names.ts";

const OPENING_BRACKETS = [..."[{"].map((bracket) => bracket.charCodeAt(0));

/** Arrays and maps are stored as JSON. A long value is not parsed, since it is left out either way. */
function isStructured(value: Text): boolean {
  const first = typeof value === "string" ? value.charCodeAt(0) : (value[0] as number);
  if (!OPENING_BRACKETS.includes(first)) return false;
  return value.length > MAX_VALUE_LENGTH || parseJson(asString(value)) !== undefined;
}

/** A character takes at most three bytes for each of its code units, so longer bytes need not be decoded. */
const shortText = (value: Text): string | undefined => {
  const text = value.length > 3 * MAX_VALUE_LENGTH ? undefined : asString(value);
  return text !== undefined && text.length <= MAX_VALUE_LENGTH ? text : undefined;
};

/** A query string can hold what the user asked. */
const withoutQuery = (url: Text): string => asString(url).split(/[?#]/, 1)[0] ?? "";

function attributeSetOf(
  attributes: Attributes,
  names: AttributeNames,
  onlyCustom: boolean,
  contentKeys?: ReadonlySet<string>,
): AttributeSet | undefined {
  const all: AttributePair[] = [];
  let isCut = false;
  for (const { key, keyClass } of keyClassifier(names)(attributes.layout)) {
    if ((onlyCustom && keyClass !== "custom") || contentKeys?.has(key)) continue;
    const sent = attributes.get(key) as Text;
    const value = keyClass === "url" ? withoutQuery(sent) : sent;
    if (value.length === 0 || isStructured(value)) continue;
    // A shortened value would be taken for another one in a filter, so a long one is left out.
    const text = shortText(value);
    if (text === undefined || key.length > MAX_KEY_LENGTH) isCut = true;
    if (key.length <= MAX_KEY_LENGTH) all.push([key, text ?? ""]);
  }
  if (all.length === 0 && !isCut) return undefined;
  const pairs = withinLimit(all);
  return { pairs, cut: isCut || pairs.length < all.length || undefined };
}

type ResourceFields = Pick<Observation, "resource" | "resourceHash">;

/** The records of a batch share one resource, so it is read only once. */
const fieldsByResource = new WeakMap<Attributes, ResourceFields>();

function resourceFieldsOf(attributes: Attributes): ResourceFields {
  let fields = fieldsByResource.get(attributes);
  if (!fields) {
    const resource = attributeSetOf(attributes, STANDARD_NAMES, false);
    resource?.pairs.sort(byKey);
    fields = { resource, resourceHash: resource && shortHash(JSON.stringify(resource), 12) };
    fieldsByResource.set(attributes, fields);
  }
  return fields;
}

export function addRunAttributes(observation: Observation, record: TelemetryRecord, names: AttributeNames): void {
  const { kind } = observation;
  if (kind === "check" || kind === "feedback" || kind === "message" || kind === "history") return;
  // Nothing is below a log record or a database query.
  if (kind === "frame" && (record.signal === "log" || isDatabaseCall(record.attributes))) return;
  // The standard attributes of a model or tool call describe that call, and not the run.
  const onlyCustom = kind === "model" || kind === "tool";
  const attributes = attributeSetOf(record.attributes, names, onlyCustom, contentKeysOf(record.scope.name));
  if (attributes) observation.attributes = attributes;
  const { resource, resourceHash } = resourceFieldsOf(record.resource);
  if (kind === "frame" || !resource) return;
  observation.resourceHash = resourceHash;
  observation.resource = resource;
}

const isDatabaseCall = (attributes: Attributes): boolean =>
  attributes.has("db.system.name") || attributes.has("db.system");
