/**
 * The entry point of this folder. `Redactor` changes a record in place before it is written to disk. Each text in the
 * record passes through four stages:
 *
 * 1. Drop it, if it is content and the operator has turned content off (settings.ts).
 * 2. Replace each inline image or file with its type, size and hash (blobs.ts).
 * 3. Mask secrets (contract/masking.ts), personal data (personal-data.ts) and the operator's own patterns.
 * 4. Truncate it, if it is over the size limit.
 *
 *     new Redactor(redactionSchema.parse({ personal_data: ["email"] })).redact(record)
 */
import { contentKeysOf, isContent } from "../contract/content.ts";
import { maskBytes, maskSecrets } from "../contract/masking.ts";
import { isSecretValue, MASKED_ATTRIBUTE, readAttributeKey } from "../contract/secret-attributes.ts";
import { type Attributes, asString, type Text } from "../otlp/attributes.ts";
import { type Layout, memoizeByLayout } from "../otlp/layout.ts";
import type { Scope, TelemetryRecord } from "../otlp/record.ts";
import { textOf } from "../otlp/values.ts";
import { MIN_BLOB, probeForBlob, replaceBlobs } from "./blobs.ts";
import { type MaskPattern, maskPatterns } from "./patterns.ts";
import { PERSONAL_DATA } from "./personal-data.ts";
import { PrefixCache } from "./prefix-cache.ts";
import type { Redaction } from "./settings.ts";

export const MAX_VALUE = 16 * 2 ** 20;
/** Names and resource attributes have a lower limit, because they are repeated in many rows. */
export const MAX_NAME = 4096;
const MAX_RESOURCE_ATTRIBUTES = 256;
const MAX_REMEMBERED_LENGTH = 128;

/** How the attribute at one position of a layout is redacted. */
interface KeyRule extends ReturnType<typeof readAttributeKey> {
  key: string;
  isDropped: boolean;
  /** The last short value that needed no change. Most values, such as a model's name, repeat from span to span. */
  lastSafe: string | undefined;
}

/** Masks secrets, replaces blobs and limits sizes in a record. */
export class Redactor {
  readonly #settings: Redaction;
  readonly #patterns: MaskPattern[];
  readonly #cache = new PrefixCache();
  readonly #redacted = new WeakSet<Attributes | Scope>();
  readonly #rulesOf = memoizeByLayout((keys: Layout) => keys.map((key) => this.#ruleOf(key)));

  constructor(settings: Redaction) {
    this.#settings = settings;
    this.#patterns = [
      ...Object.values(PERSONAL_DATA).filter((rule) => settings.personal_data.some((name) => name === rule.name)),
      ...Object.entries(settings.patterns).map(([name, source]) => ({ name, pattern: new RegExp(source, "g") })),
    ];
  }

  redact(record: TelemetryRecord): void {
    this.#redactResourceAndScope(record.resource, record.scope);
    if (this.#settings.content === "drop")
      for (const key of contentKeysOf(record.scope.name) ?? []) record.attributes.delete(key);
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

  #ruleOf(key: string): KeyRule {
    const { content, secrets } = this.#settings;
    const isDropped = key.length > MAX_NAME || (content === "drop" && isContent(key));
    const { safeKey, secrecy } =
      secrets && !isDropped ? readAttributeKey(key) : { safeKey: key, secrecy: "never" as const };
    return { key, safeKey, secrecy, isDropped, lastSafe: undefined };
  }

  #redactAttributes(attributes: Attributes, limit: number): void {
    const rules = this.#rulesOf(attributes.layout);
    let index = 0;
    attributes.forEach((value, key) => {
      // A key that is masked moves to the end, and is visited again there.
      const rule = rules[index++] ?? this.#ruleOf(key);
      if (value !== rule.lastSafe) this.#redactAttribute(attributes, rule, value, limit);
    });
  }

  #redactAttribute(attributes: Attributes, rule: KeyRule, value: Text, limit: number): void {
    const { key, safeKey } = rule;
    if (rule.isDropped || safeKey !== key) attributes.delete(key);
    if (rule.isDropped) return;
    const safe = isSecretValue(rule.secrecy, value) ? MASKED_ATTRIBUTE : this.#redactText(value, limit);
    if (safe !== value || safeKey !== key) attributes.set(safeKey, safe);
    else if (typeof value === "string" && value.length <= MAX_REMEMBERED_LENGTH) rule.lastSafe = value;
  }

  #redactName(name: string): string {
    return asString(this.#redactText(name, MAX_NAME));
  }

  #redactText(original: Text, limit: number): Text {
    let text = original;
    if (text.length >= MIN_BLOB && probeForBlob(text) !== -1) text = textOf(replaceBlobs(asString(text)));
    if (this.#settings.secrets)
      text = typeof text === "string" ? maskSecrets(text) : maskBytes(text, this.#cache.findSecrets(text));
    if (this.#patterns.length > 0) text = textOf(maskPatterns(asString(text), this.#patterns));
    if (text.length <= limit) return text;
    return `${asString(text).slice(0, limit).toWellFormed()}[cut: ${text.length} characters in all]`;
  }
}
