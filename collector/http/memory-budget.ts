import { ApiError } from "./api-error.ts";

export const MAX_REQUEST_BYTES = 64 * 2 ** 20;
const MAX_BYTES_IN_FLIGHT = 96 * 2 ** 20;

/** Bounds the bytes of all the requests being handled, counted after decompression. */
export class MemoryBudget {
  #inFlight = 0;

  /** Runs a request's handler, which calls `reserve` as its bytes arrive. They are released when it ends. */
  async track<Result>(task: (reserve: (bytes: number) => void) => Promise<Result>): Promise<Result> {
    let held = 0;
    const reserve = (bytes: number) => {
      if (held + bytes > MAX_REQUEST_BYTES) throw tooLarge();
      if (this.#inFlight + bytes > MAX_BYTES_IN_FLIGHT)
        throw new ApiError(503, "the collector is busy with other requests");
      held += bytes;
      this.#inFlight += bytes;
    };
    try {
      return await task(reserve);
    } finally {
      this.#inFlight -= held;
    }
  }
}

export const tooLarge = (): ApiError =>
  new ApiError(413, `the request is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB: send smaller batches`);
