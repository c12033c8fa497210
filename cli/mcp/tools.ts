import { z } from "zod";
import type { Postmortem } from "../../src/reports/postmortem/postmortem.ts";
import type { QueryDescription, QueryResult } from "../../src/reports/queries/library.ts";
import { PARAMETERS } from "../../src/reports/queries/query.ts";
import type { RunDetail } from "../../src/reports/run-detail.ts";
import { type RunList, runFilterSchema } from "../../src/reports/run-list.ts";
import type { Client } from "../client.ts";

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  read(input: z.output<Input>, client: Client): Promise<unknown>;
}

const tool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;

const { from, to, zone } = runFilterSchema.shape;
const times = { from: from.describe("2h, yesterday 14:30, ISO 8601 or epoch time"), to, zone };
const name = z.string().optional();
const limit = z.int().min(1).max(100).default(20);

/** Most of a row's columns are empty for any one kind of step. */
const withoutEmptyFields = (row: object): object =>
  Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null && value !== "" && value?.length !== 0));

async function query(client: Client, name: string, params: object, zone: string) {
  const { columns: _, ...result } = await client.post<QueryResult>(`/api/v1/queries/${encodeURIComponent(name)}`, {
    params,
    zone,
  });
  return result;
}

export const TOOLS: Record<string, Tool> = {
  list_runs: tool({
    description:
      "Lists agent runs. failed: known to have failed. suspect: probably failed. A field that is absent is unknown.",
    input: runFilterSchema.extend({ limit, failed: z.boolean().optional(), suspect: z.boolean().optional() }),
    async read(filter, client) {
      const { runs, ...rest } = await client.get<RunList>("/api/v1/runs", filter);
      return { ...rest, runs: runs.map(withoutEmptyFields) };
    },
  }),
  get_run: tool({
    description: "One run: its findings, and a page of its steps with their prompts, arguments and results.",
    input: z.strictObject({
      id: z.string().trim().min(1).describe("A run's id, or its first characters"),
      offset: z.int().min(0).default(0).describe("Steps to skip"),
      limit: limit.describe("Fewer steps leave more room for each one's text"),
    }),
    async read({ id, offset, limit }, client) {
      const { run, steps, findings } = await client.get<RunDetail>(`/api/v1/runs/${encodeURIComponent(id)}`);
      const offsets = new Map(steps.map(({ step_id }, index) => [step_id, index]));
      return {
        run: withoutEmptyFields(run),
        findings: findings.map((finding) => ({ ...finding, step_offset: offsets.get(finding.step_id) })),
        steps: steps.slice(offset, offset + limit).map(withoutEmptyFields),
        next_offset: offset + limit < steps.length ? offset + limit : null,
      };
    },
  }),
  list_findings: tool({
    description: "The newest findings across runs: label, severity, blame, step and message.",
    input: z.strictObject({ ...times, label: name, agent: name, source: name.describe("The default is live"), limit }),
    read: ({ zone, ...params }, client) => query(client, "findings", params, zone),
  }),
  list_queries: tool({
    description: "The library of postmortem queries that run_query runs, with their parameters.",
    input: z.strictObject({}),
    async read(_, client) {
      const { queries } = await client.get<{ queries: QueryDescription[] }>("/api/v1/queries");
      return {
        parameters: PARAMETERS,
        queries: queries.map(({ name, description, parameters }) => ({
          name,
          description,
          parameters: parameters.map((parameter) => parameter.name),
        })),
      };
    },
  }),
  run_query: tool({
    description: "Runs a query of the library, such as first-causes, provider-errors, tool-errors or releases.",
    input: z.strictObject({
      name: z.string().min(1),
      params: z
        .record(z.string(), z.union([z.string(), z.number()]))
        .default({})
        .describe('Such as {"from": "2h"}'),
      zone,
    }),
    read: ({ name, params, zone }, client) => query(client, name, params, zone),
  }),
  sql: tool({
    description:
      "Runs one read-only ClickHouse query on the views runs, steps, findings, spans and logs; DESCRIBE lists a " +
      "view's columns. Count runs with sum(sample_weight). NULL is unknown. source = 'live' is production.",
    input: z.strictObject({ sql: z.string().min(1) }),
    read: ({ sql }, client) => client.sql(sql),
  }),
  postmortem: tool({
    description:
      "Finds the incident in a window of time: onset, recovery, likely cause, impact, changes and example runs. " +
      "incident is null when nothing stands out.",
    input: z.strictObject({
      ...times,
      agent: name,
      environment: name,
      with_sql: z.boolean().default(false).describe("Add the query behind each figure"),
    }),
    async read({ with_sql, ...window }, client) {
      const { curves: _, sql, ...report } = await client.get<Postmortem>("/api/v1/postmortem", window);
      return with_sql ? { ...report, sql } : report;
    },
  }),
};
