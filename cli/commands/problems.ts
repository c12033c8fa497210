import { Command, InvalidArgumentError, Option } from "commander";
import type {
  ChangedProblems,
  ProblemDetail,
  ProblemList,
  ProblemSummary,
} from "../../collector/api/schemas/problems.ts";
import { formatTime } from "../../src/input/time.ts";
import { PROBLEM_ORDERS, PROBLEM_STATUSES } from "../../src/problems/problem-filter.ts";
import { heading, list, stored, words } from "../../src/reports/document/document.ts";
import { dollars } from "../../src/reports/document/numbers.ts";
import { problemDocument } from "../../src/reports/problems/problem-document.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { printDocument, zoneOption } from "../report-output.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { plural, print, printable, printJson, table, warn } from "../terminal.ts";

const ID_HELP = "the problem's id, or at least its first six characters";
const BARS = "▁▂▃▄▅▆▇█";

const listCommand = new Command("list")
  .summary("list problems (the default)")
  .description("List the problems of the runs that match the filters. Regressed, new and rising ones come first.");
withRunFilters(listCommand, { verb: "count" })
  .option(
    "--status <status>",
    `list only problems with this status (choices: ${PROBLEM_STATUSES.join(", ")})`,
    (value: string, earlier: string[] = []) => {
      if (!PROBLEM_STATUSES.some((status) => status === value))
        throw new InvalidArgumentError(`Expected one of ${PROBLEM_STATUSES.join(", ")}.`);
      return [...earlier, value];
    },
  )
  .option("--all", "also list problems that were no run's first cause, such as errors that runs recovered from")
  .addOption(new Option("--sort <order>", "the order of the list").choices(PROBLEM_ORDERS).default("priority"))
  .option("--limit <count>", "the maximum number of problems to list", wholeNumber(1, 1000), 50)
  .option("--json", "print the list as JSON: {problems, total, …}")
  .action(async ({ json, ...flags }: RunFilterFlags) => {
    const found = await new Client().get<ProblemList>("/api/v1/problems", queryOf(flags));
    for (const warning of found.warnings ?? []) warn(`warning: ${warning}`);
    if (found.ungrouped_runs > 0)
      warn(
        `warning: an earlier release stored ${plural(found.ungrouped_runs, "run")} with findings in this range. "runlight relabel" gives them problems`,
      );
    if (json) return printJson(found);
    if (found.total === 0) return print(emptyListText(found, flags));

    const columns = [
      "problem",
      "status",
      "trend",
      "runs",
      "failed",
      "users",
      "cost",
      `first seen (${flags.zone})`,
      "release",
      "title",
    ];
    const rows = found.problems.map((problem) => [
      problem.problem_id,
      statusLabel(problem),
      sparkline(problem.trend),
      problem.runs,
      problem.failed_runs,
      problem.users ?? "unknown",
      (problem.cost_usd !== null && problem.unpriced_runs > 0 ? "≥ " : "") + dollars(problem.cost_usd),
      formatTime(problem.first_seen, flags.zone),
      problem.first_release,
      problem.title,
    ]);
    print(...table(columns, rows));
    if (found.problems.some(({ sampled }) => sampled))
      print("Some of these runs were sampled, so the true figures are higher.");
    if (found.total > rows.length)
      print(`Showing ${rows.length} of ${plural(found.total, "problem")}. Raise --limit to see more.`);
  });

function emptyListText({ traffic }: ProblemList, { from, to, all }: RunFilterFlags): string {
  const runs = traffic.reduce((sum, count) => sum + count, 0);
  if (runs === 0) return `No run matches from ${from} to ${to}. Set an earlier --from to include older runs.`;
  const advice = all ? "" : " Add --all to include errors that runs recovered from.";
  return `No problem matches in the ${plural(runs, "run")} from ${from} to ${to}.${advice}`;
}

