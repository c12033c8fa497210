import { RowWriter } from "../../src/store/row-binary/writer.ts";

/**
 * Buffers in use count too, because a slow sender holds a whole buffer while the memory budget counts only its bytes.
 */
const MAX_POOLED_BYTES = 24 * 2 ** 20;

/**
 * Reuses buffers between requests. V8 runs a full garbage collection for every 64 MB of new buffers, and the kernel
 * must zero each of their pages.
 */
export class BufferPool {
  readonly #free: RowWriter[] = [];
  #pooledBytes = 0;

  /** Nothing may keep the writer's bytes once the task has ended. */
  async use<Result>(task: (writer: RowWriter) => Promise<Result>): Promise<Result> {
    const reused = this.#free.pop();
    const counted = reused?.capacity ?? 0;
    const writer = reused ?? new RowWriter();
    try {
      return await task(writer);
    } finally {
      writer.clear();
      this.#pooledBytes -= counted;
      if (this.#pooledBytes + writer.capacity <= MAX_POOLED_BYTES) {
        this.#pooledBytes += writer.capacity;
        this.#free.push(writer);
      }
    }
  }
}
