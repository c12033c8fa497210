/** These are apart from the schemas, because the console needs them and must not load zod. */

export const MAX_REVIEW_COMMENT = 2000;
/** Reviews add up over weeks, so the usual 24 hours would hide most of them. */
export const DEFAULT_REVIEW_FROM = "30d";

/** A review changes whether a run is suspect and what its cause is, so a filter on those would bias the precision. */
export const FINDING_FILTERS = ["environment", "service", "agent", "model", "release", "source", "label"] as const;
