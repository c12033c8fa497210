/** Services whose telemetry is incomplete, so that the Senders page has something to explain. */
import { Attributes } from "../../src/otlp/attributes.ts";
import { blankSpan, type Scope, SPAN_KIND, type SpanRecord } from "../../src/otlp/record.ts";
import { Random } from "./random.ts";

interface OtherSender {
  service: string;
  scope: Scope;
  spans: number;
  name: string;
  kind: number;
  attributes(random: Random): Record<string, unknown>;
}

const HOUR_MS = 3_600_000;

const tokens = (random: Random, median: number): number => Math.round(random.logNormal(median));

const SENDERS: OtherSender[] = [
  {
    service: "checkout",
    scope: { name: "checkout.assistant", version: "3.1.0" },
    spans: 412,
    name: "suggest_gift_note",
    kind: SPAN_KIND.client,
    attributes: (random) => ({
      "assistant.model": "gpt-4o-mini",
      "assistant.tokens_in": tokens(random, 600),
      "assistant.tokens_out": tokens(random, 40),
    }),
  },
  {
    service: "checkout",
    scope: { name: "opentelemetry.instrumentation.flask", version: "0.60b0" },
    spans: 150,
    name: "POST /cart",
    kind: SPAN_KIND.server,
    attributes: () => ({ "http.request.method": "POST", "http.route": "/cart", "http.response.status_code": 200 }),
  },
  {
    service: "ticket-tagger",
    scope: { name: "opentelemetry.instrumentation.openai_v2", version: "" },
    spans: 12,
    name: "chat gpt-4o-mini",
    kind: SPAN_KIND.client,
    attributes: (random) => ({
      "gen_ai.operation.name": "chat",
      "gen_ai.system": "openai",
      "gen_ai.request.model": "gpt-4o-mini",
      "gen_ai.response.finish_reasons": ["stop"],
      "gen_ai.usage.input_tokens": tokens(random, 1800),
      "gen_ai.usage.output_tokens": tokens(random, 12),
    }),
  },
];

/** One span for each trace, spread over the hour before `now`. They are in staging, so no objective counts them. */
export function otherSenderSpans(now: number): SpanRecord[] {
  const random = new Random(11);
  return SENDERS.flatMap(({ service, scope, spans, name, kind, attributes }) => {
    const resource = Attributes.of({ "service.name": service, "deployment.environment.name": "staging" });
    return Array.from({ length: spans }, (_, index) => {
      const end = Math.round(now - (HOUR_MS * (index + 1)) / spans);
      return {
        ...blankSpan(resource, scope),
        ...{ traceId: random.hex(32), spanId: random.hex(16), name, kind },
        startNs: BigInt(end - Math.round(random.logNormal(700))) * 1_000_000n,
        endNs: BigInt(end) * 1_000_000n,
        attributes: Attributes.of(attributes(random)),
      };
    });
  });
}
