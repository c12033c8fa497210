/** Keys and tokens that show what they are by their prefix or their shape. */
import { COLOUR, WORD_START } from "./escapes.ts";
import { endOf, matchAt, type SecretRule, secret } from "./rule.ts";

/** The digit or capital tells a key from a slug such as "sk-learn-tutorial-for-beginners". */
const slug = (least: number): string => String.raw`(?=[a-z_-]{0,40}[A-Z\d])[\w-]{${least}}[\w-]*`;
const alphanumeric = (least: number): string => String.raw`(?=[a-z]{0,40}[A-Z\d])[A-Za-z\d]{${least}}[\w-]*`;
const base64 = (least: number): string => String.raw`[A-Za-z\d+/]{${least}}[\w+/=-]*`;
const HEX = String.raw`[\da-f]{32}[\w-]*`;

/** Prefixes, and the pattern of what follows them. Each pattern accepts a key whose end was cut off. */
export const KEY_SHAPES: [prefixes: string, rest: string][] = [
  // Model providers, and the services that agents use beside them.
  ["sk- gsk_ xai- pplx- csk- nvapi- tvly- pcsk_ lsv2_pt_ lsv2_sk_", slug(20)],
  // Shortened in an error message or a log.
  ["sk-proj- sk-ant- sk-svcacct- sk-admin- sk-or-v1-", String.raw`(?=[a-z_-]{0,20}[A-Z\d])[\w-]{12}[\w-]*`],
  ["r8_ hf_ api_org_", alphanumeric(30)],
  ["ABSK bedrock-api-key-", base64(28)],
  // Clouds.
  ["AKIA ASIA ABIA", String.raw`[A-Z\d]{16}(?![A-Za-z\d])`],
  ["AIza GOCSPX- ya29.c. ya29. HRKU- hvs. hvb. sha256~ dp.pt. dp.st.", slug(20)],
  ["LTAI AKCp", alphanumeric(20)],
  ["dop_v1_ doo_v1_ dor_v1_ dapi pul- sbp_", HEX],
  ["pscale_tkn_ pscale_pw_ pscale_oauth_ sb_secret_ tskey-", slug(20)],
  // Repositories and registries.
  ["ghp_ gho_ ghs_ ghu_ ghr_", alphanumeric(16)],
  ["npm_ rubygems_", alphanumeric(30)],
  ["github_pat_ glpat- gldt- glrt- glptt- glcbt- gloas- dckr_pat_ pypi-Ag", slug(20)],
  // Payments, messages and other services.
  ["sk_live_ rk_live_ sk_test_ rk_test_ sk_prod_ whsec_", String.raw`[A-Za-z\d]{16}[A-Za-z\d]*`],
  ["xoxb- xoxp- xoxa- xoxe- xoxr- xoxs- xapp-", String.raw`[A-Za-z\d-]{20}[A-Za-z\d-]*`],
  ["shpat_ shpca_ shppa_ shpss_ xkeysib- sntryu_", HEX],
  ["sq0atp- sq0csp- PMAK- glsa_ lin_api_ ntn_ NRAK-", slug(20)],
  ["glc_ sntrys_ ops_eyJ", base64(32)],
  ["ATATT3", String.raw`[\w=-]{32}[\w=-]*`],
  ["SG.", String.raw`[\w-]{16,32}\.[\w-]{16}[\w-]*`],
  ["AGE-SECRET-KEY-1", alphanumeric(20)],
  // The first line of a private key in PEM format, encoded in base64 again, as in a kubeconfig.
  ["LS0tLS1CRUdJTiB", `(?:QUklW|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI|FTkNSWVBU)${base64(8)}`],
];

const keyRule = ([prefixes, rest]: [string, string]): SecretRule => {
  const hints = prefixes.split(" ");
  // `grep --color` puts colour codes around the prefix that it was asked for.
  const pattern = new RegExp(
    `${WORD_START}(?:${hints.join("|").replaceAll(".", "\\.")})(?:${COLOUR}){0,2}${rest}`,
    "y",
  );
  return {
    hints,
    find(text, at) {
      const match = matchAt(pattern, text, at);
      return match ? [secret(at, endOf(match), "key")] : undefined;
    },
  };
};

/** A rule for a secret whose hint is in its middle. `before` is the pattern of the part that comes before the hint. */
function infixRule(hint: string, before: string, rest: string, kind: string): SecretRule {
  const pattern = new RegExp(`(?<=(${before}))${rest}`, "y");
  return {
    hints: [hint],
    find(text, at) {
      const match = matchAt(pattern, text, at);
      return match ? [secret(at - (match[1] as string).length, endOf(match), kind)] : undefined;
    },
  };
}

export const KNOWN_KEYS: SecretRule[] = [
  ...KEY_SHAPES.map(keyRule),
  // A JSON web token, with or without its signature.
  infixRule(
    ".eyJ",
    String.raw`${WORD_START}eyJ[\w-]{10,4000}`,
    String.raw`\.eyJ[\w-]{4}[\w-]*(?:\.[\w-][\w-]*)?`,
    "token",
  ),
  // The client secret of a Microsoft Entra application.
  infixRule("8Q~", String.raw`${WORD_START}[\w~.-]{3}`, String.raw`8Q~[\w~.-]{31,34}`, "key"),
  // The token of a Telegram bot.
  infixRule(":AA", String.raw`(?:${WORD_START}|(?<=bot))\d{8,10}`, String.raw`:AA[\w-]{30}[\w-]*`, "token"),
];
