import { type Quota, SharedCapacity } from "../runtime/shared-capacity.ts";
import { ApiError } from "./api-error.ts";

export const MAX_REQUEST_BYTES = 64 * 2 ** 20;
/** For all projects together. One project's two thirds of this hold the largest request. */
export const MAX_BYTES_IN_FLIGHT = 96 * 2 ** 20;

/** Bounds the bytes of a project's requests that are being handled, counted after decompression. */
export class MemoryBudget {
  readonly #quota: Quota;

  constructor(capacity = new SharedCapacity(MAX_BYTES_IN_FLIGHT)) {
    this.#quota = capacity.quota();
  }

  /** Runs a request's handler, which calls `reserve` as its bytes arrive. They are released when it ends. */
  async track<Result>(task: (reserve: (bytes: number) => void) => Promise<Result>): Promise<Result> {
    let held = 0;
    const reserve = (bytes: number) => {
      if (held + bytes > MAX_REQUEST_BYTES) throw tooLarge();
      if (bytes > 0 && this.#quota.used + bytes > this.#quota.limit)
        throw new ApiError(503, "the collector is busy with other requests");
      held += bytes;
      this.#quota.add(bytes);
    };
    try {
      return await task(reserve);
    } finally {
      this.#quota.add(-held);
    }
  }
}

export const tooLarge = (): ApiError =>
  new ApiError(413, `the request is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB: send smaller batches`);
