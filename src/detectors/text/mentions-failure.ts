import { anyOf } from "./matching.ts";

/** Matches an answer that tells the user that something went wrong. */
export const MENTIONS_FAILURE = anyOf(
  "unable|not able|(?:could|can|was|did|were|have|has) ?n[o'’]t|can['’]t|fail(?:ed|ure|s)?|errors?|unavailable",
  "unfortunately|sorry|apologi[sz]e|problem|issue|trouble|incomplete|partial|timed out|not possible",
);
