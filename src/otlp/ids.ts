import { RecordError } from "./batch.ts";

export const TRACE_ID_LENGTH = 32;
export const SPAN_ID_LENGTH = 16;

const ZEROS = /^0*$/;

/** The hex id if it is valid, else `""`. */
export const optionalId = (hex: string, length: number): string =>
  hex.length === length && (hex[0] !== "0" || !ZEROS.test(hex)) ? hex : "";

export function requiredId(hex: string, length: number, name: string): string {
  if (optionalId(hex, length) === "") throw new RecordError(`the ${name} must be ${length / 2} bytes, not all zero`);
  return hex;
}
