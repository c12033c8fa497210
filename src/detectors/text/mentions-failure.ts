import { anyOf } from "./matching.ts";

/** An answer that tells the user of some trouble. */
export const ADMITS_TROUBLE = anyOf(
  "unable|not able|(?:could|can|was|did|were|have|has) ?n[o'’]t|can['’]t|fail(?:ed|ure|s)?|errors?|unavailable",
  "unfortunately|sorry|apologi[sz]e|problem|issue|trouble|incomplete|partial|timed out|not possible",
);
