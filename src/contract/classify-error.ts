/**
 * Says why a model call failed and whether a retry can help. The HTTP status alone is often misleading, so the error's
 * text is checked first.
 *
 *     classifyError({ status: 400, type: "BadRequestError", message: "Your credit balance is too low" })
 *     // { class: "quota_exhausted", retryable: false }
 */
import type { ErrorClass, ErrorDiagnosis, ErrorReport } from "./error-classes.ts";
import { GENERIC_CODES, NOISE, STATUSES, WORDINGS } from "./error-wording.ts";

const RETRYABLE: readonly ErrorClass[] = ["rate_limit", "overloaded", "timeout", "connection", "server_error"];
/** Only this much of each end of a message is read. A longer one quotes the request or a stack trace in between. */
const END_LENGTH = 2000;
const HOUR_MS = 3_600_000;

/** Matches an HTTP status that a message labels as one. A number alone could be a token count or part of an id. */
const STATED_STATUS = /(?:^|\b(?:code|status|http|error|exception)["'\\:= (]{1,6})([45]\d\d)(?![\w-]|[.,]\d)/g;

export function classifyError(report: ErrorReport): ErrorDiagnosis {
  const type = normalizeText(report.type);
  const message = normalizeText(report.message);
  const text = `${type} ${message}`;
  const status = innermostStatus(message) ?? errorStatus(report.status) ?? Number(/\b[45]\d\d\b/.exec(type)?.[0]);
  const general = generalClass(type, message, status);
  const wording = WORDINGS.find(
    (rule) =>
      !(rule.weak && general === "bad_request") &&
      rule.pattern.test(text) &&
      (rule.with?.test(text) ?? true) &&
      !rule.unless?.test(text),
  );
  const found = wording?.class ?? general;

  if (found === "unknown") return { class: found, retryable: null };
  if (found === "rate_limit") {
    if (waitMs(report, message) > HOUR_MS) return { class: "quota_exhausted", retryable: false };
    if (exceedsWholeLimit(message)) return { class: found, retryable: false };
  }
  // OpenRouter holds credit for requests in flight, and says when it will be free again.
  if (status === 402 && (report.retryAfterMs ?? HOUR_MS) < HOUR_MS) return { class: found, retryable: true };
  return { class: found, retryable: RETRYABLE.includes(found) && !wording?.permanent && status !== 501 };
}

function normalizeText(text: string): string {
  const ends = text.length > 2 * END_LENGTH ? `${text.slice(0, END_LENGTH)} ${text.slice(-END_LENGTH)}` : text;
  return NOISE.reduce((rest, noise) => rest.replace(noise, "x"), ends)
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ")
    .replace(/(?:[\s_-]|\\n)+/g, " ")
    .replaceAll("’", "'")
    .toLowerCase();
}

const errorStatus = (status: number | null): number | null => (status !== null && status >= 400 ? status : null);

/** A wrapper puts its own text first, so the last status in a message is the provider's. */
function innermostStatus(message: string): number | null {
  const last = [...message.matchAll(STATED_STATUS)].at(-1);
  return last ? Number(last[1]) : null;
}

function generalClass(type: string, message: string, status: number): ErrorClass {
  const byStatus = STATUSES[status] ?? (status >= 500 ? "server_error" : status >= 400 ? "bad_request" : null);
  const byCode = innermostCode(message) ?? innermostCode(type);
  // Clients and gateways report any failure that they cannot classify as a server error, so a code in the message
  // overrides that status. Any other status is more exact than a code.
  if (byStatus === "server_error") return innermostCode(message) ?? byStatus;
  if (byStatus === "bad_request" && innermostCode(type) === "rate_limit") return "rate_limit";
  return byStatus ?? byCode ?? "unknown";
}

function innermostCode(text: string): ErrorClass | null {
  const found = GENERIC_CODES.map(([name, pattern]) => ({ name, at: text.search(pattern) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => b.at - a.at);
  return found[0]?.name ?? null;
}

function waitMs(report: ErrorReport, message: string): number {
  const [, count, unit] = /\b(?:retry|try again) (?:in|after) (\d{1,9}) ?(s|h)/.exec(message) ?? [];
  return report.retryAfterMs ?? Number(count) * (unit === "h" ? HOUR_MS : 1000);
}

function exceedsWholeLimit(message: string): boolean {
  const numberIn = (pattern: RegExp): number => Number(pattern.exec(message)?.[1]?.replaceAll(",", ""));
  return numberIn(/\brequested:? (\d[\d,]{0,15})/) > numberIn(/\blimit:? (\d[\d,]{0,15})/);
}
