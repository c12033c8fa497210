/** Remembers the runs that a framework left unfinished, so that the call that resumes one continues the same run. */
import type { Attributes } from "@opentelemetry/api";
import { BoundedMultiMap } from "../loops/bounded-multimap.ts";
import type { Approval } from "../steps/approval.ts";
import type { Parent } from "../tracing/span.ts";
import { MAX_STEPS } from "./step.ts";

export interface Pause {
  /** The ids of the agent's span. The span itself is not kept. */
  span: Parent;
  parent: Parent | undefined;
  stepAttributes: Attributes | undefined;
  approvals: Approval[];
}

const pauses = new BoundedMultiMap<Pause>(MAX_STEPS);

export function rememberPause(key: string, pause: Pause): void {
  // An approval that is still open after a resumption is reported again.
  for (const known of pauses.get(key)) if (known.span.traceId === pause.span.traceId) pauses.remove(key, known);
  pauses.add(key, pause);
}

/** Some servers give every tool call the same id. A key that several runs wait on therefore resumes none of them. */
export function takePause(key: string): Pause | undefined {
  const found = [...pauses.get(key)];
  for (const pause of found) pauses.remove(key, pause);
  return found.length === 1 ? found[0] : undefined;
}
