/** Each report comes as JSON. With `format`, the reply also holds it written out, as `document`. */
import { z } from "zod";
import { parseRange, parseTime } from "../../../src/input/time.ts";
import { coverageOf } from "../../../src/reports/coverage/coverage.ts";
import { coverageDocument } from "../../../src/reports/coverage/coverage-document.ts";
import { FORMATS, render } from "../../../src/reports/document/formats.ts";
import { evaluateRelease } from "../../../src/reports/gate/gate.ts";
import { gateDocument, toJunit } from "../../../src/reports/gate/gate-document.ts";
import { assertKnownLabels } from "../../../src/reports/gate/known-labels.ts";
import { limitsSchema, mergeLimits } from "../../../src/reports/gate/limits.ts";
import { diagnosisSettings } from "../../../src/reports/incidents/incidents.ts";
import { investigate } from "../../../src/reports/postmortem/postmortem.ts";
import { postmortemDocument } from "../../../src/reports/postmortem/postmortem-document.ts";
import { consistencyOf } from "../../../src/reports/trials/consistency.ts";
import { consistencyDocument } from "../../../src/reports/trials/consistency-document.ts";
import { loadTrials } from "../../../src/reports/trials/trials.ts";
import { whereSchema } from "../../../src/runs/attribute-filter.ts";
import { consoleUrlIn } from "../console-url.ts";
import { route } from "../route.ts";
import { consistencySchema } from "../schemas/consistency.ts";
import { coverageSchema } from "../schemas/coverage.ts";
import { gateReportSchema } from "../schemas/gate.ts";
import { postmortemSchema } from "../schemas/postmortem.ts";
import { incidentScope, pastRange } from "./incidents.ts";

const name = z.string().optional();
const format = z.enum(FORMATS).optional().describe("Adds the report in this format to the reply, as `document`.");
const timeRangeFields = (from: string) => ({
  from: z.string().default(from).describe("The start, such as 2h, yesterday 14:30, ISO 8601 or epoch time."),
  to: z.string().default("now"),
  zone: z.string().default("UTC").describe("The time zone of the document, and of times that are given without one."),
});

export const consistencyRoute = route({
  method: "GET",
  path: "/api/v1/consistency",
  summary: "Reports pass@k, pass^k, flaky tasks and costs for the runs that name a task.",
  permission: "read",
  input: z.strictObject({ agent: name, release: name, model: name, format }),
  output: consistencySchema,
  async handle({ format, ...scope }, { sql }) {
    const report = consistencyOf(await loadTrials(sql, scope));
    return { ...report, document: format && render(consistencyDocument(report, scope), format) };
  },
});

export const gateRoute = route({
  method: "POST",
  path: "/api/v1/gate",
  summary: "Checks a release's trials against limits and against a baseline release.",
  permission: "read",
  audit: false,
  input: z.strictObject({
    release: z.string().min(1),
    baseline: z.string().min(1).optional(),
    agent: name,
    model: name,
    limits: limitsSchema.default({}).describe("Each limit replaces the one of the same name in the config file."),
    format: z.enum([...FORMATS, "junit"]).optional(),
  }),
  output: gateReportSchema,
  async handle({ release, baseline, agent, model, format, ...given }, { sql, config }) {
    const limits = mergeLimits(config.gate, given.limits);
    assertKnownLabels(limits, config.policy, agent, Object.keys(config.judge?.questions ?? {}));
    const tested = async (release: string) => ({
      release,
      trials: await loadTrials(sql, { release, agent, model }),
    });
    const report = evaluateRelease(await tested(release), baseline ? await tested(baseline) : undefined, limits);
    return {
      ...report,
      document: format === "junit" ? toJunit(report) : format && render(gateDocument(report), format),
    };
  },
});

export const coverageRoute = route({
  method: "GET",
  path: "/api/v1/coverage",
  summary: "Lists what occurs in production and in no test run, and the writes that no check follows.",
  permission: "read",
  input: z.strictObject({
    ...timeRangeFields("7d"),
    agent: name,
    release: name.describe("Counts only the test runs of this release."),
    where: whereSchema.describe("KEY=VALUE. Counts only the production runs with this attribute."),
    format,
  }),
  output: coverageSchema,
  async handle({ from, to, zone, format, ...scope }, { sql, config }) {
    const range = parseRange(from, to, { now: Date.now(), zone });
    const report = await coverageOf(sql, { ...range, ...scope }, config.policy);
    return { ...report, document: format && render(coverageDocument(report, zone), format) };
  },
});

export const postmortemRoute = route({
  method: "GET",
  path: "/api/v1/postmortem",
  summary: "Explains the incidents in a time range, and analyses one of them in depth.",
  permission: "read",
  input: z.strictObject({
    ...timeRangeFields("24h"),
    ...incidentScope,
    onset: z
      .string()
      .optional()
      .describe("Analyses the incident that began nearest to this time, instead of the worst."),
    format,
    console_url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The console's URL. With it, the run ids in the document become links."),
  }),
  output: postmortemSchema,
  async handle({ from, to, zone, format, console_url, onset, customer_key, ...scope }, { sql, config, project }) {
    const now = Date.now();
    const report = await investigate(sql, pastRange(from, to, zone), scope, {
      ...diagnosisSettings(config.objectives),
      policy: config.policy,
      customerKey: customer_key,
      onset: onset === undefined ? undefined : parseTime(onset, { now, zone }),
    });
    return {
      ...report,
      document: format && render(postmortemDocument(report, zone, consoleUrlIn(project, console_url)), format),
    };
  },
});
