import { Command } from "commander";
import type { RelabelPage } from "../../collector/api/routes/relabel.ts";
import { formatTime, localZone, parseRange } from "../../src/input/time.ts";
import { Client } from "../client.ts";
import { Progress, plural, print, printJson } from "../terminal.ts";

export const relabelCommand = new Command("relabel")
  .description("run today's readers, prices, policy and detectors over history")
  .requiredOption("--from <time>", "runs that began at or after this: 7d, yesterday, 2026-03-01 14:30")
  .option("--to <time>", "and at or before this", "now")
  .option("--zone <zone>", "for times that name none", localZone())
  .option("--json", "print the counts")
  .action(async ({ from, to, zone, json }: { from: string; to: string; zone: string; json?: boolean }) => {
    // Fixed here, so that "7d" does not move from page to page.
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
    if (total.expired > 0) print(`Left ${plural(total.expired, "run")} alone, whose content has expired.`);
    if (total.faulty > 0)
      print(`Left ${plural(total.faulty, "run")} alone, whose analysis failed: see the collector's log.`);
  });
