import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { decode, type Encoding } from "../../src/otlp/decode.ts";
import type { Signal } from "../../src/otlp/record.ts";
import { exportResponse } from "../../src/otlp/responses.ts";
import type { Collector } from "../collector.ts";

export interface ExportRequest {
  signal: Signal | "metric";
  encoding: Encoding;
  body: Buffer;
  /** History from a file, which must not look like live traffic to the alerts. */
  imported?: boolean;
}

/** Takes one OTLP request, from any transport, and returns the body of its reply once the records are on disk. */
export async function receive({ pipeline, metrics }: Collector, request: ExportRequest): Promise<Buffer> {
  const { signal, encoding, body } = request;
  if (signal === "metric")
    return exportResponse(signal, encoding, 0, "Runlight stores traces and logs; metrics are not stored");

  const { records, rejected, reasons } = decode(signal, encoding, body);
  if (request.imported) {
    for (const { resource } of records) {
      if ((resource.text(RUNLIGHT.source) ?? "live") === "live") resource.set(RUNLIGHT.source, "import");
    }
  }
  const failed = await pipeline.accept(records);
  if (failed > 0) reasons.push(`${failed} could not be processed; the collector's --log-level debug shows why`);
  metrics.accepted.inc({ signal }, records.length - failed);
  metrics.rejected.inc({ signal }, rejected + failed);
  return exportResponse(signal, encoding, rejected + failed, reasons.join("; "));
}
