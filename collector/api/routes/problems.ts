import { z } from "zod";
import type { AuditSubject } from "../../../src/audit/event.ts";
import { projectFlag } from "../../../src/input/project.ts";
import { MAX_COMMENT_LENGTH, problemFilterSchema, SETTABLE_STATUSES } from "../../../src/problems/problem-filter.ts";
import { toMarkdown } from "../../../src/reports/document/markdown.ts";
import { diagnosisSettings } from "../../../src/reports/incidents/incidents.ts";
import { problemCause } from "../../../src/reports/problems/problem-cause.ts";
import {
  describeProblem,
  findProblems,
  type ProblemRow,
  problemRows,
} from "../../../src/reports/problems/problem-detail.ts";
import { problemDocument } from "../../../src/reports/problems/problem-document.ts";
import { listProblems } from "../../../src/reports/problems/problem-list.ts";
import { runSelectionSchema } from "../../../src/runs/run-filter.ts";
import { noteProblems, type ProblemNote, problemHistory } from "../../../src/store/problem-status.ts";
import { consoleUrlIn } from "../console-url.ts";
import { type RouteContext, route } from "../route.ts";
import { changedProblemsSchema, problemDetailSchema, problemListSchema, problemSchema } from "../schemas/problems.ts";
import { labelWarnings } from "../unknown-labels.ts";
import { commentFor } from "../without-content.ts";

const MAX_CHANGED_AT_ONCE = 1000;

const id = z.string().trim().max(100).describe("The problem's id, or at least its first six characters.");
const note = {
  status: z.enum(SETTABLE_STATUSES).optional().describe("Without it, the status stays as it is."),
  comment: z.string().trim().max(MAX_COMMENT_LENGTH).optional(),
};
const saysSomething = [
  ({ status, comment }: ProblemNote) => Boolean(status || comment),
  "give a status or a comment",
] as const;

const subjectOf = (targets: string[], { status, comment }: ProblemNote): AuditSubject => ({
  targets,
  details: { status, commented: comment ? true : undefined },
});

export const problemsRoute = route({
  method: "GET",
  path: "/api/v1/problems",
  summary: "Lists the problems of the runs that match. By default, those that were the first cause of at least one.",
  permission: "read",
  input: problemFilterSchema,
  output: problemListSchema,
  async handle(filter, { config, sql }) {
    const list = await listProblems(sql, filter, Date.now());
    return { ...list, ...(await labelWarnings(filter, config, sql)) };
  },
});

export const problemRoute = route({
  method: "GET",
  path: "/api/v1/problems/:id",
  summary: "Returns one problem. The range and the filters choose the runs for its examples and its comparison.",
  permission: "read",
  hidesContent: true,
  input: runSelectionSchema.omit({ problem: true }).extend({
    id,
    from: z.string().optional().describe("By default 24 hours ago, or 24 hours before the last run if that is older."),
    console_url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The console's address, for the links in `markdown`."),
    diagnose: z
      .union([z.boolean(), z.stringbool()])
      .default(false)
      .describe("Adds `diagnosis`, with the problem's likely cause. In heavy traffic that takes some seconds."),
  }),
  output: problemDetailSchema,
  async handle({ id: given, console_url, diagnose, ...selection }, { sql, storage, config, project, caller }) {
    const [id] = (await findProblems(sql, [given])) as [string];
    const events = await problemHistory(await storage.database(), id);
    const history = events.map((event) => ({ ...event, comment: commentFor(caller, event.comment, event.by) }));
    const described = await describeProblem(sql, id, selection, history, Date.now());
    const settings = diagnosisSettings(config.objectives);
    const detail = {
      ...described,
      replay_command: described.replay_command && described.replay_command + projectFlag(project),
      ...(await labelWarnings(selection, config, sql)),
      diagnosis: diagnose ? await problemCause(sql, described, selection, settings) : undefined,
    };
    const consoleUrl = consoleUrlIn(project, console_url);
    return { ...detail, markdown: toMarkdown(problemDocument(detail, selection.zone, consoleUrl)) };
  },
});

export const changeProblemRoute = route({
  method: "PATCH",
  path: "/api/v1/problems/:id",
  summary: "Resolves, ignores or reopens a problem, or comments on it.",
  permission: "write",
  hidesContent: true,
  input: z.strictObject({ id, ...note }).refine(...saysSomething),
  output: problemSchema,
  handle: async ({ id, ...note }, context) => (await change([id], note, context))[0] as ProblemRow,
  audit: { action: "change_problem", subject: ({ id, ...note }, reply) => subjectOf([reply?.problem_id ?? id], note) },
});

export const changeProblemsRoute = route({
  method: "PATCH",
  path: "/api/v1/problems",
  summary: "Makes the same change to several problems. If an id is unknown, none is changed.",
  permission: "write",
  hidesContent: true,
  input: z.strictObject({ ids: z.array(id).min(1).max(MAX_CHANGED_AT_ONCE), ...note }).refine(...saysSomething),
  output: changedProblemsSchema,
  handle: async ({ ids, ...note }, context) => ({ problems: await change(ids, note, context) }),
  audit: {
    action: "change_problem",
    subject: ({ ids, ...note }, reply) => subjectOf(reply?.problems.map(({ problem_id }) => problem_id) ?? ids, note),
  },
});

async function change(
  given: string[],
  note: ProblemNote,
  { sql, storage, caller }: RouteContext,
): Promise<ProblemRow[]> {
  const ids = await findProblems(sql, given);
  await noteProblems(await storage.database(), ids, note, caller.name);
  return problemRows(sql, ids);
}
