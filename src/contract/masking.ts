/**
 * Masks credentials in text. JSON stays valid, because a mask has no quote or backslash and a match never splits an
 * escape sequence.
 *
 *     maskSecrets("my key is sk-proj-0123456789abcdefghij") // "my key is [masked:key]"
 */

export interface MaskRule {
  name: string;
  /**
   * The pattern must be global and run in linear time. Its first group, if it has one, is kept in front of the mask.
   */
  pattern: RegExp;
  /** Every match contains one of these substrings, so a plain search can rule out most text. */
  hints: string[];
  /** Set this if even the shortest match can extend more than a few hundred characters from its hint. */
  longMatch?: true;
}

/** Inside JSON a key often follows an escape such as `\n`, whose letter hides the word boundary. */
const START = String.raw`(?<![A-Za-z0-9](?<!\\[nrt]))`;

const key = (prefixes: string[], rest: string): MaskRule => ({
  name: "key",
  pattern: new RegExp(`${START}(?:${prefixes.join("|")})${rest}`, "g"),
  hints: prefixes,
});

export const SECRET_RULES: readonly MaskRule[] = [
  {
    name: "private_key",
    pattern:
      /-----BEGIN [A-Z ]{0,24}PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\{1,8}[nr/]){0,20000}(?:-----END [A-Z ]{0,24}PRIVATE KEY-----)?/g,
    hints: ["PRIVATE KEY-----"],
  },
  // The digit or capital tells a key from a slug such as "sk-learn-tutorial-for-beginners".
  key(["sk-", "gsk_", "xai-", "pplx-", "csk-"], "(?=[a-z_-]{0,40}[A-Z0-9])[A-Za-z0-9_-]{20,}"),
  key(["sk_live_", "rk_live_", "sk_test_"], "[A-Za-z0-9]{16,}"),
  key(["AIza"], "[A-Za-z0-9_-]{35,}"),
  key(["AKIA", "ASIA"], "[A-Z0-9]{16}(?![A-Za-z0-9])"),
  key(
    ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "hf_", "glpat-", "npm_"],
    "(?=[a-z_-]{0,40}[A-Z0-9])[A-Za-z0-9_-]{30,}",
  ),
  key(["xoxb-", "xoxp-", "xoxa-"], "[A-Za-z0-9-]{20,}"),
  {
    name: "token",
    pattern: new RegExp(`${START}eyJ[A-Za-z0-9_-]{10,2000}\\.eyJ[A-Za-z0-9_-]{10,8000}\\.[A-Za-z0-9_-]{10,}`, "g"),
    hints: [".eyJ"],
    longMatch: true,
  },
  {
    name: "token",
    pattern: /([Bb]earer +)(?=[a-z._~+/-]{0,64}[A-Z0-9])[A-Za-z0-9._~+/-]{16,}=*/g,
    hints: ["Bearer ", "bearer "],
  },
  { name: "token", pattern: /(uthorization\\*"?: *\\*"?Basic +)[A-Za-z0-9+/]{8,}=*/g, hints: ["Basic "] },
  {
    name: "key",
    pattern: /([?&](?:api[-_]?key|key|access_token|token)=)[A-Za-z0-9._~%+-]{16,}/g,
    hints: ["key=", "token="],
  },
  { name: "password", pattern: /(:\/\/[^\s:/@"\\]{0,100}:)[^\s/@"\\]{1,200}(?=@[A-Za-z0-9[])/g, hints: ["://"] },
];

export function mask(text: string, rules: readonly MaskRule[]): string {
  let masked = text;
  for (const { name, pattern, hints } of rules) {
    if (hints.length > 0 && !hints.some((hint) => masked.includes(hint))) continue;
    masked = masked.replace(pattern, (_, kept: unknown) => `${typeof kept === "string" ? kept : ""}[masked:${name}]`);
  }
  return masked;
}

export const maskSecrets = (text: string): string => mask(text, SECRET_RULES);
