/**
 * OTLP in another envelope: `{batches}` from Tempo's /api/traces and Grafana's download, `{trace}` from Tempo's
 * /api/v2/traces, and `{result}` from Jaeger's /api/v3/traces.
 */
import { asObject } from "../../../src/dialects/content/json.ts";
import { decodeParsedJson } from "../../../src/otlp/decode-json.ts";
import { toMicrosecond } from "./fields.ts";
import { type Format, readingOf } from "./format.ts";
import { restoreFields } from "./span-tags.ts";

export const tempo: Format = {
  read(value) {
    const trace = asObject(value.trace ?? value.result ?? value);
    const resourceSpans = trace.batches ?? trace.resourceSpans;
    if (!resourceSpans) return undefined;
    const batch = decodeParsedJson("span", { resourceSpans });
    for (const span of batch.records) {
      if (span.signal !== "span") continue;
      restoreFields(span);
      [span.startNs, span.endNs] = [withoutFloatError(span.startNs), withoutFloatError(span.endNs)];
    }
    if (value.status === "PARTIAL")
      batch.reasons.push("Tempo returned only a part of this trace, so steps are missing");
    return readingOf(batch);
  },
};

/** Grafana works a time out as a float, and writes either that or its shortest digits. */
function withoutFloatError(time: bigint): bigint {
  const float = Number(time);
  return BigInt(float) === time || String(float) === String(time) ? toMicrosecond(time) : time;
}
