/** Says from a name, such as `DB_PASSWORD` or `nextPageToken`, whether its value is a secret. */
import { memoizeByName } from "../memoize.ts";
import { anyWord } from "./rule.ts";

export interface SecretName {
  /** The word in the mask. */
  kind: "password" | "token" | "key";
  /**
   * `always`: any literal value is a secret. `if generated`: the name has other uses too, so the value must look
   * random. `in a query`: the same, and only as a parameter of a URL or in a similar list.
   */
  isSecret: "always" | "if generated" | "in a query";
  /** For a name that is only sometimes a secret's: the value must look generated and also match this. */
  shape?: RegExp;
}

/** Every secret name contains one of these. */
export const NAME_HINTS = "pass pwd _pw secret token key auth credential creds signature sessid".split(" ");

const endingIn = (pattern: string): RegExp => new RegExp(`(?:^|_)${pattern}$`);

/** Words that may follow the telling one, as in `API_KEY_2`, `SECRET_KEY_BASE` and `client-key-data`. */
const SUFFIX = new RegExp(
  `(?:_?\\d{1,4}|_${anyWord(`v b base hex value data string str raw plain plaintext text old new previous confirm
    confirmation prod production dev development staging test live local primary secondary`)}){1,3}$`,
);

const SECRET_KEYS = anyWord(`api secret access private priv signing encryption encrypt crypto master license licence
  account subscription auth app application client consumer admin service service_role functions hmac jwt aes shared
  preshared deploy webhook integration write ingest openai anthropic gemini azure stripe sendgrid mailgun datadog cohere mistral groq`);
const SECRET_TOKENS = anyWord(`access refresh auth oauth api id identity session security bearer bot private secret
  personal admin service app deploy registry webhook jwt github gh gitlab npm slack vault hf`);
/** Cursors, request ids and the tokens of a language model. Detectors compare the first two to tell calls apart. */
const PLAIN_TOKENS = anyWord(`page paging pagination next prev previous continuation continue cursor sync delta resume
  resumption scroll marker start starting end forward backward change idempotency idempotence request progress task
  cancel cancellation lock fencing first last per max min num eos bos pad unk sep cls mask stop special`);
const PLAIN_KEYS = anyWord(`public pub publishable site primary foreign unique cache partition sort hash range row shard
  idempotency dedup object s3 file redis lock project issue metadata config context state gpg host`);

