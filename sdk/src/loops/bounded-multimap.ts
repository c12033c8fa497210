/** A map with several values for each key. When it is full, it evicts the first value of the oldest key. */
export class BoundedMultiMap<Value> {
  readonly #values = new Map<string, Value[]>();
  readonly #capacity: number;
  #size = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get size(): number {
    return this.#size;
  }

  get(key: string): readonly Value[] {
    return this.#values.get(key) ?? [];
  }

  add(key: string, value: Value): void {
    if (!this.#values.get(key)?.push(value)) this.#values.set(key, [value]);
    if (++this.#size <= this.#capacity) return;
    const [oldest, [first]] = this.#values.entries().next().value as [string, [Value]];
    this.remove(oldest, first);
  }

  remove(key: string, value: Value): void {
    const values = this.#values.get(key);
    const index = values?.indexOf(value) ?? -1;
    if (!values || index < 0) return;
    values.splice(index, 1);
    this.#size--;
    if (values.length === 0) this.#values.delete(key);
  }
}
