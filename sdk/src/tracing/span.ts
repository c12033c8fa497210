import { randomFillSync } from "node:crypto";
import type { Attributes, AttributeValue, SpanStatus } from "@opentelemetry/api";
import { SDK_SCOPE } from "../../../src/contract/attributes.ts";
import { isContent } from "../../../src/contract/content.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import { maskSecrets } from "../../../src/contract/masking.ts";
import manifest from "../../package.json" with { type: "json" };
import { exportSpan } from "../export/exporter.ts";
import { core, SpanKind, SpanStatusCode } from "../otel/library.ts";
import type { ReadableSpan, Resource } from "../otel/readable-span.ts";
import { errorCode, errorText } from "../privacy/error-text.ts";
import { type ErrorStack, stackText } from "../privacy/stack.ts";
import { installExitHandler } from "./open-spans.ts";
import { resourceFor, withRunId } from "./resource.ts";
import { samplerFor } from "./sampler.ts";

/** The parent of a span, in the traces that Runlight receives. */
export interface Parent {
  traceId: string;
  spanId: string;
  /** Runlight does not get this span: the application sends it elsewhere, or nowhere. */
  isRemote?: boolean;
  /** The resource of the application's tracer provider, if it has one. */
  resource?: Resource;
}

const SCOPE = { name: SDK_SCOPE, version: manifest.version };
const NONE: never[] = [];
const UNSET = { code: SpanStatusCode.UNSET };

let spanCount = 0;

/**
 * A span of the SDK. No OpenTelemetry tracer creates it, because the application's provider must not see it, and
 * because its parent may be known only at its end: a model call may turn out to be a step of a loop or a whole run.
 */
export class Span implements Parent {
  readonly spanId = randomId(8);
  /** Spans are numbered in the order in which they began. */
  readonly number = ++spanCount;
  traceId: string;
  parent: Parent | undefined;
  kind = SpanKind.INTERNAL;
  startedAt = now();
  /** For a sub-agent, the `runlight.run.id` of the run that it is part of. */
  outerRunId: AttributeValue | undefined;
  /** For a check, whether it shares the sampling decision of a `run` around it. */
  isInsideRun = false;
  readonly attributes: Attributes = {};
  name: string;
  #status: SpanStatus = UNSET;
  #events: ReadableSpan["events"] = NONE;

  constructor(name: string, parent?: Parent) {
    this.name = maskSecrets(name);
    this.parent = parent;
    this.traceId = parent?.traceId ?? randomId(16);
  }

  get resource(): Resource | undefined {
    return this.parent?.resource;
  }

  get problem(): string | undefined {
    return this.#status.message;
  }

  set(key: string, value: AttributeValue | null | undefined): void {
    if (value === undefined || value === null || value === "" || Number.isNaN(value)) return;
    // Content arrives here masked. Names and ids, which the application chooses, do not.
    this.attributes[key] = typeof value === "string" && !isContent(key) ? maskSecrets(value) : value;
  }

  setAll(attributes: Attributes | undefined): void {
    for (const key in attributes) this.set(key, attributes[key]);
  }

  fail(report: ErrorReport): void {
    this.#status = { code: SpanStatusCode.ERROR, message: errorText(report) };
    this.set("error.type", errorCode(report));
  }

  /** Adds OpenTelemetry's `exception` event. Call it after `fail`, which has made the message safe to send. */
  recordException(chain: ErrorStack[]): void {
    if (!chain[0]) return;
    const attributes = {
      "exception.type": maskSecrets(errorCode({ type: chain[0].name, message: "", status: null })),
      "exception.message": this.#status.message,
      "exception.stacktrace": stackText(chain),
    };
    this.#events = [{ name: "exception", time: core.millisToHrTime(now()), attributes }];
  }

  end(endedAt = now()): void {
    const { traceId, spanId, parent } = this;
    const { shouldSample, traceState } = samplerFor(this.attributes, this.isInsideRun);
    if (!shouldSample(traceId)) return;
    const context = { traceId, spanId, traceFlags: 1, traceState };
    const duration = Math.max(0, endedAt - this.startedAt);
    installExitHandler();
    exportSpan({
      name: this.name,
      kind: this.kind,
      spanContext: () => context,
      parentSpanContext: parent && { traceId, spanId: parent.spanId, traceFlags: 1, isRemote: parent.isRemote },
      startTime: core.millisToHrTime(this.startedAt),
      endTime: core.millisToHrTime(this.startedAt + duration),
      duration: core.millisToHrTime(duration),
      status: this.#status,
      attributes: this.attributes,
      links: NONE,
      events: this.#events,
      ended: true,
      resource: withRunId(resourceFor(this.resource), this.outerRunId),
      instrumentationScope: SCOPE,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    });
  }
}

let origin = performance.timeOrigin;

/**
 * Epoch milliseconds with a fraction. The monotonic clock drifts and stops while the machine sleeps, so it is reset
 * when it is more than 50 ms from the wall clock.
 */
export function now(): number {
  const elapsed = performance.now();
  if (Math.abs(origin + elapsed - Date.now()) > 50) origin = Date.now() - performance.now();
  return origin + elapsed;
}

const pool = Buffer.alloc(4096);
let used = pool.length;

export function randomId(bytes: 8 | 16): string {
  if (used + bytes > pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  used += bytes;
  return pool.toString("hex", used - bytes, used);
}
