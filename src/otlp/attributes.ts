import { type Layout, layoutOf } from "./layout.ts";

/** Text as a string or as UTF-8. Large values stay slices of the request until something needs their characters. */
export type Text = string | Buffer;

export const asString = (text: Text): string => (typeof text === "string" ? text : text.toString());

/** `undefined` for text that is not JSON, such as a value that its sender cut short. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Attributes in their stored form: every value is text, and arrays and maps are JSON. A new request and a record from
 * the database therefore read the same, and so do `"42"` and `42`.
 */
export class Attributes extends Map<string, Text> {
  #layout: Layout | undefined;

  static of(values: Record<string, unknown>): Attributes {
    const attributes = new Attributes();
    for (const [key, value] of Object.entries(values)) {
      if (value === undefined || value === null) continue;
      attributes.set(key, typeof value === "object" ? JSON.stringify(value) : String(value));
    }
    return attributes;
  }

  get layout(): Layout {
    // Removing a key forgets the layout, so one of the right length has had no key added either.
    if (this.#layout?.length !== this.size) this.#layout = layoutOf([...this.keys()]);
    return this.#layout;
  }

  override delete(key: string): boolean {
    this.#layout = undefined;
    return super.delete(key);
  }

  override clear(): void {
    this.#layout = undefined;
    super.clear();
  }

  text(key: string): string | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : asString(value);
  }

  number(key: string): number | undefined {
    const text = this.text(key);
    const value = text?.trim() ? Number(text) : Number.NaN;
    return Number.isFinite(value) ? value : undefined;
  }

  boolean(key: string): boolean | undefined {
    const text = this.text(key)?.toLowerCase();
    return text === "true" ? true : text === "false" ? false : undefined;
  }

  json(key: string): unknown {
    const text = this.text(key);
    return text === undefined ? undefined : parseJson(text);
  }
}
