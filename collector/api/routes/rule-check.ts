import { z } from "zod";
import { durationSchema } from "../../../src/input/duration.ts";
import { parseRange } from "../../../src/input/time.ts";
import { backtest } from "../../alerting/backtest.ts";
import { checkRule } from "../../alerting/check-rule.ts";
import { ownRule } from "../../alerting/rules.ts";
import { ownRuleSchema } from "../../alerting/settings.ts";
import { ApiError } from "../../http/api-error.ts";
import { route } from "../route.ts";
import { ruleCheckSchema } from "../schemas/rule-check.ts";

/** These make a week's default step 15 minutes, and allow a week at a step of one minute. */
const DEFAULT_STEPS = 672;
const MAX_STEPS = 10_080;

export const ruleCheckRoute = route({
  method: "POST",
  path: "/api/v1/alerts/check",
  summary: "Checks an alert rule, and replays it over stored runs to tell how often it would have fired.",
  permission: "read",
  hidesContent: true,
  reportsProgress: true,
  input: z
    .strictObject({
      name: z.string().optional().describe("A built-in rule, or one in the collector's config file."),
      rule: ownRuleSchema.optional().describe("A rule as the config file would have it."),
      from: z
        .string()
        .default("7d")
        .describe("The start of the time range, such as 2h, yesterday or an ISO 8601 time."),
      to: z.string().default("now"),
      zone: z.string().default("UTC").describe("The time zone for times that are given without one."),
      step: durationSchema("1s").optional().describe("The time between evaluations. For a week, the default is 15m."),
    })
    .refine(({ name, rule }) => (name === undefined) !== (rule === undefined), "give either name or rule"),
  output: ruleCheckSchema,
  async handle({ name, rule: given, from, to, zone, step }, { alerting, config, sql, onProgress }) {
    const { interval } = config.alerting;
    const rules = alerting.rules.filter(({ origin }) => origin !== "internal");
    const rule = given
      ? { ...ownRule(given, interval), project: alerting.projectLabel }
      : rules.find(({ id }) => id === name);
    if (!rule) throw new ApiError(404, `no rule with a query has this name: ${rules.map(({ id }) => id).join(", ")}`);

    const range = parseRange(from, to, { now: Date.now(), zone });
    const stepMs = step ?? interval * Math.ceil((range.to - range.from) / DEFAULT_STEPS / interval);
    if ((range.to - range.from) / stepMs > MAX_STEPS)
      throw new ApiError(
        400,
        `this would take more than ${MAX_STEPS} evaluations: choose a longer step or a shorter range`,
      );
    const error = rule.origin === "own" && (await checkRule(rule, sql));
    if (error) throw new ApiError(400, `the rule ${rule.id} cannot run: ${error}`);
    return backtest({ rule, rules, ...range, stepMs, onProgress }, sql);
  },
  audit: { action: "check_rule", subject: ({ name, rule }) => ({ targets: [name ?? rule?.name], sql: rule?.sql }) },
});
