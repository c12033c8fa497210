import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import { blankSpan, type SpanEvent, type SpanRecord, STATUS } from "../../src/otlp/record.ts";
import type { Exception } from "../../src/runs/finding.ts";
import type { Random } from "./random.ts";
import type { Script } from "./script.ts";
import { tenantOf } from "./tenants.ts";

const SCOPE = { name: "runlight-demo", version: "" };
const ONE_IN_FOUR = "ot=th:c";

const nanos = (ms: number): bigint => BigInt(Math.round(ms * 1000)) * 1000n;

const exceptionEvent = ({ type, message, stack }: Exception, time: number): SpanEvent => ({
  name: "exception",
  timeNs: nanos(time),
  attributes: Attributes.of({ "exception.type": type, "exception.message": message, "exception.stacktrace": stack }),
});

export interface OpenSpan {
  id: string;
  end(attributes: Record<string, unknown>, error?: string, exception?: Exception): void;
}

/** Records the spans of one trace against a simulated clock, which the caller advances by setting `now`. */
export class SpanRecorder {
  readonly spans: SpanRecord[] = [];
  readonly random: Random;
  now: number;
  readonly #blank: SpanRecord;

  constructor(script: Script, startedAt: number, random: Random) {
    const { agent, trial } = script;
    this.now = startedAt;
    this.random = random;
    const resource = Attributes.of({
      "service.name": agent.service,
      "service.version": agent.release,
      "deployment.environment.name": agent.environment,
      "cloud.region": tenantOf(script)?.region,
      [RUNLIGHT.source]: trial && "trial",
      [RUNLIGHT.taskId]: trial?.taskId,
      [RUNLIGHT.trial]: trial?.number,
    });
    const traceState = agent.sampled ? ONE_IN_FOUR : "";
    this.#blank = { ...blankSpan(resource, SCOPE), traceId: random.hex(32), traceState };
  }

  startSpan(name: string, parentSpanId: string): OpenSpan {
    this.now += this.random.logNormal(2);
    const spanId = this.random.hex(16);
    const startNs = nanos(this.now);
    return {
      id: spanId,
      end: (attributes, error, exception) =>
        void this.spans.push({
          ...this.#blank,
          ...{ spanId, parentSpanId, name, startNs, endNs: nanos(this.now) },
          attributes: Attributes.of(attributes),
          statusCode: error === undefined ? STATUS.unset : STATUS.error,
          statusMessage: error ?? "",
          events: exception ? [exceptionEvent(exception, this.now)] : [],
        }),
    };
  }
}
