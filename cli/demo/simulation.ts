import { setTimeout as sleep } from "node:timers/promises";
import type { Pipeline } from "../../collector/pipeline.ts";
import { conversations } from "./conversations.ts";
import { otherSenderSpans } from "./other-senders.ts";
import { recordRun } from "./run-spans.ts";
import type { Script } from "./script.ts";
import type { SpanRecorder } from "./span-recorder.ts";
import { earlierTraffic, liveTraffic, type ScheduledRun, trials } from "./traffic.ts";

const BATCH_RUNS = 250;
const TICK_MS = 500;

/** Sends simulated runs to a collector: first the past day in bulk, and then new runs in real time. */
export class Simulation {
  readonly #pipeline: Pipeline;
  readonly #demoStartedAt = Date.now();
  readonly #traffic = liveTraffic();
  #next = this.#traffic.next().value;
  /** Runs that are recorded but not yet sent. A run is sent once its end time has passed on the real clock. */
  #unsent: SpanRecorder[] = [];

  constructor(pipeline: Pipeline) {
    this.#pipeline = pipeline;
  }

  /** Resolves with the number of runs once they are stored and labelled. */
  async sendHistory(stop: AbortSignal): Promise<number> {
    let runs = 0;
    for (const scheduled of [...earlierTraffic(), ...this.#due(), ...conversations(), ...trials()]) {
      if (this.#unsent.push(recordRun(scheduled, this.#demoStartedAt)) < BATCH_RUNS) continue;
      if (stop.aborted) return runs;
      runs += await this.#sendEnded();
      // One batch is analysed while the next is generated. The final flush reports any error.
      this.#pipeline.flush(false).catch(() => {});
    }
    runs += await this.#sendEnded();
    await this.#pipeline.receiver.accept(otherSenderSpans(this.#demoStartedAt));
    await this.#pipeline.flush(true);
    return runs;
  }

  /** Each script is offered to `startLive` when it is due. If that returns false, its spans are generated here. */
  async runInRealTime(startLive: (script: Script) => boolean, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      for (const scheduled of this.#due()) {
        // Runs that became due while the machine was asleep are backdated, so that they do not all start at once.
        const isOnTime = Date.now() - this.#startOf(scheduled) < 60_000;
        if (!(isOnTime && startLive(scheduled.script))) this.#unsent.push(recordRun(scheduled, this.#demoStartedAt));
      }
      await this.#sendEnded();
      await sleep(TICK_MS);
    }
  }

  #startOf({ minutesAgo }: ScheduledRun): number {
    return this.#demoStartedAt - minutesAgo * 60_000;
  }

  *#due(): Generator<ScheduledRun> {
    while (this.#startOf(this.#next) <= Date.now()) {
      yield this.#next;
      this.#next = this.#traffic.next().value;
    }
  }

  async #sendEnded(): Promise<number> {
    const now = Date.now();
    const ended = this.#unsent.filter((recorder) => recorder.now <= now);
    this.#unsent = this.#unsent.filter((recorder) => recorder.now > now);
    for (let first = 0; first < ended.length; first += BATCH_RUNS)
      await this.#pipeline.receiver.accept(
        ended.slice(first, first + BATCH_RUNS).flatMap((recorder) => recorder.spans),
      );
    return ended.length;
  }
}
