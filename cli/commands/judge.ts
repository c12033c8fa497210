import { createInterface } from "node:readline/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import type { JudgeStatus, JudgeTry } from "../../collector/api/schemas/judge.ts";
import { SKIPPED } from "../../collector/judge/try-reply.ts";
import { UserError } from "../../src/input/errors.ts";
import { LABEL_NAME } from "../../src/judge/record.ts";
import { isScorable, score, type TestCase } from "../../src/judge/scores.ts";
import { dollars } from "../../src/reports/document/numbers.ts";
import type { RunList } from "../../src/reports/run-list.ts";
import { Client, ResponseError } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { estimateOf, type Tried, totalsOf, tryAll } from "../judge/batch.ts";
import { readKnownRuns } from "../judge/known-runs.ts";
import { errorLines, estimateLine, findingLines, scoreLines, statusLines, totalLines } from "../judge/output.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { plural, print, printJson, warn } from "../terminal.ts";

interface OwnFlags {
  name: string;
  against?: string;
  limit?: number;
  concurrency: number;
  yes?: boolean;
  status?: boolean;
  json?: boolean;
}

/** The runs to judge, and what to make of the answers. */
interface Task<Item> {
  items: Item[];
  /** The part of the request that names the run. */
  subjectOf(item: Item): object;
  isWorthACall(item: Item, asked: string[]): boolean;
  report(tried: Tried<Item>[]): { fields: object; lines: string[] };
}

const DEFAULT_RUNS = 20;
const OWN_FLAGS = ["name", "against", "limit", "concurrency", "yes", "status", "json"];

function labelName(text: string): string {
  if (LABEL_NAME.test(text)) return text;
  throw new InvalidArgumentError("Expected lower case with underscores, such as promised_refund.");
}

export const judgeCommand = withRunFilters(
  new Command("judge")
    .summary("have a model answer questions about runs")
    .description(
      "Try a question on recent runs with the collector's judge, or score the judge on runs with known truth. The cost is estimated first, and counts in the judge's daily budget. No finding is stored.",
    )
    .argument("[question]", "a question to answer with yes or no (default: the judge's configured questions)")
    .option("--name <label>", "the label of that question, by which --against finds its truth", labelName, "question")
    .option("--against <file>", "score the judge on the transcripts in this file, each of which has a truth")
    .option(
      "--limit <count>",
      `read at most this many runs (default: ${DEFAULT_RUNS}, or the whole file)`,
      wholeNumber(1, 10_000),
    )
    .option("--concurrency <count>", "how many calls to make at once", wholeNumber(1, 32), 2)
    .option("--yes", "go on after the estimate, without asking")
    .addOption(
      new Option("--status", "only show the judge's calls and cost for each day").conflicts(["against", "yes"]),
    )
    .option(
      "--json",
      "print the result as JSON: {estimate, totals, runs} or, with --against, {estimate, totals, scores}",
    ),
  { verb: "match" },
).action(async (ask: string | undefined, flags: OwnFlags & RunFilterFlags, command: Command) => {
  const client = new Client();
  const status = await client.get<JudgeStatus>("/api/v1/judge");
  if (flags.status) return flags.json ? printJson(status) : print(...statusLines(status));
  if (!status.judge) throw new UserError("this collector has no judge: add the section judge to its config file");

  const filters = Object.fromEntries(Object.entries(flags).filter(([flag]) => !OWN_FLAGS.includes(flag)));
  const question = ask === undefined ? undefined : { label: flags.name, ask };
  const options = { ...flags, client, judge: status.judge, question };
  if (flags.against === undefined)
    return perform(await storedRuns(client, filters as RunFilterFlags, flags.limit ?? DEFAULT_RUNS), options);
  if (Object.keys(filters).some((flag) => command.getOptionValueSource(flag) === "cli"))
    throw new UserError("--against reads a file, so the flags that choose stored runs do not apply");
  return perform(await knownRuns(flags.against, flags.limit ?? Number.POSITIVE_INFINITY), options);
});

