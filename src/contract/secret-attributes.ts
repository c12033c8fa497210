/** Attributes whose name says that their whole value is a secret. */
import { maskSecrets } from "./masking.ts";
import { memoizeByName } from "./memoize.ts";
import { type SecretName, secretNameOf } from "./secrets/names.ts";
import { looksGenerated } from "./secrets/value-shapes.ts";

/** The value of such an attribute. */
export const MASKED_ATTRIBUTE = "[masked:key]";

/** A pattern is the shape that a generated value must also have. */
type Secrecy = Exclude<SecretName["isSecret"], "in a query"> | "never" | RegExp;

const CREDENTIAL = /(?:^|[._-])(?:authorization|cookies?|api[-_]?key|password|secret)$/i;
const HEADER = /(?:^|\.)(?:headers?|request\.metadata)\./;

/** `safeKey` is the key with any secret in it masked. */
export const readAttributeKey = memoizeByName((key) => ({ safeKey: maskSecrets(key), secrecy: secrecyOf(key) }));

function secrecyOf(key: string): Secrecy {
  if (CREDENTIAL.test(key)) return "always";
  const meaning = secretNameOf(key);
  if (!meaning || meaning.isSecret === "in a query") return "never";
  return meaning.shape ?? (HEADER.test(key) ? "always" : meaning.isSecret);
}

/** Whether the value of an attribute is masked whole. A flag such as `auth.has_api_key` keeps its value. */
export function isSecretValue(secrecy: Secrecy, value: { toString(): string }): boolean {
  if (secrecy === "never") return false;
  const text = value.toString().slice(0, 200);
  if (secrecy === "always") return !/^(?:true|false|)$/i.test(text);
  return looksGenerated(text) && (secrecy === "if generated" || secrecy.test(text));
}
