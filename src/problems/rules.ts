/**
 * The policy's `problems` key: rules that merge or split the groups. The first rule that matches a finding applies.
 *
 *     problems:
 *       - { when: { tool: "billing_*", error: connection refused }, merge: The billing service is down }
 *       - { when: { label: capacity_error }, split_by: [attributes.cloud.region] }
 */
import { z } from "zod";

const text = z.string().min(1);

export const SPLIT_KEYS = ["agent", "model", "service", "environment", "values"] as const;
export const ATTRIBUTE_PREFIX = "attributes.";

const splitKey = text.refine(
  (key) => SPLIT_KEYS.some((known) => known === key) || (key.startsWith(ATTRIBUTE_PREFIX) && key !== ATTRIBUTE_PREFIX),
  `must be ${SPLIT_KEYS.join(", ")} or ${ATTRIBUTE_PREFIX}KEY`,
);

export const problemRuleSchema = z
  .strictObject({
    when: z
      .strictObject({ label: text, tool: text, model: text, error: text })
      .partial()
      .refine((when) => Object.keys(when).length > 0, "needs at least one condition"),
    /** The title of the one problem that all matching findings then belong to. */
    merge: text.max(200).optional(),
    split_by: z.array(splitKey).min(1).optional(),
  })
  .refine((rule) => rule.merge !== undefined || rule.split_by !== undefined, "needs merge or split_by");

export type ProblemRule = z.infer<typeof problemRuleSchema>;
