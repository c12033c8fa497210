import { useLayoutEffect, useState } from "preact/hooks";

/** Global state. A component that calls `use` renders again when the value changes. */
export class Store<Value> {
  #value: Value;
  readonly #listeners = new Set<(value: Value) => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  use(): Value {
    const [, listener] = useState(this.#value);
    useLayoutEffect(() => {
      this.#listeners.add(listener);
      return () => void this.#listeners.delete(listener);
    }, []);
    return this.#value;
  }
}
