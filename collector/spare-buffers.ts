import { RowWriter } from "../src/store/row-binary/writer.ts";

const MOST_SPARE_BYTES = 24 * 2 ** 20;

/**
 * Buffers that serve request after request. V8 collects its whole heap for every 64 MB of fresh ones, and the system
 * must clear each of their pages.
 */
export class SpareBuffers {
  readonly #spare: RowWriter[] = [];

  /** Nothing may keep the writer's bytes once the task has ended. */
  async lend<Result>(task: (writer: RowWriter) => Promise<Result>): Promise<Result> {
    const writer = this.#spare.pop() ?? new RowWriter();
    try {
      return await task(writer);
    } finally {
      writer.clear();
      const bytes = this.#spare.reduce((sum, { capacity }) => sum + capacity, writer.capacity);
      if (bytes <= MOST_SPARE_BYTES) this.#spare.push(writer);
    }
  }
}