const ONE_WORD = /^\S+$/;
const NO_UUID = /^(?![\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$)/i;
/** The key of an object or of a cache entry has a directory, an extension or a prefix such as `user:`. */
const BASE64 = /^(?![a-z\d]+\/)(?!.*\/[a-z]{4,}\/)[A-Za-z\d+/]{16,}={0,2}$/;
const PADDED_BASE64 = /^[A-Za-z\d+/]{30,}={1,2}$/;
const ifShaped = (kind: SecretName["kind"], shape: RegExp): SecretName => ({ kind, isSecret: "if generated", shape });

/** The first pattern that matches decides. Names are in snake case by then. */
const NAMES: [RegExp, SecretName | false][] = [
  [/(?:^|_)(?:no|has|is|use|needs|requires|show|hide|forgot|allow|ask)_?(?:password|passwd|secret)$/, false],
  [endingIn("(?:existing|tls|pull)_secret"), false],
  [endingIn(`${PLAIN_TOKENS}_?token|(?:^|_)client_token`), false],
  [/pass_?(?:word|wd|phrase|code)$/, { kind: "password", isSecret: "always" }],
  [
    endingIn(
      `(?:${anyWord("db database mysql pg redis smtp mail ftp ssh admin root user auth proxy require store key")}_?(?:pass|pwd|pw)|pwd|masterauth)`,
    ),
    { kind: "password", isSecret: "always" },
  ],
  [endingIn("(?:pass|pw)"), { kind: "password", isSecret: "if generated" }],
  [new RegExp(`(?:secret|apikey|(?:^|_)${SECRET_KEYS}_?key)$`), { kind: "key", isSecret: "always" }],
  [endingIn(`${SECRET_TOKENS}_?token`), { kind: "token", isSecret: "always" }],
  [/(?:token|authorization|(?:^|_)auth|(?:php|j)sess(?:ion)?id)$/, { kind: "token", isSecret: "if generated" }],
  [
    endingIn(`(?:credentials?|creds|secrets|passwords|${SECRET_KEYS}_?keys|${SECRET_TOKENS}_tokens)`),
    { kind: "key", isSecret: "if generated" },
  ],
  // Azure's access keys.
  [endingIn("(?:primary|secondary)_key"), ifShaped("key", PADDED_BASE64)],
  [/signature$|^(?:sig|key|code)$/, { kind: "key", isSecret: "in a query" }],
];

const NOT_ACCOUNTS = anyWord("first second single multi last should must to tests lint check checks");

/** In the name of an environment variable, these words mean a secret after nearly any other. */
const VARIABLES: [RegExp, SecretName | false][] = [
  [new RegExp(`(?<!^${NOT_ACCOUNTS})_(?:pass|pw)$`), { kind: "password", isSecret: "always" }],
  [endingIn("(?:[a-z]+_primary|redis|s3)_key"), ifShaped("key", BASE64)],
  [endingIn(`${PLAIN_TOKENS}_token|(?:^|_)${PLAIN_KEYS}_key`), false],
  [/_token$/, { kind: "token", isSecret: "always" }],
  [new RegExp(`(?<!(?:^|_)${SECRET_KEYS})_key$|^key$|_pat$`), { kind: "key", isSecret: "if generated" }],
];

/** The telling word may also come first, as in `API_KEY_OPENAI`, unless the last word names a property. */
const PROPERTIES = anyWord(`id ids name arn file path dir url uri endpoint hash hasher type header length version limit
  timeout ttl expiry at address policy method algorithm encoder encryption prefix ref format mode
  uuid arns names hashes count digest sha fingerprint etag hint link mint contract`);
const QUALIFIED_VARIABLES: [RegExp, SecretName | false][] = [
  [endingIn(PROPERTIES), false],
  [/(?:^|_)password_/, { kind: "password", isSecret: "if generated" }],
  [/(?:^|_)(?:secret|token|api_?key)_/, { kind: "key", isSecret: "if generated" }],
];
/** Other names are more often a field of something else, so a password there must look generated too. */
const QUALIFIED_NAMES: [RegExp, SecretName | false][] = [
  [new RegExp(`(?:^|_)(?:${PROPERTIES}$|${PLAIN_TOKENS}_token_)`), false],
  [/(?:^|_)(?:password|passwd)(?:_[a-z\d]+){1,2}$/, ifShaped("password", ONE_WORD)],
  [endingIn(`(?:secret|token|${SECRET_KEYS}_?key)(?:_[a-z\\d]+){1,2}`), ifShaped("key", ONE_WORD)],
];

const MAX_LENGTH = 80;

export const isVariableName = (name: string): boolean => /(?<![A-Za-z])[A-Z]{2}[A-Z\d_]{1,80}$/.test(name);

export const secretNameOf = memoizeByName((fullName): SecretName | false => {
  const name = fullName.slice(-MAX_LENGTH);
  // This spelling is Vault's. AWS's `ClientToken` is a request id, which its SDKs fill with a UUID.
  if (name.endsWith("client_token")) return ifShaped("token", NO_UUID);
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z\d]{1,80}/g, "_")
    .replace(/^_|_$/g, "")
    .replace(SUFFIX, "");
  const table = isVariableName(name)
    ? [...VARIABLES, ...NAMES, ...QUALIFIED_VARIABLES]
    : [...NAMES, ...QUALIFIED_NAMES];
  return table.find(([pattern]) => pattern.test(words))?.[1] ?? false;
});
