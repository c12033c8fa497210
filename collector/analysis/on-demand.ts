import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "./dispatcher.ts";

/** Past this, the stored row is better than a page that does not open. */
const MAX_WAIT_MS = 2000;

/** Analyses a run because someone looks at it. Requests for a trace share the analysis that is under way. */
export class OnDemandAnalysis {
  readonly #dispatcher: Pick<Dispatcher, "submit">;
  readonly #underWay = new Map<string, Promise<boolean>>();

  constructor(dispatcher: Pick<Dispatcher, "submit">) {
    this.#dispatcher = dispatcher;
  }

  /** Returns whether the run's row is new. It is not if that failed or takes long, as it does for a large trace. */
  refresh(traceId: string, runId: string): Promise<boolean> {
    const analysis = this.#underWay.get(traceId) ?? this.#start(traceId, runId);
    return Promise.race([analysis, sleep(MAX_WAIT_MS, false, { ref: false })]);
  }

  #start(traceId: string, runId: string): Promise<boolean> {
    let isDone = false;
    const analysis = this.#dispatcher
      .submit([{ traceId, change: { runIds: [runId] } }], (done) => {
        isDone = done.length > 0;
      })
      // The background loops meet the same fault, and report it.
      .catch(() => {})
      .then(() => {
        this.#underWay.delete(traceId);
        return isDone;
      });
    this.#underWay.set(traceId, analysis);
    return analysis;
  }
}
