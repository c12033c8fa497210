/** Error messages quote prompts, arguments and keys, so they are content too. */
import { classifyError } from "../../../src/contract/classify-error.ts";
import type { ErrorClass, ErrorReport } from "../../../src/contract/error-classes.ts";
import { settings } from "../settings.ts";
import { fingerprint } from "./fingerprint.ts";
import { redacted, scrub } from "./scrub.ts";

const MAX_LENGTH = 4000;
const MAX_CREDENTIALS = 100;

/** With content off, these take a message's place. The collector classes each as it would have classed the original. */
export const PHRASES: Record<ErrorClass, string> = {
  rate_limit: "Rate limit reached per minute",
  quota_exhausted: "Insufficient quota",
  overloaded: "Overloaded",
  timeout: "Timed out",
  connection: "Connection failed",
  server_error: "Internal server error",
  context_overflow: "Prompt is too long",
  bad_request: "Bad request",
  content_filter: "Blocked by a content filter",
  auth: "Authentication failed",
  model_not_found: "Unknown model",
  unknown: "Failed",
};
/** Phrases for a permanent failure in a class that is usually retryable. */
export const PERMANENT: Partial<Record<ErrorClass, string>> = {
  rate_limit: "Request too large for the limit per minute",
  server_error: "Not implemented",
  connection: "Unable to verify the server",
};

const credentials = new Set<string>();

/** A provider may echo the key of a request that it refused, in a form that no pattern knows. */
export function registerCredential(credential: string): void {
  if (credential.length < 8) return;
  credentials.add(credential);
  if (credentials.size > MAX_CREDENTIALS) credentials.delete(credentials.values().next().value as string);
}

export function withoutCredentials(text: string): string {
  let rest = text;
  for (const credential of credentials) rest = rest.replaceAll(credential, "[masked:key]");
  return rest;
}

export function errorText(report: ErrorReport): string {
  if (settings().content) return scrub(redacted(withoutCredentials(report.message))).slice(0, MAX_LENGTH);
  const diagnosis = classifyError(report);
  const phrase = (!diagnosis.retryable && PERMANENT[diagnosis.class]) || PHRASES[diagnosis.class];
  return `${phrase} (${fingerprint(report.message)})`;
}

/** The value of `error.type`. A long text is a message in the wrong field, and could hold content. */
export const errorCode = ({ type, status }: ErrorReport): string =>
  /^[\w.:-]{1,80}(?: [\w.:-]{1,80})?$/.test(type) ? type : String(status ?? "_OTHER");
