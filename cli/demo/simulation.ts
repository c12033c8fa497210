import { setTimeout as sleep } from "node:timers/promises";
import type { Pipeline } from "../../collector/pipeline.ts";
import { record } from "./run-spans.ts";
import type { Script } from "./script.ts";
import type { Tape } from "./span-recorder.ts";
import { liveTraffic, type Performance, trials } from "./traffic.ts";

const BATCH_RUNS = 250;
const TICK_MS = 500;

/** Feeds the story to a collector: the past day at once, and then the present as it passes. */
export class Simulation {
  readonly #pipeline: Pipeline;
  readonly #epoch = Date.now();
  readonly #traffic = liveTraffic();
  #next = this.#traffic.next().value;
  /** Recorded runs that have not been sent, since by the real clock they may not have ended yet. */
  #underWay: Tape[] = [];

  constructor(pipeline: Pipeline) {
    this.#pipeline = pipeline;
  }

  /** Resolves with the number of runs once they are stored and labelled. */
  async playHistory(stop: AbortSignal): Promise<number> {
    let runs = 0;
    for (const performance of [...this.#due(), ...trials()]) {
      if (this.#underWay.push(record(performance, this.#epoch)) < BATCH_RUNS) continue;
      if (stop.aborted) return runs;
      runs += await this.#sendEnded();
      // One batch is analysed while the next is written. The last flush reports whatever goes wrong.
      this.#pipeline.flush(false).catch(() => {});
    }
    runs += await this.#sendEnded();
    await this.#pipeline.flush(true);
    return runs;
  }

  /** `playLive` is offered each script as it falls due, and those that it declines are recorded. */
  async playPresent(playLive: (script: Script) => boolean, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      for (const performance of this.#due()) {
        // What fell due while the machine slept is backdated, instead of all starting at once.
        const isOnTime = Date.now() - this.#startOf(performance) < 60_000;
        if (!(isOnTime && playLive(performance.script))) this.#underWay.push(record(performance, this.#epoch));
      }
      await this.#sendEnded();
      await sleep(TICK_MS);
    }
  }

  #startOf({ minutesAgo }: Performance): number {
    return this.#epoch - minutesAgo * 60_000;
  }

  *#due(): Generator<Performance> {
    while (this.#startOf(this.#next) <= Date.now()) {
      yield this.#next;
      this.#next = this.#traffic.next().value;
    }
  }

  async #sendEnded(): Promise<number> {
    const now = Date.now();
    const ended = this.#underWay.filter((tape) => tape.now <= now);
    this.#underWay = this.#underWay.filter((tape) => tape.now > now);
    for (let first = 0; first < ended.length; first += BATCH_RUNS)
      await this.#pipeline.accept(ended.slice(first, first + BATCH_RUNS).flatMap((tape) => tape.spans));
    return ended.length;
  }
}
