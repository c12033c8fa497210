/**
 * The entry point of this folder. `Redactor` changes a record in place before it is written to disk. Each text in the
 * record passes through four stages:
 *
 * 1. Drop it, if it is content and the operator has turned content off (settings.ts).
 * 2. Replace each inline image or file with its type, size and hash (blobs.ts).
 * 3. Mask secrets (contract/masking.ts), personal data (personal-data.ts) and the operator's own patterns. A fast
 *    search first rules out the texts that cannot match (scanner.ts).
 * 4. Truncate it, if it is over the size limit.
 *
 *     new Redactor(redactionSchema.parse({ personal_data: ["email"] })).redact(record)
 */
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
/** Names and resource attributes have a lower limit, because they are repeated in many rows. */
export const MAX_NAME = 4096;
const MAX_RESOURCE_ATTRIBUTES = 256;

/** Matches the attributes whose whole value is a credential, such as recorded HTTP headers. */
const SECRET_KEY = /(?:^|[._-])(?:authorization|api[-_]?key|cookie|password|secret|access_token)$/i;
const isSecretKey = memoizeByName((key) => SECRET_KEY.test(key));

/** Masks secrets, replaces blobs and limits sizes in a record. */
export class Redactor {
  readonly #settings: Redaction;
  readonly #rules: MaskRule[];
  /** There is no scanner if some rule has no usable hints. The rules then run on every text. */
  readonly #scanner: Scanner | undefined;
  readonly #redacted = new WeakSet<Attributes | Scope>();

  constructor(settings: Redaction) {
    this.#settings = settings;
    this.#rules = [
      ...(settings.secrets ? SECRET_RULES : []),
      ...Object.values(PERSONAL_DATA).filter((rule) => settings.personal_data.some((name) => name === rule.name)),
      // `mask` keeps a pattern's first group. An empty group goes first, so that the operator's whole match is masked.
      ...Object.entries(settings.patterns).map(([name, source]) => ({
        name,
        pattern: new RegExp(`()(?:${source})`, "g"),
        hints: [],
      })),
    ];
    this.#scanner = Scanner.of(this.#rules);
  }

  redact(record: TelemetryRecord): void {
    this.#redactResourceAndScope(record.resource, record.scope);
    this.#redactAttributes(record.attributes, MAX_VALUE);
    if (record.signal === "log") {
      record.body = this.#settings.content === "drop" ? "" : this.#redactText(record.body, MAX_VALUE);
      record.eventName = this.#redactName(record.eventName);
      record.severityText = this.#redactName(record.severityText);
      return;
    }
    record.name = this.#redactName(record.name);
    record.traceState = this.#redactName(record.traceState);
    record.statusMessage = asString(this.#redactText(record.statusMessage, MAX_VALUE));
    for (const link of record.links) this.#redactAttributes(link.attributes, MAX_VALUE);
    for (const event of record.events) {
      event.name = this.#redactName(event.name);
      if (this.#settings.content === "drop" && event.name !== "exception") event.attributes.clear();
      this.#redactAttributes(event.attributes, MAX_VALUE);
    }
  }

  #redactResourceAndScope(resource: Attributes, scope: Scope): void {
    if (!this.#redacted.has(resource)) {
      for (const key of [...resource.keys()].slice(MAX_RESOURCE_ATTRIBUTES)) resource.delete(key);
      this.#redactAttributes(resource, MAX_NAME);
      this.#redacted.add(resource);
    }
    if (!this.#redacted.has(scope)) {
      Object.assign(scope, { name: this.#redactName(scope.name), version: this.#redactName(scope.version) });
      this.#redacted.add(scope);
    }
  }

  #redactAttributes(attributes: Attributes, limit: number): void {
    const { content, secrets } = this.#settings;
    attributes.forEach((value, key) => {
      if (key.length > MAX_NAME || (content === "drop" && isContent(key))) {
        attributes.delete(key);
        return;
      }
      const safe = secrets && isSecretKey(key) ? "[masked:key]" : this.#redactText(value, limit);
      if (safe !== value) attributes.set(key, safe);
    });
  }

  #redactName(name: string): string {
    return asString(this.#redactText(name, MAX_NAME));
  }

  #redactText(original: Text, limit: number): Text {
    let text = original;
    if (text.length >= MIN_BLOB && probeForBlob(text) !== -1) text = textOf(replaceBlobs(asString(text)));
    if (this.#scanner?.mayMatch(text) ?? true) text = textOf(mask(asString(text), this.#rules));
    if (text.length <= limit) return text;
    return `${asString(text).slice(0, limit).toWellFormed()}[cut: ${text.length} characters in all]`;
  }
}
