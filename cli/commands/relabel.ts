import { Command } from "commander";
import type { RelabelPage } from "../../collector/api/schemas/maintenance.ts";
import { formatTime, localZone, parseRange } from "../../src/input/time.ts";
import { Client } from "../client.ts";
import { Progress, plural, print, printJson } from "../terminal.ts";

export const relabelCommand = new Command("relabel")
  .summary("analyse stored runs again with the current configuration")
  .description(
    "Analyse stored runs again with the collector's current version, prices and policy. Use it after an upgrade or a config change, to update the labels and costs of earlier runs.",
  )
  .requiredOption(
    "--from <time>",
    'include runs that started at or after this time, such as 7d, yesterday or "2026-03-01 14:30"',
  )
  .option("--to <time>", "include runs that started at or before this time", "now")
  .option("--zone <zone>", "the time zone for the output, and for times that you give without one", localZone())
  .option("--json", "print the result as JSON: {from, to, relabelled, expired, faulty}")
  .action(async ({ from, to, zone, json }: { from: string; to: string; zone: string; json?: boolean }) => {
    // The range is resolved once, so that a relative time such as "7d" does not move between pages.
    const range = parseRange(from, to, { now: Date.now(), zone });
    const times = { from: new Date(range.from).toISOString(), to: new Date(range.to).toISOString() };
    const client = new Client();
    const progress = new Progress();
    const total = { relabelled: 0, expired: 0, faulty: 0 };
    for (let after: string | null = ""; after !== null; ) {
      const page: RelabelPage = await client.post("/api/v1/relabel", { ...times, after });
      for (const key of ["relabelled", "expired", "faulty"] as const) total[key] += page[key];
      after = page.next;
      progress.show(`${plural(total.relabelled, "run")} relabelled`);
    }
    progress.end();
    if (total.faulty > 0) process.exitCode = 1;

    if (json) return printJson({ ...times, ...total });
    print(
      `Relabelled ${plural(total.relabelled, "run")} from ${formatTime(range.from, zone)} to ${formatTime(range.to, zone)} (${zone}).`,
    );
    if (total.expired > 0) print(`Skipped ${plural(total.expired, "run")} whose content has expired.`);
    if (total.faulty > 0)
      print(`Skipped ${plural(total.faulty, "run")} whose analysis failed. The collector's log has the errors.`);
  });
