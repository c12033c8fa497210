import { MAX_RUN_ID, RUNLIGHT } from "../../contract/attributes.ts";
import type { Attributes } from "../../otlp/attributes.ts";
import type { TelemetryRecord } from "../../otlp/record.ts";
import type { RunFacts } from "../../runs/observation.ts";
import type { Limits } from "../../runs/step.ts";
import { stringsOf } from "../content/json.ts";
import { amount, firstText, type Names, oneOf, STANDARD_NAMES } from "./names.ts";

type Setter = (facts: RunFacts, attributes: Attributes, key: string) => void;

const text =
  (field: "externalId" | "taskId" | "release"): Setter =>
  (facts, attributes, key) => {
    facts[field] = attributes.text(key);
  };

const limit =
  (field: keyof Limits): Setter =>
  (facts, attributes, key) => {
    const value = amount(attributes, [key]);
    if (value !== undefined) facts.limits = { ...facts.limits, [field]: value };
  };

const SETTERS: Record<string, Setter> = {
  [RUNLIGHT.runId]: (facts, attributes, key) => {
    facts.runId = attributes.text(key)?.slice(0, MAX_RUN_ID);
  },
  [RUNLIGHT.externalId]: text("externalId"),
  [RUNLIGHT.taskId]: text("taskId"),
  [RUNLIGHT.release]: text("release"),
  [RUNLIGHT.limitSteps]: limit("steps"),
  [RUNLIGHT.limitTokens]: limit("tokens"),
  [RUNLIGHT.limitCostUsd]: limit("costUsd"),
  [RUNLIGHT.limitDurationMs]: limit("durationMs"),
  [RUNLIGHT.trial]: (facts, attributes, key) => {
    const trial = amount(attributes, [key]);
    if (trial !== undefined && Number.isInteger(trial) && trial < 2 ** 31) facts.trial = trial;
  },
  [RUNLIGHT.source]: (facts, attributes, key) => {
    facts.source = oneOf(["live", "trial", "replay", "import"], attributes.text(key));
  },
  [RUNLIGHT.ending]: (facts, attributes, key) => {
    facts.ending = oneOf(["normal", "error", "limit", "cancelled", "waiting"], attributes.text(key));
  },
  [RUNLIGHT.limitReached]: (facts, attributes, key) => {
    facts.limitReached = oneOf(["steps", "tokens", "cost", "duration"], attributes.text(key));
  },
  [RUNLIGHT.content]: (facts, attributes, key) => {
    if (attributes.text(key) === "fingerprints") facts.fingerprints = true;
  },
  [RUNLIGHT.allowedTools]: (facts, attributes, key) => {
    facts.allowedTools = namesIn(attributes, key);
  },
};
const DECLARED = Object.entries(SETTERS).map(([key, set]) => ({ key, set }));

/** An array, or the comma-separated text that is all that `OTEL_RESOURCE_ATTRIBUTES` can hold. */
export function namesIn(attributes: Attributes, key: string): string[] {
  const listed = attributes.json(key);
  if (Array.isArray(listed)) return stringsOf(listed);
  return (attributes.text(key) ?? "").split(",").flatMap((name) => name.trim() || []);
}

function addDeclared(facts: RunFacts, attributes: Attributes, names: Names): RunFacts {
  for (const { key, set } of DECLARED) if (attributes.get(key)?.length) set(facts, attributes, key);
  const conversationId = firstText(attributes, names.conversationId);
  const userId = firstText(attributes, names.userId);
  if (conversationId) facts.conversationId = conversationId;
  if (userId) facts.userId = userId;
  return facts;
}

/** The records of a batch share their resource. */
const resourceFacts = new WeakMap<Attributes, RunFacts>();

function factsOfResource(resource: Attributes): RunFacts {
  let facts = resourceFacts.get(resource);
  if (!facts) {
    const described = {
      service: resource.text("service.name"),
      environment: firstText(resource, ["deployment.environment.name", "deployment.environment"]),
      release: resource.text("service.version"),
    };
    facts = addDeclared(described, resource, STANDARD_NAMES);
    resourceFacts.set(resource, facts);
  }
  return facts;
}

/** A record's own attributes win over its resource's. */
export function factsOf(record: TelemetryRecord, names: Names): RunFacts {
  const shared = factsOfResource(record.resource);
  const facts = addDeclared({ ...shared }, record.attributes, names);
  // But `runlight trials` finds a trial by what it put on the resource, whatever the agent calls itself.
  if (shared.source === "trial" && shared.taskId && shared.trial !== undefined) {
    const { source, taskId, trial } = shared;
    const release = record.resource.text(RUNLIGHT.release) || facts.release;
    Object.assign(facts, { source, taskId, trial, release });
  }
  if (record.signal === "span" && record.traceState !== "") facts.sampleWeight = sampleWeightOf(record.traceState);
  return facts;
}

const THRESHOLD = /(?:^|,)\s*ot=(?:[^,]*;)?th:([0-9a-f]{1,14})\s*(?:[;,]|$)/;

/** `th` is the share of traces that a sampler drops, as the hex digits of a fraction. */
function sampleWeightOf(traceState: string): number | undefined {
  const digits = THRESHOLD.exec(traceState)?.[1];
  if (digits === undefined) return undefined;
  const whole = 16n ** BigInt(digits.length);
  return Number(whole) / Number(whole - BigInt(`0x${digits}`));
}
