/** Lets steps that are under way together finish in their recorded order, without their recorded waits. */
export class Turnstile {
  readonly #waiting: { endedAt: number; release(): void }[] = [];

  pass({ endedAt }: { endedAt: number }): Promise<void> {
    return new Promise((release) => {
      if (this.#waiting.push({ endedAt, release }) === 1) this.#turn();
    });
  }

  #turn(): void {
    setImmediate(() => {
      this.#waiting.sort((a, b) => a.endedAt - b.endedAt);
      this.#waiting.shift()?.release();
      if (this.#waiting.length > 0) this.#turn();
    });
  }
}
