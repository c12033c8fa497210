import { crc32 } from "node:zlib";

/**
 * A segment is a signature with the format's version, then frames. A frame is a marker, its payload's length and
 * CRC-32 (little-endian), and the payload. The marker lets a reader find the next frame after a damaged one.
 */
export const FORMAT_VERSION = 3;
const SIGNATURE = Buffer.from("RUNLIGHT-SPOOL\n");
const MARKER = Buffer.from([0xff, 0x52, 0x4c, 0xfe]);
const FRAME_HEAD = MARKER.length + 8;

export const SEGMENT_HEAD = Buffer.concat([SIGNATURE, Buffer.from([FORMAT_VERSION])]);

/** The segment was written by a later release. */
export class SpoolVersionError extends Error {}

export function frame(payload: Buffer): [head: Buffer, payload: Buffer] {
  const head = Buffer.alloc(FRAME_HEAD);
  MARKER.copy(head);
  head.writeUInt32LE(payload.length, MARKER.length);
  head.writeUInt32LE(crc32(payload), MARKER.length + 4);
  return [head, payload];
}

export const lengthOf = (parts: Buffer[]): number => parts.reduce((sum, part) => sum + part.length, 0);

export interface SegmentContent {
  payloads: Buffer[];
  /** Bytes that are in no whole frame. At the very end they are a write that was never acknowledged. */
  damagedBytes: number;
}

export function checkVersion(head: Buffer): void {
  const version = head.subarray(0, SIGNATURE.length).equals(SIGNATURE) ? head[SIGNATURE.length] : undefined;
  if (version !== undefined && version > FORMAT_VERSION) {
    throw new SpoolVersionError(
      `the spool has format version ${version}, and this release knows ${FORMAT_VERSION}: upgrade Runlight`,
    );
  }
}

export function parseSegment(bytes: Buffer): SegmentContent {
  const payloads: Buffer[] = [];
  let wholeBytes = Math.min(SEGMENT_HEAD.length, bytes.length);
  for (let at = bytes.indexOf(MARKER); at !== -1 && at + FRAME_HEAD <= bytes.length; at = bytes.indexOf(MARKER, at)) {
    const end = at + FRAME_HEAD + bytes.readUInt32LE(at + MARKER.length);
    const payload = bytes.subarray(at + FRAME_HEAD, end);
    if (end <= bytes.length && payload.length > 0 && crc32(payload) === bytes.readUInt32LE(at + MARKER.length + 4)) {
      payloads.push(payload);
      wholeBytes += end - at;
      at = end;
    } else {
      at++;
    }
  }
  return { payloads, damagedBytes: Math.max(0, bytes.length - wholeBytes) };
}
