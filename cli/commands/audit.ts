import { Command, Option } from "commander";
import type { AuditEventList } from "../../collector/api/schemas/audit.ts";
import { AUDIT_ACTIONS, AUDIT_OUTCOMES } from "../../src/audit/event.ts";
import { hashedUser } from "../../src/audit/hashed-user.ts";
import { formatTime, localZone } from "../../src/input/time.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { plural, print, printJson, table } from "../terminal.ts";

interface Flags {
  zone: string;
  target?: string;
  user?: string;
  json?: boolean;
}

export const auditCommand = new Command("audit")
  .summary("list who changed, deleted or exported something, or ran SQL")
  .description("List the project's audit log, newest first. It needs an admin key.")
  .option("--from <time>", "the start of the time range, such as 2h, yesterday or 2026-03-01", "7d")
  .option("--to <time>", "the end of the time range", "now")
  .option("--caller <name>", "only callers whose name has this text")
  .addOption(new Option("--action <action>", "only this action").choices(AUDIT_ACTIONS))
  .addOption(new Option("--outcome <outcome>", "only this outcome").choices(AUDIT_OUTCOMES))
  .option("--target <id>", "only the events for this run, problem, silence or backup")
  .addOption(
    new Option("--user <id>", "only the deletions of this user, which are found by the id's hash").conflicts("target"),
  )
  .option("--limit <count>", "the most events to list", wholeNumber(1, 10_000), 100)
  .option("--zone <zone>", "the time zone, such as UTC or Europe/Paris", localZone())
  .option("--json", "print the list as JSON: {events, total}")
  .action(async ({ json, user, ...filter }: Flags) => {
    const target = user === undefined ? filter.target : hashedUser(user);
    const list = await new Client().get<AuditEventList>("/api/v1/audit", { ...filter, target });
    if (json) return printJson(list);
    const { events, total } = list;
    if (events.length === 0) return print("No audit event matches.");
    const rows = events.map(({ at, caller, action, outcome, targets, details, sql }) => [
      formatTime(at, filter.zone),
      caller,
      action,
      outcome,
      [...targets, ...Object.entries(details).map((pair) => pair.join("=")), sql].join(" ").trim(),
    ]);
    print(...table([`time (${filter.zone})`, "caller", "action", "outcome", "subject"], rows));
    if (total > events.length) print(`These are the latest ${events.length} of ${plural(total, "event")}.`);
  });
