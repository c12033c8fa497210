/** Secrets in the user and path parts of URLs. A query's parameters are names with values: see named-values.ts. */
import { Reader } from "./escapes.ts";
import { endOf, MASK_START, matchAt, type SecretRule, secret } from "./rule.ts";
import { isReference, looksGenerated } from "./value-shapes.ts";

const SLASH = String.raw`(?:\\{0,15}/|%(?:25)?2F|\\{1,16}u002F|&#x2F;|&#47;)`;
const SLASHES = `(?::|%(?:25)?3A)${SLASH}{2}`;
const DATABASE_SCHEME = String.raw`(?:postgres(?:ql)?|mysql2?|mariadb|mongodb|rediss?|amqps?|mssql|sqlserver|oracle|clickhouse|cockroachdb|redshift|snowflake)(?:\+\w{1,20})?`;
/** The lookahead rules out most URLs: a host and a path with no colon or `@` between them. */
const AUTHORITY_START = new RegExp(
  String.raw`${SLASHES}(?![\w.-]{0,100}(?::\d{1,5})?[/ ])|(?<=${DATABASE_SCHEME})${SLASHES}`,
  "iy",
);
const AFTER_DATABASE_SCHEME = new RegExp(`(?<=${DATABASE_SCHEME})`, "iy");
/** The host may be empty, as it is for a socket. The `@` before an image's digest ends no password. */
const HOST_START = /(?!sha(?:256|512)(?::|%3A))[\w[${%\\/:?<]/y;
const MAX_AUTHORITY = 600;
const TOKEN_CHARACTERS = /^[\w+/=%.~-]+$/;

export const URL_PASSWORDS: SecretRule = {
  hints: ["://", ":\\/", ":\\\\/", ":\\\\\\", ":\\u002", ":\\\\u002", ":&#", "%3A%2F", "%3a%2f", "%253A%252F"],
  find(text, at) {
    const match = matchAt(AUTHORITY_START, text, at);
    if (!match) return undefined;
    const reader = new Reader(text, endOf(match), text[at] === "%");
    let [decoded, colon, sign] = ["", -1, -1];
    let [start, end] = [reader.start, -1];
    const isDatabase = matchAt(AFTER_DATABASE_SCHEME, text, at) !== null;
    let isPastHost = false;
    // A password may hold `@`, `/`, `?` and `#` unescaped, so it runs to the last `@` before the host's end.
    for (; reader.char > " " && reader.char !== '"' && reader.start - at < MAX_AUTHORITY; reader.next()) {
      const { char } = reader;
      if (char === "/" && decoded.endsWith(":/")) break;
      if ("/?#,'<>".includes(char) && (colon === -1 || isPastHost || isHost(decoded.slice(sign + 1), sign !== -1))) {
        // The name of a database has no `@`, so one before the first parameter shows that this was not the host.
        if (!isDatabase || colon === -1 || !"/?#".includes(char)) break;
        isPastHost = true;
      }
      if (isPastHost && char === "=" && /[?;]/.test(decoded)) break;
      if (char === ":" && colon === -1 && !/^\[|\$\{\w+$/.test(decoded)) [colon, start] = [decoded.length, reader.end];
      if (sign !== -1 && ((char === "=" && decoded.includes("?", sign)) || (char === "@" && decoded.endsWith("/"))))
        break;
      if (char === "@" && matchAt(HOST_START, text, reader.end)) [sign, end] = [decoded.length, reader.start];
      decoded += char;
    }
    // No host or port is this long. The token is masked without a search for its `@`, which may be at any distance.
    if (sign === -1 && reader.start - at >= MAX_AUTHORITY && TOKEN_CHARACTERS.test(decoded.slice(colon + 1))) {
      if (decoded.includes(MASK_START) || !looksGenerated(decoded.slice(colon + 1))) return undefined;
      while (TOKEN_CHARACTERS.test(reader.char)) reader.next();
      return [secret(start, reader.start, colon === -1 ? "token" : "password")];
    }
    if (sign === -1 || decoded.slice(0, sign).includes(MASK_START)) return undefined;
    if (colon !== -1 && colon + 1 < sign) {
      return isReference(decoded.slice(colon + 1, sign)) ? undefined : [secret(start, end, "password")];
    }
    // Git and some APIs take a token in place of the user.
    const user = decoded.slice(0, sign);
    return user.length >= 20 && looksGenerated(user) && !isReference(user)
      ? [secret(endOf(match), end, "token")]
      : undefined;
  },
};

/** After an `@`, a dot or a port shows a host. Before one, only a port tells `host:8080/` from `user:pass/word`. */
const isHost = (text: string, isAfterSign: boolean): boolean =>
  isAfterSign ? /.[.:]|^:\d+$/.test(text) : /:(?:\d{1,5}|\$\{?\w+\}?|\{\w*\}|port)$/i.test(text);

/** A rule whose pattern has the secret as its first group, which ends where the match ends. */
function groupRule(hints: string[], pattern: RegExp, kind: string): SecretRule {
  return {
    hints,
    find(text, at) {
      const match = matchAt(pattern, text, at);
      const value = match?.[1];
      if (!value || isReference(value) || value.includes(MASK_START)) return undefined;
      return [secret(endOf(match) - value.length, endOf(match), kind)];
    },
  };
}

const webhook = (hint: string, path: string): SecretRule =>
  groupRule(
    [hint],
    new RegExp(`${hint.replaceAll(".", "\\.")}${path.replaceAll("/", SLASH)}([\\w-]{16}[\\w-]*)`, "iy"),
    "token",
  );

/** The address of a webhook is its only credential. */
export const WEBHOOKS: SecretRule[] = [
  webhook("hooks.slack.com", String.raw`/(?:services|workflows|triggers)/(?:\w{1,24}/){2,3}`),
  webhook("webhooks", String.raw`(?<=discord(?:app)?\.com/api/webhooks)/\d{10,24}/`),
  webhook("IncomingWebhook", "/"),
];

/** Addresses of databases that are not URLs. */
export const DATABASE_ADDRESSES: SecretRule[] = [
  // Go's MySQL driver: `user:password@tcp(host)/name`.
  groupRule(["@tcp(", "@unix("], /(?<=\w(?<!\[masked):([^\s:"'\\]{1,128}))/y, "password"),
  // Oracle: `jdbc:oracle:thin:user/password@host`.
  groupRule([":thin:"], /:thin:\w{1,64}\/([^\s@"'\\]{1,128})(?=@)/y, "password"),
  // A line of .pgpass: `host:5432:name:user:password`.
  groupRule([":5432:"], /:5432:[\w*-]{1,64}:[A-Za-z_*][\w.@-]{0,64}:([^\s"'\\]{4}[^\s"'\\]*)/y, "password"),
];
