import type { Prices } from "../../src/pricing/prices.ts";
import { describeSpan, type OtherSpans, type SpanDetail } from "../../src/reports/span-detail.ts";
import { nodesByRun } from "../../src/runs/assemble.ts";
import { runMetadataOf } from "../../src/runs/metadata.ts";
import { placeOtherSpans, type SpanChoice } from "../../src/runs/other-spans.ts";
import { workNodesOf } from "../../src/runs/partition.ts";
import { stepsOf } from "../../src/runs/steps.ts";
import type { Database } from "../../src/store/database.ts";
import { loadRecords } from "../../src/store/records.ts";
import { lastArrival, observationsOf, type ReadTrace } from "./assembly.ts";

/** The spans are chosen by their observations, so only the chosen ones are loaded in full. */
export async function loadOtherSpans(
  database: Database,
  trace: ReadTrace,
  { runId, prices, ...choice }: SpanChoice & { runId: string; prices: Prices },
): Promise<OtherSpans | undefined> {
  if (trace.page?.hasRun(runId) === false) return undefined;
  const nodes = nodesByRun(trace.id, observationsOf(trace), lastArrival(trace)).get(runId);
  if (!nodes) return undefined;
  const workNodes = workNodesOf(nodes);
  const { spans, total } = placeOtherSpans(nodes, stepsOf(nodes, runMetadataOf(nodes, workNodes), prices), choice);

  const placed = new Map(spans.map((span) => [span.node.observation.id, span]));
  const wanted = trace.records.filter(({ recordId }) => placed.has(recordId));
  const details = new Map<string, SpanDetail>();
  for await (const [{ recordId }, record] of loadRecords(database, wanted)) {
    const span = placed.get(recordId);
    if (span && record.signal === "span") details.set(recordId, describeSpan(span, record, workNodes[0]?.start ?? 0));
  }
  return { spans: [...placed.keys()].flatMap((id) => details.get(id) ?? []), total };
}
