/** Completes concurrent steps in the order in which they ended in the recording, without the recorded delays. */
export class CompletionQueue {
  readonly #waiting: { endedAt: number; release(): void }[] = [];

  waitForTurn({ endedAt }: { endedAt: number }): Promise<void> {
    return new Promise((release) => {
      if (this.#waiting.push({ endedAt, release }) === 1) this.#releaseNext();
    });
  }

  #releaseNext(): void {
    setImmediate(() => {
      this.#waiting.sort((a, b) => a.endedAt - b.endedAt);
      this.#waiting.shift()?.release();
      if (this.#waiting.length > 0) this.#releaseNext();
    });
  }
}
