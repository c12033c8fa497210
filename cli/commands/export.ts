import { writeFile } from "node:fs/promises";
import { Command } from "commander";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import type { ExportedRun } from "../../src/reports/run-export.ts";
import { Client } from "../client.ts";
import { jsonLine, plural, print, printable, printJson } from "../terminal.ts";

export const fetchRun = (client: Client, id: string): Promise<ExportedRun> =>
  client.get(`/api/v1/runs/${encodeURIComponent(id)}/export`);

export const linesOf = ({ requests }: ExportedRun): string => requests.map((each) => `${jsonLine(each)}\n`).join("");

export const exportCommand = new Command("export")
  .summary("save a run to a file")
  .description(
    'Save the spans and logs of a run as OTLP JSON Lines, which "runlight replay" and "runlight import" can read.',
  )
  .argument("<run>", "the run's id, or its first characters")
  .option("-o, --out <file>", "the file to write (default: standard output)")
  .option("--json", "with --out, print a summary as JSON: {run_id, records, file}")
  .action(async (id: string, { out, json }: { out?: string; json?: boolean }) => {
    const run = await fetchRun(new Client(), id);
    if (!out || out === "-") return void process.stdout.write(linesOf(run));
    await writeFile(out, linesOf(run)).catch((error) => {
      throw new UserError(`cannot write ${out}: ${errorMessage(error)}`);
    });
    const records = run.requests.length;
    if (json) printJson({ run_id: run.run_id, records, file: out });
    else print(printable(`Saved run ${run.run_id} to ${out}: ${plural(records, "record")}.`));
  });
