/** People type `false_success` as "false success", "False-Success" or "falsesuccess". All of them have the same key. */
export const spellingKey = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");

/** The label that a person means by `typed`, if it is one of `labels`. */
export const labelMeant = (typed: string, labels: string[]): string | undefined =>
  labels.includes(typed) ? typed : labels.find((label) => spellingKey(label) === spellingKey(typed));
