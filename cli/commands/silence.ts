import { Command, Option } from "commander";
import { matches } from "../../collector/alerting/labels.ts";
import type { AlertList } from "../../collector/api/schemas/alerts.ts";
import type { Silence, SilenceList } from "../../collector/api/schemas/silences.ts";
import { UserError } from "../../src/input/errors.ts";
import { formatTime, localZone, parseTime } from "../../src/input/time.ts";
import { Client } from "../client.ts";
import { duration } from "../flag-parsers.ts";
import { labelText } from "../label-text.ts";
import { projectWords } from "../project-flag.ts";
import { plural, print, printJson, table, warn } from "../terminal.ts";

interface Flags {
  for: number;
  until?: string;
  comment?: string;
  end?: string;
  all?: boolean;
  zone: string;
  json?: boolean;
}

/** A word without `=` is a rule's id. */
function matchOf(terms: string[]): Record<string, string> {
  const pairs = terms.map((term) => {
    const at = term.indexOf("=");
    return at < 0 ? ["alertname", term] : [term.slice(0, at), term.slice(at + 1)];
  });
  const [repeated] = pairs.find(([name], index) => pairs.findIndex(([other]) => other === name) < index) ?? [];
  if (repeated) throw new UserError(`${repeated} is given twice, and an alert has only one: make a silence for each`);
  return Object.fromEntries(pairs);
}

async function create(client: Client, terms: string[], flags: Flags): Promise<void> {
  if (!flags.comment?.trim()) throw new UserError('say why, with --comment "TEXT"');
  const match = matchOf(terms);
  const now = Date.now();
  const endsAt = flags.until ? parseTime(flags.until, { now, zone: flags.zone }, "end") : now + flags.for;
  const { alerts } = await client.get<AlertList>("/api/v1/alerts");
  if (match.alertname && !alerts.some(({ id }) => id === match.alertname))
    warn(`warning: no rule has the id ${match.alertname}. "runlight alerts --all" lists the ids`);

  const body = { match, ends_at: new Date(endsAt).toISOString(), comment: flags.comment };
  const silence = await client.post<Silence>("/api/v1/silences", body);
  if (flags.json) return printJson(silence);
  const matching = alerts.flatMap(({ instances }) => instances).filter(({ labels }) => matches(labels, match));
  print(
    `Silenced until ${formatTime(silence.ends_at, flags.zone)} ${flags.zone}. It matches ${plural(matching.length, "alert")} now.`,
    `To end it early: runlight silence --end ${silence.id}${projectWords()}`,
  );
}

async function list(client: Client, { all, zone, json }: Flags): Promise<void> {
  const stored = await client.get<SilenceList>("/api/v1/silences");
  const silences = stored.silences.filter(({ state }) => all || state === "active");
  if (json) return printJson({ silences });
  if (silences.length === 0) return print("No silence is active.");
  const rows = silences.map(({ id, state, ends_at, match, created_by, comment }) => [
    id,
    state,
    formatTime(ends_at, zone),
    labelText(match),
    created_by,
    comment,
  ]);
  print(...table(["id", "state", `until (${zone})`, "labels", "by", "why"], rows));
}

export const silenceCommand = new Command("silence")
  .summary("hold back the notifications of some alerts for a time")
  .description(
    "Hold back the notifications of the alerts that have all of the given labels. The alerts still show in the console. Without labels, list the silences. Making or ending one needs a write key.",
  )
  .argument("[labels...]", "a rule's id such as success-burn-fast, and labels such as agent=support")
  .addOption(
    new Option("--for <duration>", "how long the silence lasts")
      .argParser(duration)
      .default(7_200_000, "2h")
      .conflicts("until"),
  )
  .option("--until <time>", "when the silence ends, such as 18:00 or 2026-03-01 09:00")
  .option("--comment <text>", "why the alerts are silenced; a new silence requires it")
  .option("--end <id>", "end the silence with this id now")
  .option("--all", "also list the silences that ended in the last 30 days")
  .option("--zone <zone>", "the time zone, such as UTC or Europe/Paris", localZone())
  .option("--json", "print the silence, or the list of them, as JSON")
  .action(async (terms: string[], flags: Flags) => {
    const client = new Client();
    // This throws for a zone that does not exist.
    parseTime("now", { now: 0, zone: flags.zone });
    if (flags.end !== undefined) {
      if (terms.length > 0) throw new UserError("give either labels or --end, and not both");
      const silence = await client.delete<Silence>(`/api/v1/silences/${encodeURIComponent(flags.end)}`);
      return flags.json ? printJson(silence) : print("The silence has ended.");
    }
    if (terms.length > 0) return create(client, terms, flags);
    if (flags.comment || flags.until) throw new UserError("say what to silence, such as agent=support");
    return list(client, flags);
  });
