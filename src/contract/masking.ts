/**
 * Masks secrets in text, in the same way for the SDK and the collector. JSON stays valid at every level, a mask is
 * never masked again, and the time is linear in the length of the text. The rules are in secrets/.
 *
 *     maskSecrets("DB_PASSWORD=hunter2") // "DB_PASSWORD=[masked:password]"
 */
import { COMMAND_PASSWORDS } from "./secrets/commands.ts";
import { BEARER_TOKENS, COOKIES } from "./secrets/headers.ts";
import { HintSearch } from "./secrets/hint-search.ts";
import { KNOWN_KEYS } from "./secrets/known-keys.ts";
import { KUBERNETES_SECRETS } from "./secrets/kubernetes.ts";
import { NAMED_VALUES } from "./secrets/named-values.ts";
import { PRIVATE_KEYS } from "./secrets/private-keys.ts";
import { MAX_LOOKAHEAD, type Secret, type SecretRule } from "./secrets/rule.ts";
import { DATABASE_ADDRESSES, URL_PASSWORDS, WEBHOOKS } from "./secrets/urls.ts";

/** Where two rules find a secret at the same position, the earlier one names the mask. */
export const SECRET_RULES: readonly SecretRule[] = [
  ...PRIVATE_KEYS,
  ...KNOWN_KEYS,
  BEARER_TOKENS,
  URL_PASSWORDS,
  ...WEBHOOKS,
  ...DATABASE_ADDRESSES,
  ...COMMAND_PASSWORDS,
  NAMED_VALUES,
  COOKIES,
  KUBERNETES_SECRETS,
];

const hints = new HintSearch(SECRET_RULES.map((rule, rank) => ({ ...rule, rank })));

const SHORTEST_SECRET = "pwd=abc".length;
const SHORT_TEXT = 128;
const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** A secret, with the rule that found it and the position of that rule's hint. */
export interface Match extends Secret {
  rank: number;
  at: number;
}

/** What was found in another text, which has the same first `shared` bytes. */
export interface Precedent {
  shared: number;
  matches: readonly Match[];
}

const NO_PRECEDENT: Precedent = { shared: 0, matches: [] };

export function maskSecrets(text: string): string {
  if (text.length < SHORTEST_SECRET || (text.length < SHORT_TEXT && !hints.occursIn(text))) return text;
  // Latin-1 keeps the low byte of each character, so a position in the bytes is the same position in the text.
  const fits = text.length <= scratch.length;
  const bytes = fits ? scratch.subarray(0, scratch.write(text, "latin1")) : Buffer.from(text, "latin1");
  let masked = "";
  let copied = 0;
  for (const { start, end, mask } of merge(findSecrets(bytes, NO_PRECEDENT, text))) {
    masked += text.slice(copied, start) + mask;
    copied = end;
  }
  return copied === 0 ? text : masked + text.slice(copied);
}

/** Searches UTF-8 without decoding it. `text`, if given, has one character for each byte. */
export function findSecrets(bytes: Buffer, precedent = NO_PRECEDENT, text?: string): Match[] {
  // Near the end of the shared part, a rule may have looked at text that differs.
  const settled = Math.max(0, Math.min(precedent.shared - MAX_LOOKAHEAD, bytes.length));
  const from = precedent.matches.reduce((first, { at, end }) => (end > settled ? Math.min(first, at) : first), settled);
  const matches = precedent.matches.filter(({ at }) => at < from);
  const resumeAt = new Map(matches.map(({ rank, end }) => [rank, end]));

  hints.search(bytes, from, ({ find, rank }, at, hint) => {
    if (at < (resumeAt.get(rank) ?? 0) || at < from) return;
    text ??= bytes.toString("latin1");
    const secrets = text.startsWith(hint, at) && find(text, at);
    if (!secrets) return;
    for (const { start, end, mask } of secrets) {
      matches.push({ start, end, mask, rank, at });
      resumeAt.set(rank, end);
    }
  });
  return matches;
}

/** Returns a masked copy, or `bytes` itself if nothing was found. */
export function maskBytes(bytes: Buffer, matches: readonly Match[]): Buffer {
  if (matches.length === 0) return bytes;
  const secrets = merge(matches);
  const growth = secrets.reduce((sum, { start, end, mask }) => sum + mask.length - (end - start), 0);
  const masked = Buffer.allocUnsafe(bytes.length + growth);
  let copied = 0;
  let written = 0;
  for (const { start, end, mask } of secrets) {
    written += bytes.copy(masked, written, copied, start);
    written += masked.write(mask, written, "latin1");
    copied = end;
  }
  bytes.copy(masked, written, copied);
  return masked;
}

/** Puts the secrets in order, and joins those that overlap. */
function merge(matches: readonly Match[]): Secret[] {
  const merged: Secret[] = [];
  for (const { start, end, mask } of matches.toSorted((a, b) => a.start - b.start || a.rank - b.rank)) {
    const last = merged.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end, mask });
  }
  return merged;
}
