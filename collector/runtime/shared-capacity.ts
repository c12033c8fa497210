/**
 * Divides a number of bytes between projects, as a network switch divides its buffer between ports. A project may take
 * two thirds of what the others leave, so there is room for the next one however many are flooding, and an idle project
 * reserves nothing.
 */
const PART_OF_WHAT_IS_LEFT = 2 / 3;

export class SharedCapacity {
  readonly total: number;
  #projects = 0;
  #used = 0;

  constructor(total: number) {
    this.total = total;
  }

  get used(): number {
    return this.#used;
  }

  get isShared(): boolean {
    return this.#projects > 1;
  }

  /** Counts bytes that belong to no quota. */
  add(bytes: number): void {
    this.#used += bytes;
  }

  /** Adds a project. `share` is the most that it may take of the total, and replaces the rule above. */
  quota(share?: number): Quota {
    this.#projects++;
    return new Quota(this, share);
  }
}

/** One project's part of a capacity. */
export class Quota {
  readonly capacity: SharedCapacity;
  readonly #share: number | undefined;
  #used = 0;

  constructor(capacity: SharedCapacity, share: number | undefined) {
    this.capacity = capacity;
    this.#share = share;
  }

  get used(): number {
    return this.#used;
  }

  /** Whether the project may take all of the capacity. */
  get isWhole(): boolean {
    return !this.capacity.isShared && (this.#share ?? 1) === 1;
  }

  /** The most that the project may hold now. It falls as the other projects fill the capacity. */
  get limit(): number {
    const { total, used, isShared } = this.capacity;
    const left = Math.max(0, total - (used - this.#used));
    if (this.#share !== undefined) return Math.min(Math.floor(this.#share * total), left);
    return isShared ? Math.floor(left * PART_OF_WHAT_IS_LEFT) : left;
  }

  /** A negative number gives bytes back. */
  add(bytes: number): void {
    this.#used += bytes;
    this.capacity.add(bytes);
  }
}
