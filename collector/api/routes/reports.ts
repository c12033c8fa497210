/** Each report comes as JSON. With `format`, the reply also holds it written out, as `document`. */
import { z } from "zod";
import { parseRange } from "../../../src/input/time.ts";
import { coverageOf } from "../../../src/reports/coverage/coverage.ts";
import { coverageDocument } from "../../../src/reports/coverage/coverage-document.ts";
import { FORMATS, render } from "../../../src/reports/document/formats.ts";
import { evaluateRelease } from "../../../src/reports/gate/gate.ts";
import { gateDocument, toJunit } from "../../../src/reports/gate/gate-document.ts";
import { assertKnownLabels } from "../../../src/reports/gate/known-labels.ts";
import { limitsSchema, mergeLimits } from "../../../src/reports/gate/limits.ts";
import { investigate } from "../../../src/reports/postmortem/postmortem.ts";
import { postmortemDocument } from "../../../src/reports/postmortem/postmortem-document.ts";
import { consistencyOf } from "../../../src/reports/trials/consistency.ts";
import { consistencyDocument } from "../../../src/reports/trials/consistency-document.ts";
import { loadTrials } from "../../../src/reports/trials/trials.ts";
import { route } from "../route.ts";

const name = z.string().optional();
const format = z.enum(FORMATS).optional().describe("Adds the report in this format, as document");
const timesSince = (from: string) => ({
  from: z.string().default(from).describe("2h, yesterday 14:30, ISO 8601 or epoch time"),
  to: z.string().default("now"),
  zone: z.string().default("UTC").describe("For times that name none, and for the document"),
});

export const consistencyRoute = route({
  method: "GET",
  path: "/api/v1/consistency",
  summary: "pass@k and pass^k over the runs that name a task, with intervals, flaky tasks and costs",
  permission: "read",
  input: z.strictObject({ agent: name, release: name, model: name, format }),
  async handle({ format, ...scope }, { storage }) {
    const report = consistencyOf(await loadTrials(storage.sql, scope));
    return { ...report, document: format && render(consistencyDocument(report, scope), format) };
  },
});

export const gateRoute = route({
  method: "POST",
  path: "/api/v1/gate",
  summary: "Judges a release by limits and against a baseline. Its status is pass, fail or insufficient",
  permission: "read",
  input: z.strictObject({
    release: z.string().min(1),
    baseline: z.string().min(1).optional(),
    agent: name,
    model: name,
    limits: limitsSchema.default({}).describe("Each replaces the same limit of the config file"),
    format: z.enum([...FORMATS, "junit"]).optional(),
  }),
  async handle({ release, baseline, agent, model, format, ...given }, { storage, config }) {
    const limits = mergeLimits(config.gate, given.limits);
    assertKnownLabels(limits, config.policy, agent);
    const tested = async (release: string) => ({
      release,
      trials: await loadTrials(storage.sql, { release, agent, model }),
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
  summary: "The tools, models and labels of production that no test run has, and the writes that no check follows",
  permission: "read",
  input: z.strictObject({ ...timesSince("7d"), agent: name, release: name.describe("Of the test runs"), format }),
  async handle({ from, to, zone, format, ...scope }, { storage, config }) {
    const range = parseRange(from, to, { now: Date.now(), zone });
    const report = await coverageOf(storage.sql, { ...range, ...scope }, config.policy);
    return { ...report, document: format && render(coverageDocument(report, zone), format) };
  },
});

export const postmortemRoute = route({
  method: "GET",
  path: "/api/v1/postmortem",
  summary:
    "The incident in a window of time, if there is one: its onset, cause and impact, with the SQL of each figure",
  permission: "read",
  input: z.strictObject({
    ...timesSince("24h"),
    agent: name,
    environment: name,
    source: z.enum(["live", "trial", "replay", "import"]).optional().describe("The default is production"),
    format,
    console_url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("Makes links of the document's runs"),
  }),
  async handle({ from, to, zone, format, console_url, ...scope }, { storage, config: { policy, objectives } }) {
    const now = Date.now();
    const asked = parseRange(from, to, { now, zone });
    const window = { from: asked.from, to: asked.from < now ? Math.min(asked.to, now) : asked.to };
    const objective = (agent: string) => objectives.agents[agent]?.success ?? objectives.success;
    const report = await investigate(storage.sql, window, scope, { policy, objective });
    return { ...report, document: format && render(postmortemDocument(report, zone, console_url), format) };
  },
});
