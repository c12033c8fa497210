import { hash } from "node:crypto";

/** The first `length` hex digits of a SHA-256. */
export const shortHash = (text: string, length: number): string => hash("sha256", text).slice(0, length);