async function storedRuns(client: Client, filters: RunFilterFlags, limit: number): Promise<Task<string>> {
  const { runs, warnings = [] } = await client.get<RunList & { warnings?: string[] }>("/api/v1/runs", {
    ...queryOf(filters),
    limit,
  });
  for (const warning of warnings) warn(`warning: ${warning}`);
  if (runs.length === 0) throw new UserError("no run matches: widen --from, or leave out a filter");
  return {
    items: [...new Set(runs.map(({ run_id }) => run_id))],
    subjectOf: (run_id) => ({ run_id }),
    isWorthACall: () => true,
    report: (tried) => ({
      fields: { runs: tried.map(({ item, reply }) => ({ run_id: item, ...reply })) },
      lines: findingLines(tried),
    }),
  };
}

async function knownRuns(path: string, limit: number): Promise<Task<TestCase>> {
  const { cases, unreadable } = await readKnownRuns(path, limit);
  if (unreadable > 0) process.exitCode = 1;
  return {
    items: cases,
    subjectOf: ({ transcript }) => ({ transcript }),
    isWorthACall: isScorable,
    report(tried) {
      const scores = score(tried.map(({ item, reply }) => ({ test: item, ...reply })));
      return { fields: { scores }, lines: scoreLines(scores) };
    },
  };
}

interface Options extends OwnFlags {
  client: Client;
  judge: NonNullable<JudgeStatus["judge"]>;
  question: object | undefined;
}

async function perform<Item>(task: Task<Item>, options: Options): Promise<void> {
  const { client, judge, question, concurrency, yes, json } = options;
  const sender = (dry_run: boolean) => (item: Item) =>
    client.post<JudgeTry>("/api/v1/judge/try", { ...task.subjectOf(item), question, dry_run }).catch(skipRun);

  const estimated = await tryAll(task.items, sender(true), concurrency);
  if (estimated.stopped) throw new UserError(estimated.stopped);
  const replies = estimated.tried.map(({ reply }) => reply);
  for (const line of errorLines(replies, (amount) => `Skipping ${plural(amount, "run")}`)) warn(line);
  const readable = estimated.tried.filter(({ reply }) => reply.outcome === "estimated");
  const chosen = readable.filter(({ item, reply }) => task.isWorthACall(item, reply.questions));
  if (readable.length === 0) throw new UserError("the judge can read none of these runs");
  if (chosen.length === 0)
    throw new UserError("no run's truth has success, or the label of a question that the judge is asked");

  const estimate = estimateOf(chosen.map(({ reply }) => reply));
  const left = Math.max(0, judge.daily_budget_usd - judge.charged_today_usd);
  warn(`${estimateLine(estimate, judge.model)} Today's budget has ${dollars(left)} left.`);
  if (!yes && !(await confirm())) return json ? printJson({ estimate }) : undefined;

  const items = chosen.map(({ item }) => item);
  const { tried, stopped } = await tryAll(items, sender(false), concurrency);
  const answers = tried.map(({ reply }) => reply);
  const [totals, { fields, lines }] = [totalsOf(answers), task.report(tried)];
  if (json) printJson({ estimate, totals, ...fields, stopped });
  else print(...lines, ...totalLines(answers));
  if (stopped) warn(`Stopped after ${tried.length} of ${plural(items.length, "call")}: ${stopped}.`);
  if (totals.answered === 0) process.exitCode = 2;
  else if (totals.answered < items.length) process.exitCode = 1;
}

/** A transcript that is too large to send, or a run that was erased meanwhile, must not cost the others. */
function skipRun(error: unknown): JudgeTry {
  if (error instanceof ResponseError && [404, 413].includes(error.status)) return { ...SKIPPED, error: error.message };
  throw error;
}

async function confirm(): Promise<boolean> {
  if (!process.stdin.isTTY) {
    warn("Nothing was sent to the model. Add --yes to go on.");
    return false;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Go on? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
