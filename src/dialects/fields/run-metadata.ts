/** Reads what a record and its resource say about their run, such as its service, release, task and limits. */
import { MAX_RUN_ID, RUNLIGHT } from "../../contract/attributes.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import { memoizeByLayout } from "../../otlp/layout.ts";
import type { TelemetryRecord } from "../../otlp/record.ts";
import type { RunMetadata } from "../../runs/observation.ts";
import type { Limits } from "../../runs/step.ts";
import { stringsOf } from "../content/json.ts";
import { type AttributeNames, firstNonNegative, firstText, oneOf, STANDARD_NAMES } from "./names.ts";

type Setter = (metadata: RunMetadata, attributes: Attributes, key: string) => void;

const text =
  (field: "externalId" | "taskId" | "release"): Setter =>
  (metadata, attributes, key) => {
    metadata[field] = attributes.text(key);
  };

const limit =
  (field: keyof Limits): Setter =>
  (metadata, attributes, key) => {
    const value = firstNonNegative(attributes, [key]);
    if (value !== undefined) metadata.limits = { ...metadata.limits, [field]: value };
  };

const SETTERS: Record<string, Setter> = {
  [RUNLIGHT.runId]: (metadata, attributes, key) => {
    metadata.runId = attributes.text(key)?.slice(0, MAX_RUN_ID);
  },
  [RUNLIGHT.externalId]: text("externalId"),
  [RUNLIGHT.taskId]: text("taskId"),
  [RUNLIGHT.release]: text("release"),
  [RUNLIGHT.limitSteps]: limit("steps"),
  [RUNLIGHT.limitTokens]: limit("tokens"),
  [RUNLIGHT.limitCostUsd]: limit("costUsd"),
  [RUNLIGHT.limitDurationMs]: limit("durationMs"),
  [RUNLIGHT.trial]: (metadata, attributes, key) => {
    const trial = firstNonNegative(attributes, [key]);
    if (trial !== undefined && Number.isInteger(trial) && trial < 2 ** 31) metadata.trial = trial;
  },
  [RUNLIGHT.source]: (metadata, attributes, key) => {
    metadata.source = oneOf(["live", "trial", "replay", "import"], attributes.text(key));
  },
  [RUNLIGHT.ending]: (metadata, attributes, key) => {
    metadata.ending = oneOf(["normal", "error", "limit", "cancelled", "waiting", "abandoned"], attributes.text(key));
  },
  [RUNLIGHT.limitReached]: (metadata, attributes, key) => {
    metadata.limitReached = oneOf(["steps", "tokens", "cost", "duration"], attributes.text(key));
  },
  [RUNLIGHT.content]: (metadata, attributes, key) => {
    if (attributes.text(key) === "fingerprints") metadata.fingerprints = true;
  },
  [RUNLIGHT.allowedTools]: (metadata, attributes, key) => {
    metadata.allowedTools = stringListOf(attributes, key);
  },
};
const DECLARED = Object.entries(SETTERS).map(([key, set]) => ({ key, set }));
const declaredIn = memoizeByLayout((keys) => DECLARED.filter(({ key }) => keys.includes(key)));

/** Reads an array or comma-separated text, because `OTEL_RESOURCE_ATTRIBUTES` cannot hold an array. */
export function stringListOf(attributes: Attributes, key: string): string[] {
  const listed = attributes.json(key);
  if (Array.isArray(listed)) return stringsOf(listed);
  return (attributes.text(key) ?? "").split(",").flatMap((name) => name.trim() || []);
}

function addDeclared(metadata: RunMetadata, attributes: Attributes, names: AttributeNames): RunMetadata {
  for (const { key, set } of declaredIn(attributes.layout))
    if (attributes.get(key)?.length) set(metadata, attributes, key);
  const conversationId = firstText(attributes, names.conversationId);
  const userId = firstText(attributes, names.userId);
  if (conversationId) metadata.conversationId = conversationId;
  if (userId) metadata.userId = userId;
  return metadata;
}

/** The records of a batch share one resource, so it is read only once. */
const metadataByResource = new WeakMap<Attributes, RunMetadata>();

function metadataOfResource(resource: Attributes): RunMetadata {
  let metadata = metadataByResource.get(resource);
  if (!metadata) {
    const described = {
      service: resource.text("service.name"),
      environment: firstText(resource, ["deployment.environment.name", "deployment.environment"]),
      release: resource.text("service.version"),
    };
    metadata = addDeclared(described, resource, STANDARD_NAMES);
    metadataByResource.set(resource, metadata);
  }
  return metadata;
}

/** A record's own attributes win over its resource's. */
export function metadataOf(record: TelemetryRecord, names: AttributeNames): RunMetadata {
  const shared = metadataOfResource(record.resource);
  const metadata = addDeclared({ ...shared }, record.attributes, names);
  // Trials are the exception: `runlight trials` finds a run by the values that it put on the resource, so those win.
  if (shared.source === "trial" && shared.taskId && shared.trial !== undefined) {
    const { source, taskId, trial } = shared;
    const release = record.resource.text(RUNLIGHT.release) || metadata.release;
    Object.assign(metadata, { source, taskId, trial, release });
  }
  if (record.signal === "span" && record.traceState !== "") metadata.sampleWeight = sampleWeightOf(record.traceState);
  return metadata;
}

const THRESHOLD = /(?:^|,)\s*ot=(?:[^,]*;)?th:([0-9a-f]{1,14})\s*(?:[;,]|$)/;

/** `th` is the share of traces that a sampler drops, as the hex digits of a fraction. */
function sampleWeightOf(traceState: string): number | undefined {
  const digits = THRESHOLD.exec(traceState)?.[1];
  if (digits === undefined) return undefined;
  const whole = 16n ** BigInt(digits.length);
  return Number(whole) / Number(whole - BigInt(`0x${digits}`));
}
