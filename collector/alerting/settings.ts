/** The config file's `alerting`. Durations are parsed to milliseconds. No message here may quote a URL or a key. */
import { Info } from "luxon";
import { z } from "zod";
import { durationSchema } from "../../src/input/duration.ts";

const severity = z.enum(["page", "ticket"]);
const name = z.string().regex(/^\w[\w.-]{0,99}$/, "expected at most 100 letters, digits, _, - and .");
const httpUrl = z.url({ protocol: /^https?$/, error: "expected an http or https URL" });
const headers = z
  .record(
    z.string().regex(/^[\w-]+$/),
    z
      .string()
      .trim()
      .regex(/^[ -~]*$/, "a header may hold only printable ASCII characters"),
  )
  .default({});
/** `true` stands for each interval. */
const heartbeat = z
  .union([z.boolean(), durationSchema("1s")], "expected true, or a duration such as 5m")
  .default(false);

const receiverSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("webhook"), url: httpUrl, headers, heartbeat }),
  z.strictObject({ type: z.literal("alertmanager"), url: httpUrl, headers, heartbeat }),
  z.strictObject({ type: z.literal("slack"), url: httpUrl }),
  z.strictObject({
    type: z.literal("pagerduty"),
    routing_key: z.string().trim().min(1, "expected the integration's key, and this is empty"),
    url: httpUrl.default("https://events.pagerduty.com/v2/enqueue"),
  }),
]);

const routeSchema = z.strictObject({
  match: z.record(z.string(), z.string("expected a string: put a number in quotes")).default({}),
  /** An empty list sends the alert nowhere. */
  to: z.array(z.string()),
});

export const ownRuleSchema = z.strictObject({
  name,
  severity: severity.default("ticket"),
  for: durationSchema().default(0),
  keep_firing_for: durationSchema().optional(),
  /** `{{column}}` stands for that column of the row. */
  summary: z.string().trim().min(1).max(1000).optional(),
  runbook_url: httpUrl.optional(),
  sql: z.string().trim().min(1),
});

const overrideSchema = z.strictObject({ enabled: z.boolean().default(true), severity: severity.optional() });

export const alertingSchema = z
  .strictObject({
    interval: durationSchema("1s", "1h").default(60_000),
    repeat: durationSchema("1s").default(4 * 3_600_000),
    external_url: httpUrl.optional(),
    /** The address of a copy of `docs/alerts.md`. */
    runbook_url: httpUrl.optional(),
    /** `loadConfig` fills in that of the objectives. */
    time_zone: z
      .string()
      .refine((zone) => Info.normalizeZone(zone).isValid, "expected a time zone such as UTC or Europe/Paris")
      .optional(),
    /** Whether notifications may quote the text of errors. */
    quote_errors: z.boolean().default(true),
    receivers: z.record(name, receiverSchema).default({}),
    routes: z.array(routeSchema).default([]),
    rules: z.array(ownRuleSchema).default([]),
    built_in: z.record(z.string(), overrideSchema).default({}),
  })
  .superRefine(({ receivers, routes, rules }, context) => {
    const report = (path: PropertyKey[], message: string) => context.addIssue({ code: "custom", path, message });
    for (const [index, { to }] of routes.entries()) {
      for (const receiver of to) {
        const found = Object.hasOwn(receivers, receiver) ? receivers[receiver] : undefined;
        if (!found) report(["routes", index, "to"], `there is no receiver named ${receiver}`);
        else if (isHeartbeat(found)) report(["routes", index, "to"], `${receiver} is a heartbeat, and takes no alerts`);
      }
    }
    for (const [index, rule] of rules.entries()) {
      if (rules.findIndex((each) => each.name === rule.name) < index)
        report(["rules", index, "name"], `another rule is named ${rule.name}`);
    }
  });

export type AlertingSettings = z.infer<typeof alertingSchema>;
export type ReceiverSettings = z.infer<typeof receiverSchema>;
export type OwnRule = z.infer<typeof ownRuleSchema>;

/** Any request resets a dead man's switch, so such a receiver must get nothing but heartbeats. */
export const isHeartbeat = (receiver: ReceiverSettings): boolean =>
  "heartbeat" in receiver && receiver.heartbeat !== false;
