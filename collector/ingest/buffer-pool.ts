import { RowWriter } from "../../src/store/row-binary/writer.ts";

/** Lent ones count too, since a slow sender holds a whole buffer and is charged only for what it has sent. */
const MOST_KEPT_BYTES = 24 * 2 ** 20;

/**
 * Buffers that serve request after request. V8 collects its whole heap for every 64 MB of fresh ones, and the system
 * must clear each of their pages.
 */
export class BufferPool {
  readonly #spare: RowWriter[] = [];
  #keptBytes = 0;

  /** Nothing may keep the writer's bytes once the task has ended. */
  async use<Result>(task: (writer: RowWriter) => Promise<Result>): Promise<Result> {
    const spare = this.#spare.pop();
    const counted = spare?.capacity ?? 0;
    const writer = spare ?? new RowWriter();
    try {
      return await task(writer);
    } finally {
      writer.clear();
      this.#keptBytes -= counted;
      if (this.#keptBytes + writer.capacity <= MOST_KEPT_BYTES) {
        this.#keptBytes += writer.capacity;
        this.#spare.push(writer);
      }
    }
  }
}
