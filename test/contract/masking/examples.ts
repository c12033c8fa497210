/**
 * Texts with secrets, and texts without. «These marks» surround exactly what must be masked. In the two text files each
 * line is one example, in which ⏎ is a line break, ␛ is the escape character and RANDOM is a generated value.
 */
import { readFileSync } from "node:fs";

const RANDOM = "Zq7f3A9c1B8e2D4a6C0b5E7d9F1a3c5e";

const read = (file) =>
  readFileSync(new URL(file, import.meta.url), "utf8")
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("# "))
    .map((line) => line.replaceAll("RANDOM", RANDOM).replaceAll("⏎", "\n").replaceAll("␛", "\x1b"));

const LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7+JTUt9Us8c/j";
const pem = (kind = "PRIVATE KEY", head = "") =>
  `-----BEGIN ${kind}-----\n${head}${LINE}\n${LINE}\nAb9=\n-----END ${kind}-----`;
const prefixed = (prefix) => `${prefix}«${pem().replaceAll("\n", `\n${prefix}`)}»`;

const PRIVATE_KEYS = [
  `«${pem()}»\nand more`,
  `«${pem("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F1E\n\n")}»`,
  `«${pem("PGP PRIVATE KEY BLOCK", "Comment: made for a test\n\n")}»`,
  `«${pem("OPENSSH PRIVATE KEY").replaceAll("\n", " ")}»`,
  `«${pem().replaceAll("+", "\\u002B").replaceAll("/", "\\/")}»`,
  `«${encodeURIComponent(pem())}»`,
  ...["    12\t", "+", "# ", "deploy/keys/server.pem:7:"].map(prefixed),
  `«-----BEGIN EC PRIVATE KEY-----\n${LINE}»\nThe output was cut here.`,
  `The start was cut.\n«${LINE}\n${LINE}\n-----END PRIVATE KEY-----»`,
  `["-----BEGIN PRIVATE KEY-----", "«${LINE}»", "«Ab9=»", "-----END PRIVATE KEY-----"]`,
  `Private-Lines: 2\n«${LINE}\n${LINE}»`,
];

export const SECRETS = [...read("secrets.txt"), ...PRIVATE_KEYS];
export const ORDINARY = read("ordinary.txt");

export const unmarked = (example) => example.replace(/[«»]/g, "");
/** What masking must give, and what it gave, with every mask as `…`. */
export const expected = (example) => example.replace(/«[^»]*»/g, "…");
export const elided = (masked) => masked.replace(/\[masked:\w+\]/g, "…");
