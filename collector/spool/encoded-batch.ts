import type { BatchSummary } from "../../src/store/batch-summary.ts";
import type { Insert } from "../../src/store/database.ts";
import { RowWriter } from "../../src/store/row-binary/writer.ts";

/**
 * One request's records as the spool keeps them: data that is ready to insert, and the traces that it changes. Its
 * layout is part of the spool's format. It ends with the manifest as JSON and two numbers (32 bits each, little-endian):
 * the length of the header and that of the manifest.
 *
 * - Versions 2 and 3 have no header. They hold a Native block, and then the batch summary, at the offsets in the manifest.
 * - In version 3, a batch whose records are already stored can consist of its manifest alone.
 * - Version 1 holds the header and the rows of a `RowBinaryWithNamesAndTypes` stream, and no summary.
 */
export interface EncodedBatch {
  manifest: Manifest;
  header: Buffer;
  data: Buffer;
  summary?: BatchSummary;
}

export type Range = [start: number, end: number];

export interface Manifest {
  records: number;
  /** When the batch arrived, in epoch milliseconds. Versions 1 and 2 lack it. */
  receivedAt?: number;
  /** Each trace id, and whether this batch may hold the trace's root span. */
  traces: [id: string, rooted: boolean][];
  /** The traces in which an agent or a declared run has ended, such as one of a batch job's many. */
  partsEnded?: string[];
  /** Byte ranges within the payload. In version 2, the observations can be the block's last column. */
  places?: { block: Range; entries: Range; observations: Range };
}

export function parseBatch(payload: Buffer): EncodedBatch {
  const manifestEnd = payload.length - 8;
  const header = payload.subarray(0, payload.readUInt32LE(manifestEnd));
  const manifestStart = manifestEnd - payload.readUInt32LE(manifestEnd + 4);
  const manifest: Manifest = JSON.parse(payload.toString("utf8", manifestStart, manifestEnd));
  if (!manifest.places) return { manifest, header, data: payload.subarray(header.length, manifestStart) };
  const { block, entries, observations } = manifest.places;
  const summary = { entries: payload.subarray(...entries), observations: payload.subarray(...observations) };
  return { manifest, header, data: payload.subarray(...block), summary };
}

/** Appends the manifest and the two lengths, and returns the whole payload. */
export function endBatch(out: RowWriter, manifest: Manifest): Buffer {
  const json = Buffer.from(JSON.stringify(manifest));
  out.raw(json);
  out.uint32(0);
  out.uint32(json.length);
  return out.bytes();
}

/** The payload that replaces stored batches in the spool. It has no records, and names the traces to analyse. */
export function withoutRecords(batches: EncodedBatch[]): Buffer {
  const manifests = batches.map(({ manifest }) => manifest);
  const rooted = new Map<string, boolean>();
  for (const { traces } of manifests) for (const [id, hasRoot] of traces) rooted.set(id, hasRoot || !!rooted.get(id));
  return endBatch(new RowWriter(), {
    records: 0,
    receivedAt: firstArrivalIn(batches),
    traces: [...rooted],
    partsEnded: [...new Set(manifests.flatMap(({ partsEnded = [] }) => partsEnded))],
  });
}

/** In epoch milliseconds. It is 0 for the versions that do not record it. */
export const firstArrivalIn = (batches: EncodedBatch[]): number =>
  batches.reduce((first, { manifest }) => Math.min(first, manifest.receivedAt ?? 0), Date.now());

/** All batches of one segment have the same format version. */
export function insertOf(batches: EncodedBatch[]): Insert {
  // ClickHouse refuses a block without rows.
  const chunks = batches.flatMap(({ manifest, data }) => (manifest.records > 0 ? [data] : []));
  const header = batches[0]?.header;
  return header?.length
    ? { format: "RowBinaryWithNamesAndTypes", chunks: [header, ...chunks] }
    : { format: "Native", chunks };
}
