/** What a caller who is denied content gets in its place. An empty text would read as "not recorded". */
export const HIDDEN = "[hidden]";

/**
 * The labels of the built-in alert rules, which hold only names. A rule of the user's can put any text in a label, so
 * the value of every other label counts as content.
 */
export const NAME_LABELS: readonly string[] = [
  "alertname",
  "severity",
  "project",
  "agent",
  "environment",
  "service",
  "release",
  "provider",
  "model",
  "requested_model",
  "tool",
  "label",
  "problem_id",
  "budget",
  "attribute",
  "rule",
];
