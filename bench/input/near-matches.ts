/** Short texts that almost match a masking rule. Repeated, they make the rule start as often as it can and then fail. */
import { SECRET_RULES } from "../../src/contract/masking.ts";

/** What may follow a hint. Every hint is tried with each, so a new rule is covered without a change here. */
const CONTINUATIONS = ["", " ", "-", "=", ": ", '="', '":"', "=${", " -p ", ">", "\\\\\\"];

const HINTS = [...new Set(SECRET_RULES.flatMap(({ hints }) => hints))];

export const NEAR_MATCHES: Record<string, string[]> = {
  "hints of secrets": HINTS.flatMap((hint) => CONTINUATIONS.map((continuation) => hint + continuation)),
  "names and values": [
    "password=",
    "password: a(",
    "password='$",
    "api_key=f(",
    "?key=a",
    "password:\n  - ",
    'password","type":"a","type":',
    "secret\x1b[0m",
    `token${" ".repeat(39)}`,
    'password":["',
    'password","value":',
    "Authorization: Basic ",
    "Bearer aaaaaaaa/",
    "Cookie: a=b; ",
    "cookie=a=",
    "pwd a=` a=` ",
  ],
  URLs: [
    "://a:",
    "://a:b/",
    "postgres://a:1/",
    `redis://a:1${"/b".repeat(290)}`,
    `://a:${"/b".repeat(290)}`,
    "%3A%2F%2Fa%3A",
    ":\\/\\/a:",
    "a@tcp(",
    ":5432:a:b",
    "eyJa.eyJ",
  ],
  "private keys": [
    "-----BEGIN PRIVATE KEY-----",
    `-----BEGIN PRIVATE KEY-----${"a ".repeat(200)}`,
    "-----END PRIVATE KEY-----",
    `${"a ".repeat(4000)}-----END PRIVATE KEY-----`,
    `Private-Lines: 1\n${"a".repeat(16)}`,
  ],
  "Kubernetes Secrets": ["kind: Secret\n", "\ndata:\n  a: $A\nkind: Secret", '"data":{"kind":"Secret",'],
  "personal data": ["a.", "a@", "a@a-", "+1 ", "+1 11 ", "1.", "1-", "4111 ", "DE11 AAAA ", "1"],
  blobs: [`${"a".repeat(4095)} `, `${"aB1".repeat(22)} `, "a", ";base64,", `data:;base64,${"a".repeat(255)} `],
};

export const repeatTo = (unit: string, length: number): string => unit.repeat(Math.ceil(length / unit.length));
