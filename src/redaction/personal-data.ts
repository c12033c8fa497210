import type { MaskPattern } from "./patterns.ts";

/** A match must not follow a letter or digit, unless that letter ends a JSON escape such as `\n`. */
const START = String.raw`(?<![\w\\](?<!\\[nrt]))`;

const rule = (name: string, source: string, hint?: string): MaskPattern => ({
  name,
  pattern: new RegExp(START + source, "g"),
  hint,
});

/**
 * Each pattern requires a separator or another clear sign, so that ids, amounts and the JSON around them stay intact.
 * Every repetition has an upper bound, which keeps the time linear.
 */
export const PERSONAL_DATA = {
  email: rule("email", String.raw`[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}`, "@"),
  phone: rule(
    "phone",
    String.raw`(?:\+\d{1,3}(?:[ .-]?\(?\d{2,4}\)?){3,5}|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})(?!\d)`,
  ),
  // This rule comes before `card`, because an IBAN contains groups of digits that look like a card number.
  iban: rule("iban", String.raw`[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?(?!\w)`),
  card: rule("card", String.raw`(?:[2-6]\d{3}[ -]\d{4,6}[ -]\d{4,5}(?:[ -]\d{4})?|(?<![:,[.-] ?)[2-6]\d{14,15})(?!\w)`),
  ssn: rule("ssn", String.raw`\d{3}-\d{2}-\d{4}(?![\w-])`, "-"),
  ip: rule("ip", String.raw`(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)`, "."),
} satisfies Record<string, MaskPattern>;
