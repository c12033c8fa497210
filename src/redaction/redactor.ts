import { isContent } from "../contract/content.ts";
import { type MaskRule, mask, SECRET_RULES } from "../contract/masking.ts";
import { memoizeByName } from "../contract/memoize.ts";
import { type Attributes, asString, type Text } from "../otlp/attributes.ts";
import type { Scope, TelemetryRecord } from "../otlp/record.ts";
import { textOf } from "../otlp/values.ts";
import { MIN_BLOB, probeForBlob, replaceBlobs } from "./blobs.ts";
import { PERSONAL_DATA } from "./personal-data.ts";
import { Scanner } from "./scanner.ts";
import type { Redaction } from "./settings.ts";

export const MAX_VALUE = 16 * 2 ** 20;
/** Names and resources are repeated in many rows. */
export const MAX_NAME = 4096;
const MAX_RESOURCE_ATTRIBUTES = 256;

/** Recorded headers and the like, whose whole value is a credential. */
const SECRET_KEY = /(?:^|[._-])(?:authorization|api[-_]?key|cookie|password|secret|access_token)$/i;
const isSecretKey = memoizeByName((key) => SECRET_KEY.test(key));

/** Changes a record in place to what may reach the disk: secrets masked, blobs replaced, sizes bounded. */
export class Redactor {
  readonly #settings: Redaction;
  readonly #rules: MaskRule[];
  /** Absent when a rule cannot be found by hints, and so must see every text. */
  readonly #scanner: Scanner | undefined;
  readonly #done = new WeakSet<Attributes | Scope>();

  constructor(settings: Redaction) {
    this.#settings = settings;
    this.#rules = [
      ...(settings.secrets ? SECRET_RULES : []),
      ...Object.values(PERSONAL_DATA).filter((rule) => settings.personal_data.some((name) => name === rule.name)),
      // The empty group comes first, so that a group of the operator's is not taken for a part to keep.
      ...Object.entries(settings.patterns).map(([name, source]) => ({
        name,
        pattern: new RegExp(`()(?:${source})`, "g"),
        hints: [],
      })),
    ];
    this.#scanner = Scanner.of(this.#rules);
  }

  redact(record: TelemetryRecord): void {
    this.#origin(record.resource, record.scope);
    this.#attributes(record.attributes, MAX_VALUE);
    if (record.signal === "log") {
      record.body = this.#settings.content === "drop" ? "" : this.#text(record.body, MAX_VALUE);
      record.eventName = this.#name(record.eventName);
      record.severityText = this.#name(record.severityText);
      return;
    }
    record.name = this.#name(record.name);
    record.traceState = this.#name(record.traceState);
    record.statusMessage = asString(this.#text(record.statusMessage, MAX_VALUE));
    for (const link of record.links) this.#attributes(link.attributes, MAX_VALUE);
    for (const event of record.events) {
      event.name = this.#name(event.name);
      if (this.#settings.content === "drop" && event.name !== "exception") event.attributes.clear();
      this.#attributes(event.attributes, MAX_VALUE);
    }
  }

  #origin(resource: Attributes, scope: Scope): void {
    if (!this.#done.has(resource)) {
      for (const key of [...resource.keys()].slice(MAX_RESOURCE_ATTRIBUTES)) resource.delete(key);
      this.#attributes(resource, MAX_NAME);
      this.#done.add(resource);
    }
    if (!this.#done.has(scope)) {
      Object.assign(scope, { name: this.#name(scope.name), version: this.#name(scope.version) });
      this.#done.add(scope);
    }
  }

  #attributes(attributes: Attributes, limit: number): void {
    const { content, secrets } = this.#settings;
    attributes.forEach((value, key) => {
      if (key.length > MAX_NAME || (content === "drop" && isContent(key))) {
        attributes.delete(key);
        return;
      }
      const safe = secrets && isSecretKey(key) ? "[masked:key]" : this.#text(value, limit);
      if (safe !== value) attributes.set(key, safe);
    });
  }

  #name(name: string): string {
    return asString(this.#text(name, MAX_NAME));
  }

  #text(original: Text, limit: number): Text {
    let text = original;
    if (text.length >= MIN_BLOB && probeForBlob(text) !== -1) text = textOf(replaceBlobs(asString(text)));
    if (this.#scanner?.finds(text) ?? true) text = textOf(mask(asString(text), this.#rules));
    if (text.length <= limit) return text;
    return `${asString(text).slice(0, limit).toWellFormed()}[cut: ${text.length} characters in all]`;
  }
}
