/**
 * The config file's `policy` key: rules for every agent, and under `agents` what differs for one.
 *
 *     policy:
 *       budget: { cost_usd: 2 }
 *       agents:
 *         support: { tools: { approval: [refund] }, disable: [refusal] }
 */
import { z } from "zod";
import { describeLabel } from "../judge/labels.ts";
import { problemRuleSchema } from "../problems/rules.ts";
import { labelEntry } from "./catalogue.ts";

const text = z.string().min(1);
const names = z.array(text).optional();
const repeats = z.int().min(2).optional();
const amount = z.number().positive().optional();
const customLabel = z
  .string()
  .regex(/^[a-z][a-z0-9_]{0,63}$/, "must be lower case with underscores, such as goal_drift")
  .refine((label) => !labelEntry(label) || labelEntry(label)?.replaceable, "is a built-in label; choose another name");
const severity = z.enum(["info", "warning", "error"]);
const blame = z.enum(["provider", "gateway", "tool", "agent", "attacker"]).default("agent");

const conditions = z
  .strictObject({ tool: text, arguments: text, result: text, error: text, model: text, reply: text })
  .partial()
  .refine((when) => Object.keys(when).length > 0, "needs at least one condition")
  .refine(
    (when) => !((when.tool ?? when.arguments ?? when.result) && (when.model ?? when.reply)),
    "matches one step, so it cannot mix tool, arguments or result with model or reply",
  );

const matchRule = z.strictObject({
  label: customLabel,
  when: conditions,
  severity: severity.default("warning"),
  blame,
  message: text.optional(),
  /** Makes a match fail the run, and so spend the error budget. */
  fails_run: z.boolean().default(false),
});

const scoreRule = z
  .strictObject({
    name: text,
    below: z.number().optional(),
    above: z.number().optional(),
    is: names,
    label: customLabel.optional(),
    severity: severity.default("error"),
    blame,
    sets_verdict: z.boolean().default(false),
  })
  .refine((rule) => (rule.below ?? rule.above ?? rule.is) !== undefined, "needs below, above or is")
  .refine((rule) => rule.label !== undefined || rule.sets_verdict, "needs a label or sets_verdict");

const sections = {
  thresholds: z
    .strictObject({
      loop_repeats: repeats,
      handoff_repeats: repeats,
      retry_attempts: repeats,
      context_share: z.number().positive().max(1).optional(),
    })
    .optional(),
  budget: z.strictObject({ steps: amount, tokens: amount, cost_usd: amount, duration_ms: amount }).optional(),
  tools: z
    .strictObject({
      allowed: names,
      forbidden: names,
      approval: names,
      write: names,
      read: names,
      polling: names,
      final: names,
    })
    .optional(),
  disable: names,
  labels: z.array(matchRule).optional(),
  scores: z.array(scoreRule).optional(),
  problems: z.array(problemRuleSchema).optional(),
};
const sectionsSchema = z.strictObject(sections);
type Sections = z.infer<typeof sectionsSchema>;

/** `questions` are the labels of the user's own questions for the judge, which `disable` may name too. */
export const policySchemaWith = (questions: string[]) =>
  z
    .strictObject({ ...sections, agents: z.record(z.string(), sectionsSchema).optional() })
    .superRefine((policy, context) => {
      const scopes = Object.entries(policy.agents ?? {}).map(([agent, scope]) => ({ path: ["agents", agent], scope }));
      for (const { path, scope } of [{ path: [], scope: policy }, ...scopes]) {
        const own = [policy, scope].flatMap(({ labels = [], scores = [] }) => [...labels, ...scores]);
        for (const [index, label] of (scope.disable ?? []).entries()) {
          if (describeLabel(label) || questions.includes(label) || own.some((rule) => rule.label === label)) continue;
          context.addIssue({
            code: "custom",
            path: [...path, "disable", index],
            message: `no label is named ${label}`,
          });
        }
      }
    })
    .prefault({});

export const policySchema = policySchemaWith([]);

export type Policy = z.infer<typeof policySchema>;
export type MatchRule = z.infer<typeof matchRule>;
export type ScoreRule = z.infer<typeof scoreRule>;
export type Rules = ReturnType<typeof rulesFor>;

const DEFAULT_THRESHOLDS = { loop_repeats: 4, handoff_repeats: 3, retry_attempts: 6, context_share: 0.9 };

/** The rules for one agent. Its settings replace the general ones key by key, and its lists of rules add to them. */
export function rulesFor(policy: Policy, agent: string) {
  const own: Sections = (policy.agents && Object.hasOwn(policy.agents, agent) && policy.agents[agent]) || {};
  return {
    thresholds: { ...DEFAULT_THRESHOLDS, ...policy.thresholds, ...own.thresholds },
    budget: { ...policy.budget, ...own.budget },
    tools: { ...policy.tools, ...own.tools },
    disable: [...(policy.disable ?? []), ...(own.disable ?? [])],
    labels: [...(policy.labels ?? []), ...(own.labels ?? [])],
    scores: [...(policy.scores ?? []), ...(own.scores ?? [])],
    // The first rule that matches applies, so the agent's own come first.
    problems: [...(own.problems ?? []), ...(policy.problems ?? [])],
  };
}

/** Whether a name matches one of the patterns, in which `*` stands for any text. */
export function isListed(name: string, patterns: readonly string[] | undefined): boolean {
  return (patterns ?? []).some((pattern) => {
    const [first = "", ...middle] = pattern.split("*");
    const last = middle.pop();
    if (last === undefined) return name === pattern;
    let from = first.length;
    for (const part of middle) {
      const at = name.indexOf(part, from);
      if (at < 0) return false;
      from = at + part.length;
    }
    return name.startsWith(first) && name.endsWith(last) && from <= name.length - last.length;
  });
}
