import { anyOf } from "./matching.ts";

/** Matches the words with which an agent says that it is about to act, rather than to explain or to ask. */
export const ANNOUNCES_ACTION = anyOf(
  "(?:let me|let['’]s|I['’]ll|I will|I['’]m going to|I am going to)(?! (?:know|need|show|explain|provide|share|give|say|be|wait)\\b)",
);
