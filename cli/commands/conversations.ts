import { Command } from "commander";
import type {
  Conversation,
  ConversationList,
  ConversationSummary,
  Turn,
} from "../../collector/api/schemas/conversations.ts";
import { formatTime } from "../../src/input/time.ts";
import { formatDuration } from "../../src/reports/document/numbers.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { projectWords } from "../project-flag.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { plural, print, printable, printJson, table, warn } from "../terminal.ts";
import { costOf } from "../totals.ts";
import { resultLabel } from "./runs.ts";

export const conversationsCommand = new Command("conversations")
  .summary("list conversations, or show the turns of one")
  .description(
    "List the conversations in which a run matches the filters. With an id, show that conversation's turns in order, however old they are; the filters then do not apply.",
  )
  .argument("[id]", "a conversation's id");
withRunFilters(conversationsCommand, { verb: "match" })
  .option("--limit <count>", "the maximum number of conversations or turns to print", wholeNumber(1, 100), 50)
  .option("--offset <count>", "the number of conversations or turns to skip", wholeNumber(0), 0)
  .option("--json", "print the result as JSON: {conversations, total}, or {conversation, offset, turns}")
  .action(async (id: string | undefined, { json, ...flags }: RunFilterFlags & { limit: number; offset: number }) => {
    const { limit, offset, zone } = flags;
    const client = new Client();
    if (id !== undefined) {
      const page = await client.get<Conversation>(`/api/v1/conversations/${encodeURIComponent(id)}`, { limit, offset });
      if (json) return printJson(page);
      print(
        [...heading(page.conversation), ...page.turns.flatMap((turn) => linesOf(turn, zone))].map(printable).join("\n"),
      );
      return printPosition(offset, page.turns.length, page.conversation.runs, "turn");
    }
    const list = await client.get<ConversationList>("/api/v1/conversations", queryOf(flags));
    for (const warning of list.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(list);
    if (list.total === 0) return print(`No matching run from ${flags.from} to ${flags.to} has a conversation id.`);
    const rows = list.conversations.map((each) => [
      each.conversation_id,
      each.user_id,
      each.agents.join(", "),
      formatTime(each.started_at, zone),
      formatTime(each.ended_at, zone),
      each.runs,
      each.failed_runs,
      costOf(each),
    ]);
    print(
      ...table(
        ["conversation", "user", "agents", `started (${zone})`, "last activity", "turns", "failed", "cost"],
        rows,
        ["cost"],
      ),
    );
    printPosition(offset, rows.length, list.total, "conversation");
  });

function printPosition(offset: number, shown: number, total: number, noun: string): void {
  if (shown === total) return;
  const next = offset + shown < total ? ` Use --offset ${offset + shown} for the next ones.` : "";
  print("", `Showing ${shown} of ${plural(total, noun)}.${next}`);
}

function heading(conversation: ConversationSummary): string[] {
  const { conversation_id, user_id, runs, failed_runs, sampled } = conversation;
  return [
    `Conversation ${conversation_id}${user_id && ` of ${user_id}`}`,
    `${plural(runs, "turn")}, ${failed_runs} failed, cost ${costOf(conversation)}`,
    ...(sampled ? ["These traces are sampled, so turns may be missing."] : []),
  ];
}

const MISSING_TEXT = {
  not_captured: "The messages were not captured.",
  expired: "The messages have expired.",
  hidden: "The messages are hidden from you.",
};

function linesOf(turn: Turn, zone: string): string[] {
  const { run, content, findings } = turn;
  const said = (speaker: string, text: string | null) =>
    (text ?? "(none recorded)").split("\n").map((line, i) => (i === 0 ? `${speaker}: ${line}` : `  ${line}`));
  const isPartial = turn.is_cut || turn.later_messages > 0 || turn.finding_count > findings.length;
  const body = [
    ...(content === "text"
      ? [...said("user", turn.asked), ...said("assistant", turn.answered)]
      : [MISSING_TEXT[content]]),
    ...findings.map(({ label, severity, message }) => `! ${label} (${severity}): ${message}`),
    ...(isPartial ? [`There is more in this turn: runlight show ${run.run_id} --content${projectWords()}`] : []),
  ];
  const facts = [
    `${formatTime(run.started_at, zone)} (${zone})`,
    run.agent,
    resultLabel(run),
    formatDuration(run.duration_ms),
  ];
  return [
    "",
    `${turn.number}. ${facts.join("  ")}  cost ${costOf(run)}  run ${run.run_id}`,
    ...body.map((line) => `   ${line}`),
  ];
}