function statusLabel({ status, is_new, is_rising }: ProblemSummary): string {
  if (status === "regressed") return "REGRESSED";
  return status === "open" && (is_new || is_rising) ? (is_new ? "NEW" : "RISING") : status;
}

/** One character for two buckets. */
function sparkline(trend: number[]): string {
  const counts = trend.flatMap((runs, bucket) => (bucket % 2 === 0 ? runs + (trend[bucket + 1] ?? 0) : []));
  const highest = Math.max(...counts);
  return counts.map((runs) => (runs === 0 ? "·" : BARS[Math.ceil((runs / highest) * BARS.length) - 1])).join("");
}

const showCommand = new Command("show")
  .summary("show one problem")
  .description(
    "Show a problem: its impact, its likely cause, what sets its runs apart, example runs, its history and why its runs were grouped.",
  )
  .argument("<problem>", ID_HELP)
  .option("--from <time>", "the start of the time range (default: 24h, or the last day on which the problem was seen)")
  .option("--to <time>", "the end of the time range", "now")
  .addOption(zoneOption())
  .addOption(new Option("--markdown", "print a summary for a ticket").conflicts("json"))
  .option("--json", "print the problem as JSON")
  .action(async (id: string, { json, markdown, ...range }: { json?: boolean; markdown?: boolean; zone: string }) => {
    const client = new Client();
    const query = { ...range, console_url: client.url, diagnose: true };
    const detail = await client.get<ProblemDetail>(`/api/v1/problems/${encodeURIComponent(id)}`, query);
    for (const warning of detail.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(detail);
    if (markdown) return print(detail.markdown.trimEnd());
    const { title, blocks } = problemDocument(detail, range.zone);
    const shared = list(detail.components.map(({ name, value }) => words`${name}: ${stored(value)}`));
    printDocument({ title, blocks: [...blocks, ...(shared.length > 0 ? [heading("Grouped by"), ...shared] : [])] });
  });

async function change(ids: string[], { json, ...note }: { json?: boolean; status?: string; comment?: string }) {
  const changed = await new Client().patch<ChangedProblems>("/api/v1/problems", { ids, ...note });
  if (json) return printJson(changed);
  print(...changed.problems.map(({ problem_id, status, title }) => printable(`${problem_id} is ${status}: ${title}`)));
}

const NEEDS_KEY = "This needs a write key if the collector has keys.";
const JSON_HELP = "print the changed problems as JSON: {problems}";

const statusCommand = (name: string, status: string, summary: string, description: string): Command =>
  new Command(name)
    .summary(summary)
    .description(`${description} ${NEEDS_KEY}`)
    .argument("<problem...>", ID_HELP)
    .option("-m, --comment <text>", "a comment for the problem's history")
    .option("--json", JSON_HELP)
    .action((ids: string[], flags) => change(ids, { ...flags, status }));

const commentCommand = new Command("comment")
  .summary("add a comment to a problem's history")
  .description(`Add a comment to a problem's history, and leave its status as it is. ${NEEDS_KEY}`)
  .argument("<problem>", ID_HELP)
  .argument("<text>", "the comment")
  .option("--json", JSON_HELP)
  .action((id: string, comment: string, flags) => change([id], { ...flags, comment }));

export const problemsCommand = new Command("problems")
  .summary("list, show and resolve problems")
  .description(
    'A problem is one thing to fix, which many runs can have. "runlight problems list --help" shows the filters.',
  );
for (const command of [
  listCommand,
  showCommand,
  statusCommand(
    "resolve",
    "resolved",
    "mark problems as fixed",
    "Mark problems as fixed. One that a later live run has again becomes regressed.",
  ),
  statusCommand(
    "ignore",
    "ignored",
    "move problems to the end of the list",
    "Move problems to the end of the list, however often they recur.",
  ),
  statusCommand(
    "reopen",
    "open",
    "mark problems as open again",
    "Mark resolved, regressed or ignored problems as open.",
  ),
  commentCommand,
])
  problemsCommand.addCommand(command.exitOverride(), { isDefault: command === listCommand });
