/** Routes that let a test harness count every trial once. They reveal no results, so an ingest key is enough. */
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { allRows } from "../../../src/reports/statement.ts";
import { spanOfFailedTrial } from "../../../src/reports/trials/failed-trial.ts";
import { route } from "../route.ts";
import { trialEndingsSchema, trialNumbersSchema } from "../schemas/trials.ts";

const release = z.string().min(1).max(200);
const time = z.number().min(Date.UTC(2000, 0)).max(Date.UTC(2200, 0)).describe("Epoch milliseconds");

/** The next free number by project and release. The database cannot tell it, because a running batch may have stored nothing. */
const reserved = new LRUCache<string, number>({ max: 10_000 });

export const trialNumbersRoute = route({
  method: "POST",
  path: "/api/v1/trials/numbers",
  summary: "Reserves unused trial numbers for a release, so that two batches of trials do not merge.",
  permission: "ingest",
  audit: false,
  input: z.strictObject({ release, count: z.int().min(1).max(100_000) }),
  output: trialNumbersSchema,
  async handle({ release, count }, { project, sql }) {
    const [stored] = await allRows<{ next: number | null }>(sql, {
      text: "SELECT max(trial) + 1 AS next FROM runs WHERE release = {release:String} AND source = 'trial'",
      values: { release },
    });
    const key = `${project} ${release}`;
    const first = Math.max(stored?.next ?? 0, reserved.get(key) ?? 0);
    reserved.set(key, first + count);
    return { first };
  },
});

const REPORTED = `
  SELECT task_id, trial, argMax(agent, agent != '') AS named_agent
  FROM runs
  WHERE release = {release:String} AND source = 'trial' AND trial BETWEEN {lowest:UInt32} AND {highest:UInt32}
  GROUP BY task_id, trial`;

export const trialEndingsRoute = route({
  method: "POST",
  path: "/api/v1/trials/endings",
  summary: "Reports how trials ended. Each trial that has a problem is stored as a failed run.",
  permission: "ingest",
  hidesContent: true,
  audit: false,
  input: z.strictObject({
    release,
    agent: z.string().optional().describe("The default is the agent that these trials reported."),
    trials: z
      .array(
        z.strictObject({
          task_id: z.string().min(1),
          trial: z
            .int()
            .min(0)
            .max(2 ** 31 - 1),
          started_at: time,
          ended_at: time,
          problem: z
            .string()
            .min(1)
            .max(4000)
            .optional()
            .describe("Why the trial failed, such as a crash or a timeout."),
        }),
      )
      .min(1)
      .max(10_000),
  }),
  output: trialEndingsSchema,
  async handle({ release, agent, trials }, { sql, pipeline }) {
    await pipeline.flush(false);
    const numbers = trials.map(({ trial }) => trial);
    const reported = await allRows<{ task_id: string; trial: number; named_agent: string }>(sql, {
      text: REPORTED,
      values: { release, lowest: Math.min(...numbers), highest: Math.max(...numbers) },
    });
    const keyOf = ({ task_id, trial }: { task_id: string; trial: number }) => `${trial} ${task_id}`;
    const agents = new Map(reported.map((row) => [keyOf(row), row.named_agent]));
    const usual = reported.find((row) => row.named_agent !== "")?.named_agent;

    const failures = trials.flatMap((each) => {
      const { task_id: task, trial: number, started_at: startedAt, ended_at: endedAt, problem } = each;
      const own = agent ?? (agents.get(keyOf(each)) || usual);
      return problem ? spanOfFailedTrial({ release, agent: own, task, number, startedAt, endedAt, problem }) : [];
    });
    await pipeline.receiver.accept(failures);
    await pipeline.flush(false);
    return { silent: trials.flatMap((each, index) => (each.problem || agents.has(keyOf(each)) ? [] : index)) };
  },
});
