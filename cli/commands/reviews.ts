import { writeFile } from "node:fs/promises";
import { Command, Option } from "commander";
import type { ReviewExport, ReviewList, ReviewQueue } from "../../collector/api/schemas/reviews.ts";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { formatTime } from "../../src/input/time.ts";
import { Client } from "../client.ts";
import { type FindingFlags, withFindingFilters } from "../finding-flags.ts";
import { jsonLine, plural, print, printable, printJson, table, warn } from "../terminal.ts";

type Flags = FindingFlags & { right?: boolean; wrong?: boolean; queue?: boolean; export?: string };

async function fetchReply<Reply extends { warnings?: string[] }>(path: string, query: object): Promise<Reply> {
  const reply = await new Client().get<Reply>(path, query);
  for (const warning of reply.warnings ?? []) warn(`warning: ${warning}`);
  return reply;
}

async function list({ json, ...filter }: FindingFlags): Promise<void> {
  const reply = await fetchReply<ReviewList>("/api/v1/reviews", filter);
  if (json) return printJson(reply);
  const { reviews, total } = reply;
  if (total === 0) return print("No review matches.");
  const rows = reviews.map(({ reviewed_at, run_id, step_id, label, correct, reviewed_by, comment }) => [
    formatTime(reviewed_at, filter.zone),
    run_id,
    step_id,
    label,
    correct ? "right" : "wrong",
    reviewed_by,
    comment,
  ]);
  print(...table([`reviewed (${filter.zone})`, "run", "step", "label", "marked", "by", "comment"], rows));
  if (total > reviews.length) print(`These are the latest ${reviews.length} of ${plural(total, "review")}.`);
}

async function showQueue({ json, ...request }: FindingFlags): Promise<void> {
  const reply = await fetchReply<ReviewQueue>("/api/v1/reviews/queue", request);
  if (json) return printJson(reply);
  if (reply.findings.length === 0) return print("No finding in this time range is left to review.");
  const rows = reply.findings.map(({ run_id, step_id, label, message }) => [run_id, step_id, label, message]);
  print(
    ...table(["run", "step", "label", "message"], rows),
    "",
    'Read one with "runlight show RUN --content", and mark it with "runlight review RUN LABEL --step STEP --right" or --wrong.',
  );
}

async function exportRuns(file: string, { json, ...selection }: FindingFlags): Promise<void> {
  const lines: string[] = [];
  let withoutContent = 0;
  for (let after: string | null = ""; after !== null; ) {
    const page: ReviewExport = await fetchReply("/api/v1/reviews/export", { ...selection, after });
    for (const transcript of page.transcripts) lines.push(`${jsonLine(transcript)}\n`);
    withoutContent += page.without_content;
    after = page.next;
  }
  if (withoutContent > 0)
    warn(`warning: left out ${plural(withoutContent, "reviewed run")} whose text was not captured or has expired`);
  if (lines.length === 0) throw new UserError("there is no reviewed run to export, so nothing was written");
  if (file === "-") return void process.stdout.write(lines.join(""));
  await writeFile(file, lines).catch((error) => {
    throw new UserError(`cannot write ${file}: ${errorMessage(error)}`);
  });
  if (json) printJson({ runs: lines.length, without_content: withoutContent, file });
  else print(printable(`Saved ${plural(lines.length, "reviewed run")} to ${file}.`));
}

export const reviewsCommand = withFindingFilters(
  new Command("reviews")
    .summary("list reviews, draw findings to review, or export the reviewed runs")
    .description("List the findings that were marked right or wrong, the latest first."),
)
  .addOption(new Option("--right", "list only the findings that were marked right").conflicts("wrong"))
  .option("--wrong", "list only the findings that were marked wrong")
  .addOption(
    new Option("--queue", "list findings to review instead, drawn evenly over the labels and at random").conflicts([
      "right",
      "wrong",
    ]),
  )
  .addOption(
    new Option(
      "--export <file>",
      "save the reviewed runs as transcripts with their truth; - is standard output",
    ).conflicts(["right", "wrong", "queue", "limit"]),
  )
  .option("--limit <number>", "the most findings to list (default: 50, and 20 with --queue)")
  .option("--json", "print JSON: {reviews, total}, {findings} with --queue, or a summary with --export")
  .action(({ right, wrong, queue, export: file, ...flags }: Flags) => {
    if (file !== undefined) return exportRuns(file, flags);
    return queue ? showQueue(flags) : list({ ...flags, correct: wrong ? false : right });
  });
