import type { Exception } from "../runs/finding.ts";
import { applicationFrames, parseStackTrace, type StackFrame } from "./stack-trace.ts";

export interface ExceptionDetail extends Exception {
  /** The application's innermost frames. */
  frames: Pick<StackFrame, "function" | "file" | "line">[];
}

const MAX_FRAMES = 10;

/** Separates the exception from the rest of a finding's stored evidence. */
export function splitEvidence({ exception, ...evidence }: Record<string, unknown>): {
  evidence: Record<string, unknown>;
  exception: ExceptionDetail | null;
} {
  if (!exception) return { evidence, exception: null };
  const stored = exception as Exception;
  const frames = applicationFrames(parseStackTrace(stored.stack))
    .slice(0, MAX_FRAMES)
    .map(({ function: name, file, line }) => ({ function: name, file, line }));
  return { evidence, exception: { ...stored, frames } };
}
