/** Applies the privacy rules to spans that other libraries made. */
import type { Attributes, AttributeValue, SpanStatus } from "@opentelemetry/api";
import { isContent } from "../../../src/contract/content.ts";
import { maskSecrets } from "../../../src/contract/masking.ts";
import { isSecretValue, MASKED_ATTRIBUTE, readAttributeKey } from "../../../src/contract/secret-attributes.ts";
import { SpanStatusCode } from "../otel/library.ts";
import type { ReadableSpan } from "../otel/readable-span.ts";
import { settings } from "../settings.ts";
import { errorText, withoutCredentials } from "./error-text.ts";
import { redactedDeep, scrub } from "./scrub.ts";

const CREDENTIAL = /headers?\.(?:.{0,100}[-_.])?(?:authorization|cookie|key|token|secret)$|^process\.command/i;
const URL_KEY = /^(?:url\.(?:full|query)|http\.(?:url|target))$/;

/** With content off, no deny list can be complete. A text is exported only if its key shows that it is a name. */
const NAME_KEY =
  /(?:^|[._])(?:name|id|type|kind|model|provider|system|role|version|reasons?|method|route|address|level|code|usage_details)$|^runlight\./;
const CAMEL_NAME_KEY = /[a-z](?:Name|Id|Type|Reason)$/;

export function sanitizeAttributes(attributes: Attributes = {}): Attributes {
  const { content } = settings();
  const sanitized: Attributes = {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || CREDENTIAL.test(key)) continue;
    if (!content && !isDescriptive(key, value)) continue;
    const { safeKey, secrecy } = readAttributeKey(key);
    sanitized[safeKey] = isSecretValue(secrecy, value)
      ? MASKED_ATTRIBUTE
      : mapTexts(value, (text) => sanitizeText(key, text));
  }
  return sanitized;
}

/** A resource describes the process and is not content, so only its secrets are masked. */
export function maskResource(attributes: Attributes): Attributes {
  const masked: Attributes = {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    const { safeKey, secrecy } = readAttributeKey(key);
    masked[safeKey] = isSecretValue(secrecy, value) ? MASKED_ATTRIBUTE : mapTexts(value, maskSecrets);
  }
  return masked;
}

export function sanitizeStatus({ status, attributes, events }: ReadableSpan): SpanStatus {
  if (status.code !== SpanStatusCode.ERROR) return { code: status.code };
  const thrown = events.findLast((event) => event.name === "exception")?.attributes;
  const report = {
    type: String(attributes["error.type"] ?? thrown?.["exception.type"] ?? ""),
    message: status.message || String(thrown?.["exception.message"] ?? ""),
    status: Number(attributes["http.response.status_code"]) || null,
  };
  return { code: status.code, message: errorText(report) };
}

function isDescriptive(key: string, value: AttributeValue): boolean {
  const isText = typeof (Array.isArray(value) ? value[0] : value) === "string";
  return !isContent(key) && (!isText || NAME_KEY.test(key) || CAMEL_NAME_KEY.test(key));
}

function sanitizeText(key: string, text: string): string {
  if (URL_KEY.test(key)) return scrub(key === "url.query" ? "" : text.replace(/\?.*/, ""));
  if (key.startsWith("exception.")) return scrub(redactedDeep(withoutCredentials(text)));
  return scrub(settings().redact && !isDescriptive(key, text) ? redactedDeep(text) : text);
}

function mapTexts(value: AttributeValue, change: (text: string) => string): AttributeValue {
  if (typeof value === "string") return change(value);
  if (!Array.isArray(value)) return value;
  return value.map((item) => (typeof item === "string" ? change(item) : item)) as AttributeValue;
}
